-- examples/game_frame.lua in plain LuaJIT. Bodies count from 0, and a frame allocates nothing.
local bit = require("bit")
local ffi = require("ffi")

local RADIUS = 1
local DIGIT_BITS, DIGITS = 11, 2 ^ 11

local band, bnot, rshift, floor = bit.band, bit.bnot, bit.rshift, math.floor
local int32s, doubles = ffi.typeof("int32_t[?]"), ffi.typeof("double[?]")

local job = {}

---From the example's.
function job.make_world(given)
  local n, side = #given.x, floor(given.size / RADIUS) + 3
  local world = { n = n, side = side, size = given.size, dt = given.dt }
  for _, name in ipairs({ "x", "y", "z", "vx", "vy", "vz" }) do
    world[name] = doubles(n, given[name]:totable())
  end
  for name in ("cell order binned_cell counts neighbours drawn spare"):gmatch("%S+") do
    world[name] = int32s(n)
  end
  world.binned_x, world.binned_y, world.depth = doubles(n), doubles(n), ffi.new("float[?]", n)
  world.offsets, world.tallies = int32s(side * side + 2), int32s(3 * DIGITS)
  return world
end

local function move(p, v, n, size, dt)
  for body = 0, n - 1 do
    local q = p[body] + v[body] * dt
    if q < 0 or q > size then
      q, v[body] = q < 0 and 0 or size, -v[body]
    end
    p[body] = q
  end
end

function job.move(world)
  move(world.x, world.vx, world.n, world.size, world.dt)
  move(world.y, world.vy, world.n, world.size, world.dt)
  move(world.z, world.vz, world.n, world.size, world.dt)
end

---A counting sort. Cell `c` has the bodies from `offsets[c]` to before `offsets[c + 1]`.
function job.bin(world)
  local x, y, cell, offsets, side = world.x, world.y, world.cell, world.offsets, world.side
  ffi.fill(offsets, ffi.sizeof(offsets))
  for body = 0, world.n - 1 do
    local own = (floor(y[body] / RADIUS) + 1) * side + floor(x[body] / RADIUS) + 1
    cell[body] = own
    offsets[own + 2] = offsets[own + 2] + 1
  end
  for own = 2, side * side + 1 do
    offsets[own] = offsets[own] + offsets[own - 1]
  end
  local order, binned_x, binned_y, binned_cell =
    world.order, world.binned_x, world.binned_y, world.binned_cell
  for body = 0, world.n - 1 do
    local own = cell[body]
    local at = offsets[own + 1]
    offsets[own + 1], order[at] = at + 1, body
    binned_x[at], binned_y[at], binned_cell[at] = x[body], y[body], own
  end
end

-- 1 or 0, with no branch. The scale is exact for the example's coordinates, which are 256ths.
local function is_near(dx, dy)
  return rshift((dx * dx + dy * dy - RADIUS ^ 2) * 2 ^ 26, 31)
end

---Each pair is looked at once, and counts for both.
function job.count_neighbours(world)
  local x, y, cell, side = world.binned_x, world.binned_y, world.binned_cell, world.side
  local offsets, counts = world.offsets, world.counts
  ffi.fill(counts, ffi.sizeof(counts))
  for body = 0, world.n - 1 do
    local own_x, own_y, count = x[body], y[body], 0
    for other = body + 1, offsets[cell[body] + 2] - 1 do
      local near = is_near(x[other] - own_x, y[other] - own_y)
      count, counts[other] = count + near, counts[other] + near
    end
    counts[body] = counts[body] + count
  end
  for body = 0, world.n - 1 do
    local own_x, own_y, count, below = x[body], y[body], 0, cell[body] + side
    for other = offsets[below - 1], offsets[below + 2] - 1 do
      local near = is_near(x[other] - own_x, y[other] - own_y)
      count, counts[other] = count + near, counts[other] + near
    end
    counts[body] = counts[body] + count
  end
  return counts
end

local function distribute(keys, shift, tally, from, to, n)
  for at = 0, n - 1 do
    local body = from[at]
    local digit = band(rshift(bnot(keys[body]), shift), DIGITS - 1)
    to[tally[digit]], tally[digit] = body, tally[digit] + 1
  end
end

---A radix sort by the bits of float32s, none of which is negative.
function job.sort_by_depth(world)
  local n, z, depth, spare, drawn = world.n, world.z, world.depth, world.spare, world.drawn
  local keys, low = ffi.cast("int32_t *", depth), world.tallies
  local middle, high = low + DIGITS, low + 2 * DIGITS
  ffi.fill(low, ffi.sizeof(low))
  for body = 0, n - 1 do
    depth[body], spare[body] = z[body], body
  end
  for body = 0, n - 1 do
    local key = bnot(keys[body])
    local a, b, c =
      band(key, DIGITS - 1), band(rshift(key, DIGIT_BITS), DIGITS - 1), rshift(key, 2 * DIGIT_BITS)
    low[a], middle[b], high[c] = low[a] + 1, middle[b] + 1, high[c] + 1
  end
  local a, b, c = 0, 0, 0
  for digit = 0, DIGITS - 1 do
    a, b, c, low[digit], middle[digit], high[digit] =
      a + low[digit], b + middle[digit], c + high[digit], a, b, c
  end
  distribute(keys, 0, low + 0, spare, drawn, n)
  distribute(keys, DIGIT_BITS, middle, drawn, spare, n)
  distribute(keys, 2 * DIGIT_BITS, high, spare, drawn, n)
  return drawn
end

function job.run(world)
  job.move(world)
  job.bin(world)
  local counts, order, neighbours = job.count_neighbours(world), world.order, world.neighbours
  for at = 0, world.n - 1 do
    neighbours[order[at]] = counts[at]
  end
  return neighbours, job.sort_by_depth(world)
end

return job
