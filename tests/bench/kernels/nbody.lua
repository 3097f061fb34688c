-- Floating point on objects' fields: six planets that pull on a star and on each other.

local sqrt = math.sqrt

local Body = {}
Body.__index = Body

function Body.new(x, y, z, vx, vy, vz, mass)
  return setmetatable({ x = x, y = y, z = z, vx = vx, vy = vy, vz = vz, mass = mass }, Body)
end

function Body:kinetic_energy()
  return 0.5 * self.mass * (self.vx * self.vx + self.vy * self.vy + self.vz * self.vz)
end

function Body:push(dx, dy, dz, scale)
  self.vx = self.vx + dx * scale
  self.vy = self.vy + dy * scale
  self.vz = self.vz + dz * scale
end

function Body:move(dt)
  self.x = self.x + self.vx * dt
  self.y = self.y + self.vy * dt
  self.z = self.z + self.vz * dt
end

local function advance(bodies, dt)
  for i = 1, #bodies do
    local a = bodies[i]
    for j = i + 1, #bodies do
      local b = bodies[j]
      local dx, dy, dz = b.x - a.x, b.y - a.y, b.z - a.z
      local squared = dx * dx + dy * dy + dz * dz
      local pull = dt / (squared * sqrt(squared))
      a:push(dx, dy, dz, b.mass * pull)
      b:push(dx, dy, dz, -a.mass * pull)
    end
  end
  for _, body in ipairs(bodies) do body:move(dt) end
end

local bodies = { Body.new(0, 0, 0, 0, 0, 0, 1) }
for n = 1, 6 do bodies[#bodies + 1] = Body.new(n * n, 0, n / 10, 0, 1 / n, 0, n / 100000) end
for _ = 1, 400000 do advance(bodies, 0.01) end
local energy = 0
for _, body in ipairs(bodies) do energy = energy + body:kinetic_energy() end
print(math.floor(energy * 1e10))
