// Long multiplication: a large power by repeated squaring, on lists of digits in base 10,000.

var BASE = 10000

class Big {
  static multiply(a, b) {
    var product = List.filled(a.count + b.count, 0)
    for (i in 0...a.count) {
      var carry = 0
      for (j in 0...b.count) {
        var sum = product[i + j] + a[i] * b[j] + carry
        product[i + j] = sum % BASE
        carry = (sum / BASE).floor
      }
      product[i + b.count] = carry
    }
    while (product.count > 1 && product[-1] == 0) product.removeAt(-1)
    return product
  }

  static power(base, exponent) {
    if (exponent == 0) return [1]
    var half = power(base, (exponent / 2).floor)
    var square = multiply(half, half)
    return exponent % 2 == 0 ? square : multiply(square, base)
  }
}

var digits = Big.power([7], 40001)
var checksum = 0
for (digit in digits) checksum = (checksum * 31 + digit) % 1000003
System.print("%(digits.count) %(digits[-1]) %(checksum)")

// expect: 8452 5 930331
