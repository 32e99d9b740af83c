-- Prices batches of orders, and rejects some with an error.

local function parse_order(text)
  local items = {}
  for count, cents in text:gmatch("(%d+)x(%d+)") do
    items[#items + 1] = { count = tonumber(count), cents = tonumber(cents) }
  end
  return items
end

-- The most that the items can be worth within a gift card's limit.
local function best_discount(items, limit)
  local best = {}
  for room = 0, limit do best[room] = 0 end
  for i = 1, 100 do
    local cents = items[i].cents
    for room = limit, cents, -1 do
      local worth = best[room - cents] + cents
      if worth > best[room] then best[room] = worth end
    end
  end
  return best[limit]
end

local function checkout(number, items)
  local discount = best_discount(items, 2500)
  if number % 7 == 0 then error("card declined") end
  return discount
end

local declined = 0
for number = 1, 100 do
  host.wait("order " .. number, 12)
  host.tag(number % 4 == 0 and "wholesale" or "retail")
  local items = host.span("parse", parse_order, ("2x199,1x350,4x75,"):rep(1000))
  if not pcall(host.span, "checkout", checkout, number, items) then declined = declined + 1 end
end
print(("orders: 100 priced, %d declined"):format(declined))
