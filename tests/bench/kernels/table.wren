// Dynamic programming: the edit distances between random sequences, each in a full table.

class Edits {
  static sequence(seed, length) {
    var items = []
    for (i in 0...length) {
      seed = seed * 16807 % 2147483647
      items.add(seed % 4)
    }
    return items
  }

  static distance(a, b) {
    var table = []
    for (i in 0..a.count) table.add(List.filled(b.count + 1, i))
    for (j in 0..b.count) table[0][j] = j
    for (i in 1..a.count) {
      for (j in 1..b.count) {
        var replace = table[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)
        table[i][j] = replace.min(table[i - 1][j] + 1).min(table[i][j - 1] + 1)
      }
    }
    return table[a.count][b.count]
  }
}

var total = 0
for (seed in 1..60) {
  total = total + Edits.distance(Edits.sequence(seed, 400), Edits.sequence(seed + 100, 500))
}
System.print(total)

// expect: 15246
