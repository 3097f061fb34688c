// Five leaks. Each frame makes one Event that is kept and ten that are not, all through one helper,
// so only the callers tell them apart. The tests find lines by their comments.

class Event {
  construct new(frame) {
    _frame = frame
    _x = _y = _z = _w = 0
  }
  static of(frame) { Event.new(frame) }
}

class Garbage {
  static make(frame) {
    for (i in 1..10) Event.of(frame) // garbage
  }
}

class ThroughClosure {
  construct new() { _undo = Fn.new {} }
  step(frame) {
    var earlier = _undo
    var event = Event.of(frame) // closure
    _undo = Fn.new { [event, earlier] }
  }
}

class ThroughListeners {
  construct new() { _listeners = [] }
  step(frame) {
    var event = Event.of(frame) // listeners
    _listeners.add(Fn.new { event })
  }
}

class ThroughFibers {
  construct new() { _parked = [] }
  step(frame) {
    var fiber = Fiber.new {
      var event = Event.of(frame) // fibers
      Fiber.yield() // parked
      return event
    }
    fiber.call()
    _parked.add(fiber)
  }
}

class ThroughMap {
  construct new() { _byFrame = {} }
  step(frame) {
    _byFrame[frame] = Event.of(frame) // map
  }
}

class ThroughLocal {
  // A host resumes it in each frame. The list is gone when it returns.
  static main(frames) {
    var seen = []
    for (frame in 1..frames) {
      seen.add(Event.of(frame)) // local
      if (Fiber.current == __fiber) Fiber.yield()
      if (!__fiber) Garbage.make(frame)
    }
  }
  construct new() { __fiber = Fiber.new { ThroughLocal.main(Game.frames - 1) } }
  step(frame) { __fiber.call() }
}

class Game {
  static frames { 20000 }
  static start(kind) {
    __leak = {
      "closure": ThroughClosure,
      "listeners": ThroughListeners,
      "fibers": ThroughFibers,
      "map": ThroughMap,
      "local": ThroughLocal,
    }[kind].new()
  }
  static frame(number) {
    __leak.step(number)
    Garbage.make(number)
  }
  static run(kind) {
    if (kind == "local") return ThroughLocal.main(frames)
    start(kind)
    for (number in 1..frames) frame(number)
  }
}
