-- For lua_host. Each at_* function uses 25 ms of CPU time under one known stack.

local function burn()
  local stop = os.clock() + 0.025
  repeat
    for _ = 1, 20000 do end
  until os.clock() > stop
end

local function at_caught() burn() end
local function at_handler() burn() end
local function at_close() burn() end
local function at_tail() burn() end
local function at_started() burn() end
local function at_yielded() burn() end
local function at_resumed() burn() end
local function at_dead() burn() end
local function at_woken() burn() end
local at_span = function() burn() end

local function throw(depth)
  if depth == 0 then error("thrown") end
  throw(depth - 1)
end

local function closes()
  local _ <close> = setmetatable({}, { __close = at_close })
  throw(3)
end

local function errors()
  pcall(throw, 5)
  at_caught()
  xpcall(throw, at_handler, 1)
  pcall(closes)
end

local function replaced(count)
  if count == 0 then return at_tail() end
  return replaced(count - 1)
end

local function inner()
  at_started()
  coroutine.yield()
  at_resumed()
  throw(2)
end
local function body() inner() end

local function first(step)
  step()
  at_yielded()
end
local function second(step)
  pcall(step)
  at_dead()
end

local function sleeper()
  host.wait("nap", 1)
  at_woken()
end

errors()
replaced(10000)
local step = coroutine.wrap(body)
first(step)
sleeper()
second(step)
host.tag("tagged")
host.span("span", at_span)
