// The classes of probe.c.

class Probe {
  foreign static block()
  foreign static crash(address)
  foreign static overflow()
  foreign static exit(status)
  foreign static raise(first, second)
  foreign static sleep(milliseconds)
}

// Says when it is finalized, unless it is called "stuck": then its finalizer never returns.
foreign class Resource {
  construct new(name) {}
  foreign block()
}
