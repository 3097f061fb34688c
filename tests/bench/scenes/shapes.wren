// Heaps of awkward shapes, for game_host.c. Each holds `size` items, and each frame replaces a few
// hundred of them and makes about 1 MB of garbage.
import "debug" for WeakRef

class Shape {
  construct new(size) {
    _size = size
    _seed = 42
    for (i in 0...size) add(i)
  }
  pick { (_seed = _seed * 16807 % 2147483647) % _size }
  isWhole { (0..._size).all {|i| this[i] == i } }

  frame() {
    for (i in 1..300) renew(pick)
    for (i in 1..1000) List.filled(125, i)
  }
}

class HugeList is Shape {
  construct new(size) {
    _items = []
    super(size)
  }
  add(i) { _items.add([i]) }
  renew(i) { _items[i] = [_items[i][0]] }
  [i] { _items[i][0] }
}

class HugeMap is Shape {
  construct new(size) {
    _items = {}
    super(size)
  }
  add(i) { _items[i] = [i] }
  renew(i) { _items[i] = [_items[i][0]] }
  [i] { _items[i][0] }
}

// Each fiber's registers hold the only reference to its state.
class Fibers is Shape {
  construct new(size) {
    _fibers = []
    super(size)
  }
  add(i) {
    var fiber = Fiber.new {|state|
      while (true) {
        Fiber.yield(state[0])
        state = [state[0]]
      }
    }
    fiber.call([i])
    _fibers.add(fiber)
  }
  renew(i) { _fibers[i].call() }
  [i] { _fibers[i].call() }
}

class WeakRefs is Shape {
  construct new(size) {
    _strong = []
    _weak = []
    super(size)
  }
  add(i) {
    _strong.add([i])
    _weak.add(WeakRef.new(_strong[i]))
  }
  renew(i) { _weak[i] = WeakRef.new(_strong[i] = [this[i]]) }
  [i] { _weak[i].value[0] }
}
