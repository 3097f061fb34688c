// Many threads are alive at once; half are joined, and shutdown stops the others.
import "thread" for Channel, Thread
var Size = 200

var gate = Channel.new(1)
for (n in 1..Size) Thread.daemon { Thread.sleep(Num.infinity) }
var threads = (1..Size).map { Thread.start { gate.receive() } }.toList
gate.close()
System.print(threads.all {|thread| thread.join() == null }) // expect: true
