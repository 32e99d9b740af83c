-- Waits, and works for a few milliseconds for each line of its input.
local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end

local function handle()
  local texts = {}
  for key = 1, 200 do texts[key] = tostring(fib(12) * key) end
  table.sort(texts)
end

print("ready")
io.stdout:flush()
for _ in io.lines() do handle() end
