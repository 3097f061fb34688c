-- Digit loops with `%` and `floor`: palindromes in two bases, and numbers that their digits' sum
-- divides.

local floor = math.floor

local function digit_sum(n)
  local total = 0
  while n > 0 do
    total = total + n % 10
    n = floor(n / 10)
  end
  return total
end

local function reverse(n, base)
  local reversed = 0
  while n > 0 do
    reversed = reversed * base + n % base
    n = floor(n / base)
  end
  return reversed
end

local divisible, palindromes = 0, 0
for n = 1, 2000000 do
  if n % digit_sum(n) == 0 then divisible = divisible + 1 end
  if reverse(n, 10) == n or reverse(n, 7) == n then palindromes = palindromes + 1 end
end
print(divisible .. " " .. palindromes)
