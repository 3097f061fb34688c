var halve = Fn.new {|n|
  var half = n / 2
  return half
}
var total = 0
for (i in 1..1000000) {
  total = total + halve.call(i)
}
System.print(total)
