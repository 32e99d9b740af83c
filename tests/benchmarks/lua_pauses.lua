-- As py_pauses.py, but Lua has only a clock of CPU time: lua lua_pauses.lua FRAMES SECONDS
local function spin(seconds)
  local start, paused = os.clock(), 0
  local last = start
  while last - start < seconds do
    local now = os.clock()
    if now - last > 3.5e-6 and now - last < 3e-3 then paused = paused + now - last end
    last = now
  end
  return 100 * paused / seconds
end

local lines = { "local frame2 = ..." }
for depth = 3, tonumber(arg[1]) do
  lines[#lines + 1] = ("local function frame%d(s) return frame%d(s) + 0 end"):format(depth, depth - 1)
end
local call = load(table.concat(lines, "\n") .. " return frame" .. arg[1], "@frames.lua")(spin)
call(0.5)
print(call(tonumber(arg[2])))
