// Many classes, each with signatures of its own, are compiled, defined and called.
import "meta" for Meta
var Size = 1000

var sum = 0
for (n in 0...Size) {
  var methods = (1..8).map {|m| "m%(n)_%(m)() { 1 }" }.join("\n")
  Meta.eval("class C%(n) {\nconstruct new() {}\n%(methods)\n}\nsum = sum + C%(n).new().m%(n)_8()")
}
System.print(sum / Size) // expect: 1
