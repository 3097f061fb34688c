// Many threads wait at each end of a narrow channel.
import "thread" for Channel, Thread
var Size = 200

var jobs = Channel.new(1)
var results = Channel.new(1)
for (n in 1..Size) Thread.start { results.send(jobs.receive()) }
for (n in 1..Size) jobs.send(1)
System.print((1..Size).reduce(0) {|sum, n| sum + results.receive() } / Size) // expect: 1
