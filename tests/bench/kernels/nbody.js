// Floating point on objects' fields: six planets that pull on a star and on each other.

class Body {
  constructor(x, y, z, vx, vy, vz, mass) {
    this.x = x;
    this.y = y;
    this.z = z;
    this.vx = vx;
    this.vy = vy;
    this.vz = vz;
    this.mass = mass;
  }

  get kineticEnergy() {
    return 0.5 * this.mass * (this.vx * this.vx + this.vy * this.vy + this.vz * this.vz);
  }

  push(dx, dy, dz, scale) {
    this.vx += dx * scale;
    this.vy += dy * scale;
    this.vz += dz * scale;
  }

  move(dt) {
    this.x += this.vx * dt;
    this.y += this.vy * dt;
    this.z += this.vz * dt;
  }
}

function advance(bodies, dt) {
  for (let i = 0; i < bodies.length; i++) {
    const a = bodies[i];
    for (let j = i + 1; j < bodies.length; j++) {
      const b = bodies[j];
      const dx = b.x - a.x;
      const dy = b.y - a.y;
      const dz = b.z - a.z;
      const squared = dx * dx + dy * dy + dz * dz;
      const pull = dt / (squared * Math.sqrt(squared));
      a.push(dx, dy, dz, b.mass * pull);
      b.push(dx, dy, dz, -a.mass * pull);
    }
  }
  for (const body of bodies) body.move(dt);
}

const bodies = [new Body(0, 0, 0, 0, 0, 0, 1)];
for (let n = 1; n <= 6; n++) bodies.push(new Body(n * n, 0, n / 10, 0, 1 / n, 0, n / 100000));
for (let step = 0; step < 400000; step++) advance(bodies, 0.01);
let energy = 0;
for (const body of bodies) energy += body.kineticEnergy;
console.log(Math.floor(energy * 1e10));
