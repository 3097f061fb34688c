// A game loop over a large, long-lived world, for game_host.c. Its size is in megabytes.
//
// Every frame does the same work: it makes about 1 MB of garbage, and stores new and old objects
// into entities picked at random.

class Vec {
  construct new(x, y, z) {
    _x = x
    _y = y
    _z = z
  }
  x { _x }
  y { _y }
  z { _z }
  +(other) { Vec.new(_x + other.x, _y + other.y, _z + other.z) }
}

// 168 bytes: itself 48, its position 32, its name 32, its items 48, and its slot in the world 8.
class Entity {
  construct new(id) {
    _id = id
    respawn()
  }
  respawn() {
    _position = Vec.new(_id, 0, 0)
    _name = "e%(_id)"
    _items = [_id, _name, null]
  }
  move(step) { _position = _position + step }
  target=(entity) { _target = entity }
  isWhole { _position.x == _id && _name == "e%(_id)" && _items[0] == _id && _items[1] == _name }
}

class Game {
  construct new(megabytes) {
    _seed = 42
    _count = (megabytes * 1024 * 1024 / 168).floor
    _world = List.filled(_count, null)
    for (id in 0..._count) _world[id] = Entity.new(id)
    for (entity in _world) entity.target = _world[pick]
  }
  pick { (_seed = _seed * 16807 % 2147483647) % _count }
  isWhole { _world.all {|entity| entity.isWhole } }

  frame() {
    var step = Vec.new(0, 1, 1)
    for (i in 1..500) {
      var entity = _world[pick]
      entity.move(step)
      entity.target = _world[pick]
    }
    for (i in 1..50) {
      _world[pick].respawn()
      _world.swap(pick, pick)
    }
    var particle = step
    for (i in 1..32000) particle = particle + step
  }
}
