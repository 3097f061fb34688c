// Digit loops with `%` and `floor`: palindromes in two bases, and numbers that their digits' sum
// divides.

class Digits {
  static sum(n) {
    var total = 0
    while (n > 0) {
      total = total + n % 10
      n = (n / 10).floor
    }
    return total
  }

  static reverse(n, base) {
    var reversed = 0
    while (n > 0) {
      reversed = reversed * base + n % base
      n = (n / base).floor
    }
    return reversed
  }
}

var divisible = 0
var palindromes = 0
for (n in 1..2000000) {
  if (n % Digits.sum(n) == 0) divisible = divisible + 1
  if (Digits.reverse(n, 10) == n || Digits.reverse(n, 7) == n) palindromes = palindromes + 1
}
System.print("%(divisible) %(palindromes)")

// expect: 186561 6217
