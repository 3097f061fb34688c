// The queues are in scheduler.c.
class Scheduler {
  static add(callable) {
    addFiber_(Fiber.new {
      callable.call()
      runNext_()
    })
  }
}
