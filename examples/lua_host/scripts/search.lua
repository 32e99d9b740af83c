-- Builds an index of made-up words for each query, which leaves much to collect.

local function build_index(seed)
  local index = {}
  for document = 1, 6000 do
    local word = "w" .. (document * seed) % 2503
    local postings = index[word] or {}
    postings[#postings + 1] = document
    index[word] = postings
  end
  return index
end

local function rank(index)
  local best = 0
  for _, postings in pairs(index) do
    local score = 0
    for i = 1, 30 do score = score + postings[i % #postings + 1] / i end
    if score > best then best = score end
  end
  return best
end

-- One query needs this, and is slow for it.
local function suggest_spelling(index)
  local nearest, most = nil, 0
  for word in pairs(index) do
    for typo = 1, 250 do
      local alike = word:find(typo, 1, true) and #word or 0
      if alike > most then nearest, most = word, alike end
    end
  end
  return nearest
end

local function answer(query)
  local index = build_index(query)
  if query == 61 then suggest_spelling(index) end
  local best = rank(index)
  return best
end

for query = 1, 100 do
  host.wait("query " .. query, 15)
  host.span("query", answer, query)
end
print("search: 100 queries")
