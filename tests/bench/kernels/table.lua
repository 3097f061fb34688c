-- Dynamic programming: the edit distances between random sequences, each in a full table.

local min = math.min

local function sequence(seed, length)
  local items = {}
  for i = 1, length do
    seed = seed * 16807 % 2147483647
    items[i] = seed % 4
  end
  return items
end

local function distance(a, b)
  local costs = {}
  for i = 0, #a do
    local row = {}
    for j = 0, #b do row[j] = i end
    costs[i] = row
  end
  for j = 0, #b do costs[0][j] = j end
  for i = 1, #a do
    for j = 1, #b do
      local replace = costs[i - 1][j - 1] + (a[i] == b[j] and 0 or 1)
      costs[i][j] = min(replace, costs[i - 1][j] + 1, costs[i][j - 1] + 1)
    end
  end
  return costs[#a][#b]
end

local total = 0
for seed = 1, 60 do
  total = total + distance(sequence(seed, 400), sequence(seed + 100, 500))
end
print(total)
