// A map that was once large is walked as often as it had keys.
var Size = 100000

var map = {"stays": 1}
for (n in 0...Size) map[n] = n
for (n in 0...Size) map.remove(n)
var sum = 0
for (n in 0...Size) {
  for (entry in map) sum = sum + entry.value
}
System.print(sum / Size) // expect: 1
