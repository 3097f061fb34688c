// Calls and returns: Ackermann's function, which goes 4,000 frames deep, and two that branch.

class Recurse {
  static ackermann(m, n) {
    if (m == 0) return n + 1
    if (n == 0) return ackermann(m - 1, 1)
    return ackermann(m - 1, ackermann(m, n - 1))
  }

  static fibonacci(n) { n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2) }

  static takeuchi(x, y, z) {
    if (y >= x) return z
    return takeuchi(takeuchi(x - 1, y, z), takeuchi(y - 1, z, x), takeuchi(z - 1, x, y))
  }
}

System.print("%(Recurse.ackermann(3, 9)) %(Recurse.fibonacci(34)) %(Recurse.takeuchi(27, 18, 9))")

// expect: 4093 5702887 18
