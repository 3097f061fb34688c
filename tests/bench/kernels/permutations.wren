// Permutations in lexical order: count the derangements of ten things, and their ascents.

class Permutation {
  static next(items) {
    var pivot = items.count - 2
    while (pivot >= 0 && items[pivot] > items[pivot + 1]) pivot = pivot - 1
    if (pivot < 0) return false
    var larger = items.count - 1
    while (items[larger] < items[pivot]) larger = larger - 1
    items.swap(pivot, larger)
    var low = pivot + 1
    var high = items.count - 1
    while (low < high) {
      items.swap(low, high)
      low = low + 1
      high = high - 1
    }
    return true
  }

  static isDerangement(items) {
    for (i in 0...items.count) {
      if (items[i] == i) return false
    }
    return true
  }

  static ascents(items) {
    var count = 0
    for (i in 1...items.count) {
      if (items[i - 1] < items[i]) count = count + 1
    }
    return count
  }
}

var items = (0...10).toList
var derangements = 0
var ascents = 0
while (Permutation.next(items)) {
  if (Permutation.isDerangement(items)) {
    derangements = derangements + 1
    ascents = ascents + Permutation.ascents(items)
  }
}
System.print("%(derangements) %(ascents)")

// expect: 1334961 5940576
