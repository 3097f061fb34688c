-- Permutations in lexical order: count the derangements of ten things, and their ascents.

local function next_permutation(items)
  local pivot = #items - 1
  while pivot >= 1 and items[pivot] > items[pivot + 1] do pivot = pivot - 1 end
  if pivot < 1 then return false end
  local larger = #items
  while items[larger] < items[pivot] do larger = larger - 1 end
  items[pivot], items[larger] = items[larger], items[pivot]
  local low, high = pivot + 1, #items
  while low < high do
    items[low], items[high] = items[high], items[low]
    low, high = low + 1, high - 1
  end
  return true
end

local function is_derangement(items)
  for i = 1, #items do
    if items[i] == i then return false end
  end
  return true
end

local function count_ascents(items)
  local count = 0
  for i = 2, #items do
    if items[i - 1] < items[i] then count = count + 1 end
  end
  return count
end

local items = {}
for i = 1, 10 do items[i] = i end
local derangements, ascents = 0, 0
while next_permutation(items) do
  if is_derangement(items) then
    derangements = derangements + 1
    ascents = ascents + count_ascents(items)
  end
end
print(derangements .. " " .. ascents)
