var Rounds = 3000

class Pile {
  static sum(items, total) {
    for (item in items) {
      total = total + item
    }
    return total
  }
  static work(items, zero) {
    var done = 0
    while (done < Rounds) {
      sum(items, zero)
      done = done + 1
    }
  }
}

Pile.work(List.filled(100, 1.5), 0.5)
Pile.work(List.filled(100, "a"), "")
Rounds = 2000
Pile.work(List.filled(100, 1.5), 0.5)
Pile.sum([1.5], null)
