-- Known answers: lua lua_work.lua MODE SECONDS. py_work.py says what the first four modes do.
local seconds = tonumber(arg[2])
local modes = {}

local function turns()
  local stop = os.clock() + seconds
  return function() return os.clock() < stop or nil end
end

local function spin(n)
  local x = 1
  for _ = 1, n do
    x = (x * 1664525 + 1013904223) ~ (x // 128) -- hot
  end
  return x
end

local function heavy() return spin(150000) + 0 end
local function light() return spin(50000) + 0 end

function modes.split()
  local in_heavy, in_light = 0, 0
  for _ in turns() do
    local start = os.clock()
    heavy()
    local middle = os.clock()
    light()
    in_heavy, in_light = in_heavy + middle - start, in_light + os.clock() - middle
  end
  print("heavy " .. in_heavy / (in_heavy + in_light))
end

local function bottom()
  for _ in turns() do spin(10000) end
  if arg[3] then os.execute("sleep " .. arg[3]) end
  return 0
end

local pong
local function ping(depth) return (depth > 1 and pong(depth - 1) or bottom()) + 0 end
function pong(depth) return (depth > 1 and ping(depth - 1) or bottom()) + 0 end

function modes.deep() ping(1000) end

function modes.jobs()
  local vias = {}
  for kind = 0, 6 do vias[kind] = load(("local function via_%d(job) job() end return via_%d"):format(kind, kind))() end
  local number = 0
  for _ in turns() do
    number = number + 1
    local name = ("job_%d_%03d"):format(number % 7, number % 1000)
    vias[number % 7](load(("local function %s() for i = 1, 50000 do end end return %s"):format(name, name))())
    collectgarbage()
  end
end

-- It knows a function by the line of its definition.
local function probe()
  local calls = {}
  for level = 2, math.huge do
    local call = debug.getinfo(level, "Sl")
    if not call then break end
    if call.what ~= "C" then table.insert(calls, 1, call.linedefined .. ":" .. call.currentline) end
  end
  io.stderr:write("view ", table.concat(calls, ";"), "\n")
  local stop = os.clock() + 0.003
  while os.clock() < stop do end
end

-- A function so long that 5.4 keeps anchors among its lines, under sorting and matching.
function modes.views()
  local long = load("local x = ...\n" .. ("x = math.abs(x + 1)\n\n"):rep(150) .. ("\n"):rep(200) .. "return x")
  local words = {}
  debug.sethook(probe, "", 997)
  for _ in turns() do
    ("a b c d"):gsub("%a", function(word) words[#words % 9 + 1] = word .. long(#words) end)
    table.sort(words, function(a, b) return pcall(long, 1) and a < b end)
  end
  debug.sethook()
end

local Mill = { parts = {} }
function Mill:grind(n) spin(n) end
Mill.parts.wheel = function(n) spin(n) end
local sails = {
  turn = function(n) spin(n) end,
}

local function inner()
  while true do
    spin(20000)
    coroutine.yield()
  end
end

local function outer()
  local nested = coroutine.wrap(inner)
  while true do
    pcall(function()
      nested()
      coroutine.yield()
      Mill:grind(20000)
    end)
  end
end

-- The ways to name a function, nested coroutines, and calls from C.
function modes.kinds()
  local routine = coroutine.create(outer)
  local function compare(a, b) return spin(10000) and a < b end
  for _ in turns() do
    coroutine.resume(routine)
    Mill.parts.wheel(20000)
    sails.turn(20000)
    table.sort({ 2, 1 }, compare)
    string.rep("ab", 50000):find("c", 1, true)
  end
end

-- Its name must be known without this file.
function modes.still()
  load("local function still(turns, spin) for _ in turns() do spin(100000) end end still(...)")(turns, spin)
end

modes[arg[1]]()
