class Series {
  static squares(count) {
    var total = 0
    var x = 0.5
    while (x < count) {
      total = total + x * x
      x = x + 1
    }
    return total
  }
}

System.print(Series.squares(100000))
