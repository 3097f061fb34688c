// Until its input ends, three threads repeat a computation with fibers and garbage. Each prints its
// result, and whether every round gave the same.

import "io" for Stdin, Stdout
import "thread" for Thread

class Tree {
  construct new(depth, seed) {
    _seed = seed
    _children = depth == 0 ? [] : [Tree.new(depth - 1, seed + 1), Tree.new(depth - 1, seed * 2)]
  }

  seed { _seed } // stop

  walk() {
    Fiber.yield(this) // stop
    for (child in _children) child.walk()
  }

  static digest(seed) {
    var walker = Fiber.new { Tree.new(6, seed).walk() }
    var digest = 0
    var node
    while (node = walker.call()) {
      digest = (digest * 31 + "%(node.seed)".count + node.seed) % 1000003 // stop
    }
    var error = Fiber.new { Fiber.abort([digest]) }.try() // stop
    return error[0]
  }
}

var IsOver = false

var workers = (1..3).map {|seed|
  return Thread.start("worker %(seed)") {
    var first = Tree.digest(seed)
    var isSame = true
    while (!IsOver) {
      isSame = Tree.digest(seed) == first && isSame // A frame that never finishes. // stop
      List.filled(20000, seed)
      Thread.sleep(0.2)
    }
    return "%(first) %(isSame)"
  }
}.toList

System.print("ready")
Stdout.flush()
Fiber.new { Stdin.readLine() }.try()
IsOver = true
for (worker in workers) System.print(worker.join())
