// A list that was once large is kept through as many collections as it had thousands of values.
var Size = 200000

var list = (1..Size).toList
while (list.count > 1) list.removeAt(-1)
for (n in 1..Size / 1000) System.gc()
System.print(list) // expect: [1]
