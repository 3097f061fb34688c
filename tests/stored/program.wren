// What version 0.1.0 ran, to write the files beside this one. They must never be written again:
//
//   nestbox --profile=version1.prof --heap-dump=version1.hprof program.wren

import "debug" for GlobalRef

class Item {
  construct new(tag) { _tag = tag }
  static keep(item) { __kept = item }
}

class Vector {
  construct new() {}
  /(steps) {
    for (i in 0...steps) i * 3
  }
  static idle() {
    for (i in 0...1e7) i * 3
  }
}

var variable = Item.new("variable")
var list = [1.5, true, null, 1...3, Item.new("élément")]
var map = {"key": Item.new("value")}
var closure = Fn.new {|copy| Fn.new { copy } }.call(Item.new("captured"))
var parked = Fiber.new {|local| Fiber.yield() }
parked.call(Item.new("parked"))
var handle = GlobalRef.new(Item.new("handle"))
Item.keep(Item.new("static"))

Vector.new() / 2e7
Vector.idle()
