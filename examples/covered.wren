class Size {
  static name(n) {
    if (n < 10) return "small"
    // Nothing below is reached.
    if (n < 100) return "medium"
    return "large"
  }

  static double(n) { 2 * n }
}

System.print(Size.name(3))
