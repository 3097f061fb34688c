// The runtime's diagnostics, for scripts. The other methods are in debug.c, spans.c and
// native/script_references.c.

class Debug {}

class Trace {
  // The body runs in the caller's fiber, so it may yield, and its errors keep their traces.
  static span(name, body) {
    var isOpen = begin_(name, body)
    var result = body.call()
    if (isOpen) end_()
    return result
  }
}

foreign class GlobalRef {
  construct new(object) {}
}

foreign class WeakRef {
  construct new(object) {}
}
