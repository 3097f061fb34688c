// A channel wakes one receiver for a value. If that one is interrupted first, another gets it.
import "thread" for Channel, Thread

var awaitWaiting = Fn.new {|thread|
  while (thread.state != "waiting") Thread.sleep(0.1)
  return thread
}
var total = 0
for (round in 1..30) {
  var channel = Channel.new(1)
  var first = awaitWaiting.call(Thread.start {
    Fiber.new {
      channel.receive()
      Thread.sleep(Num.infinity)
    }.try()
  })
  var second = awaitWaiting.call(Thread.start { channel.receive() })
  channel.send(1)
  first.interrupt()
  first.join()
  // Either the value is still there and the second must take it, or the first has.
  while (channel.count > 0) Thread.sleep(0.1)
  channel.send(1)
  total = total + second.join()
}
System.print(total) // expect: 30
