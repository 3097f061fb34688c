// Threads, monitors and channels. The methods that are missing here are in thread_module.c.

class Thread {
  // script_threads.c knows the fields by this order.
  construct new_(name) {
    _name = name
    _record = null
    _outcome = null
    _result = null
  }

  static start(fn) { start(nextName_, fn) }
  static start(name, fn) { new_(name).launch_(fn, false) }

  static daemon(fn) { daemon(nextName_, fn) }
  static daemon(name, fn) { new_(name).launch_(fn, true) }

  static current { current_ || new_(currentName_).adopt_() }

  name { _name }
  toString { "Thread %(_name)" }
}

foreign class Monitor {
  construct new() {}

  // If `fn` fails, so does this fiber, and the runtime leaves the monitors that it has entered.
  synchronize(fn) {
    enter_()
    var result = fn.call()
    exit_()
    return result
  }
}

// An interrupt can strike between any two instructions. So a change takes effect in one assignment,
// and the notify comes first, which is as good as last while the monitor is held. Its argument says
// whether to wake all who wait: doing so for each value would cost as much as there are threads.
class Channel {
  construct new(capacity) {
    if (!(capacity is Num) || !capacity.isInteger || capacity < 1) {
      Fiber.abort("Capacity must be a positive integer.")
    }
    _capacity = capacity
    _monitor = Monitor.new()
    _values = {} // By their place in the order of sending.
    _sent = 0
    _received = 0
    _isClosed = false
  }

  count { _monitor.synchronize { _sent - _received } }
  isClosed { _isClosed }

  send(value) {
    _monitor.enter_()
    while (_sent - _received == _capacity && !_isClosed) _monitor.waitForRoom_()
    if (_isClosed) Fiber.abort("Cannot send to a closed channel.")
    _monitor.notifyOfValue_(false)
    _values[_sent] = value
    _sent = _sent + 1
    _monitor.exit_()
  }

  receive() {
    _monitor.enter_()
    while (_sent == _received && !_isClosed) _monitor.waitForValue_()
    var value = null
    if (_received < _sent) {
      _monitor.notifyOfRoom_(false)
      _received = _received + 1
      value = _values.remove(_received - 1)
    }
    _monitor.exit_()
    return value
  }

  close() {
    _monitor.enter_()
    _monitor.notifyOfValue_(true)
    _monitor.notifyOfRoom_(true)
    _isClosed = true
    _monitor.exit_()
  }
}
