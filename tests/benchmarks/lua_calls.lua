-- Makes calls, or with WORK=fibers switches between coroutines, and prints the milliseconds that
-- the quickest of its rounds took. A round is long enough to have its share of samples.
local function fib(n)
  if n < 2 then return n end
  return fib(n - 1) + fib(n - 2)
end

local function fibers()
  local pool = {}
  for i = 1, 10 do
    pool[i] = coroutine.wrap(function()
      while true do coroutine.yield(i) end
    end)
  end
  for _ = 1, 20000 do
    for i = 1, #pool do pool[i]() end
  end
end

local work = os.getenv("WORK") == "fibers" and fibers or function() fib(27) end
local least = math.huge
for _ = 1, 20 do
  local start = os.clock()
  work()
  least = math.min(least, os.clock() - start)
end
print(1000 * least)
