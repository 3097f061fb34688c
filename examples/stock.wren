// A program with a bug, for docs/debugging.md.

class Item {
  construct new(name, value) {
    _name = name
    _value = value
  }

  value { _value }
}

class Stock {
  static parse(line) {
    var words = line.split(" ")
    return Item.new(words[0], Num.fromString(words[1]))
  }

  static total(items) {
    var sum = 0
    for (i in 0...items.count) {
      sum = sum + items[i].value
    }
    return sum
  }
}

var lines = ["bolts 12", "nuts 3O", "screws 7"]
System.print(Stock.total(lines.map {|line| Stock.parse(line) }.toList))
