// What wrote the file beside this one, which must never be written again:
//
//   nestbox --heap-origins=on --heap-dump=version2-origins.hprof origins.wren

class Item {
  construct new() { _a = _b = _c = _d = _e = _f = _g = null }
  static make() { Item.new() }
}
var parked = Fiber.new {
  var kept = []
  for (i in 1..300) {
    kept.add(Item.make())
    Item.make()
  }
  Fiber.yield()
  return kept
}
parked.call()
