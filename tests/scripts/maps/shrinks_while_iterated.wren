// A map that is mostly emptied moves to a smaller store, which no iterator notices.
var map = {}
for (n in 0...5000) map[n] = n
var atLast = map.iterate(4999)

var seen = 0
for (key in map.keys) {
  if (key != seen) Fiber.abort("%(key) came in place of %(seen)")
  seen = seen + 1
  if (key % 1000 != 999) map.remove(key)
}
System.print(seen) // expect: 5000
System.print(map.iteratorValue(atLast).key) // expect: 4999
System.print(Fiber.new { map.iteratorValue(1) }.try()) // expect: Invalid map iterator.
System.print(Fiber.new { map.iteratorValue(1e6) }.try()) // expect: Iterator out of bounds.

map["new"] = 1
System.print(map.keys.toList) // expect: [999, 1999, 2999, 3999, 4999, new]
System.print([map[2999], map[2998], map.count]) // expect: [2999, null, 6]
for (n in 0...500) map[-n - 1] = n
System.print([map.keys.toList[5..6], map.count]) // expect: [[new, -1], 506]
