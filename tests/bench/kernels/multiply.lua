-- Long multiplication: a large power by repeated squaring, on lists of digits in base 10,000.

local floor = math.floor
local BASE = 10000

local function multiply(a, b)
  local product = {}
  for i = 1, #a + #b do product[i] = 0 end
  for i = 1, #a do
    local carry = 0
    for j = 1, #b do
      local sum = product[i + j - 1] + a[i] * b[j] + carry
      product[i + j - 1] = sum % BASE
      carry = floor(sum / BASE)
    end
    product[i + #b] = carry
  end
  while #product > 1 and product[#product] == 0 do product[#product] = nil end
  return product
end

local function power(base, exponent)
  if exponent == 0 then return { 1 } end
  local half = power(base, floor(exponent / 2))
  local square = multiply(half, half)
  return exponent % 2 == 0 and square or multiply(square, base)
end

local digits = power({ 7 }, 40001)
local checksum = 0
for _, digit in ipairs(digits) do checksum = (checksum * 31 + digit) % 1000003 end
print(#digits .. " " .. digits[#digits] .. " " .. checksum)
