// Floating point on objects' fields: six planets that pull on a star and on each other.

class Body {
  construct new(x, y, z, vx, vy, vz, mass) {
    _x = x
    _y = y
    _z = z
    _vx = vx
    _vy = vy
    _vz = vz
    _mass = mass
  }
  x { _x }
  y { _y }
  z { _z }
  mass { _mass }
  kineticEnergy { 0.5 * _mass * (_vx * _vx + _vy * _vy + _vz * _vz) }

  push(dx, dy, dz, scale) {
    _vx = _vx + dx * scale
    _vy = _vy + dy * scale
    _vz = _vz + dz * scale
  }

  move(dt) {
    _x = _x + _vx * dt
    _y = _y + _vy * dt
    _z = _z + _vz * dt
  }
}

class Orbits {
  static advance(bodies, dt) {
    for (i in 0...bodies.count) {
      var a = bodies[i]
      for (j in i + 1...bodies.count) {
        var b = bodies[j]
        var dx = b.x - a.x
        var dy = b.y - a.y
        var dz = b.z - a.z
        var squared = dx * dx + dy * dy + dz * dz
        var pull = dt / (squared * squared.sqrt)
        a.push(dx, dy, dz, b.mass * pull)
        b.push(dx, dy, dz, -a.mass * pull)
      }
    }
    for (body in bodies) body.move(dt)
  }
}

var bodies = [Body.new(0, 0, 0, 0, 0, 0, 1)]
for (n in 1..6) bodies.add(Body.new(n * n, 0, n / 10, 0, 1 / n, 0, n / 100000))
for (step in 1..400000) Orbits.advance(bodies, 0.01)
var energy = 0
for (body in bodies) energy = energy + body.kineticEnergy
System.print((energy * 1e10).floor)

// expect: 122692
