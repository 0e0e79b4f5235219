-- A game's frame: move the bodies, bin them into a grid, count each one's neighbours on the ground,
-- and sort them by depth.

local pp = require("parprim")

local USAGE = "usage: game_frame.lua [BODIES]\nBODIES is 1 to 10000000, and 100000 by default.\n"

local RADIUS, FRAMES = 1, 60

local job = {}

---A cube that is just so large that a body has about ten neighbours.
function job.make_world(count)
  local world = { size = math.ceil(math.sqrt(count * math.pi / 10)) * RADIUS, dt = 1 / 64 }
  local function draw(seed, min, max, steps)
    local whole = pp.random(count, "int32", { seed = seed, min = min * steps, max = max * steps })
    return whole:astype("float32") / steps
  end
  for seed, axis in ipairs({ "x", "y", "z" }) do
    world[axis], world["v" .. axis] = draw(seed, 0, world.size, 256), draw(seed + 3, -8, 8, 4)
  end
  return world
end

function job.move(world)
  for _, axis in ipairs({ "x", "y", "z" }) do
    local along = { p = world[axis], v = world["v" .. axis], size = world.size, dt = world.dt }
    pp.eval("local q = p + v*dt; p = min(max(q, 0), size); v = p == q and v or -v", along)
  end
end

---The bodies cell by cell. A cell is as wide as the radius, and empty ones go all around.
function job.bin(world)
  local grid = { x = world.x, y = world.y, r = RADIUS, side = math.floor(world.size / RADIUS) + 3 }
  local cell = pp.eval("int32((floor(y / r) + 1) * side + floor(x / r) + 2)", grid)
  local order, offsets = pp.group(cell, { bins = grid.side * grid.side })
  grid.x, grid.y, grid.cell = world.x:gather(order), world.y:gather(order), cell:gather(order)
  grid.order, grid.offsets = order, offsets
  return grid
end

-- Three cells side by side hold one range of the bodies: a segment, with its body as the `row`.
local RANGE = "local f = offsets[cell + shift - 1] return f, offsets[cell + shift + 2] - f"
local IS_NEAR = "local k = first[row] + col return (x[k] - x[row])^2 + (y[k] - y[row])^2 < r^2"

---In the grid's order.
function job.count_neighbours(grid)
  local neighbours = pp.full(#grid.x, -1, "int64") -- each body finds itself
  for line = -1, 1 do
    grid.shift = line * grid.side
    local first, count = pp.eval(RANGE, grid)
    local ranges = { offsets = pp.offsets(count) }
    grid.first = first
    neighbours = neighbours + pp.lazy(IS_NEAR, grid, ranges):sum(ranges)
  end
  return neighbours
end

---Gives each body's number of neighbours, and the order in which to draw them.
function job.run(world)
  job.move(world)
  local grid = job.bin(world)
  local neighbours = pp.zeros(#grid.x, "int64"):scatter(grid.order, job.count_neighbours(grid))
  return neighbours, world.z:argsort({ descending = true })
end

if ... == "examples.game_frame" then -- required, and not run
  return job
end

local count = tonumber((arg[1] or "100000"):match("^%d+$") or 0)
if #arg > 1 or count < 1 or count > 1e7 then
  io.stderr:write(USAGE)
  os.exit(2)
end

local world = job.make_world(count)
for frame = 1, FRAMES do
  local neighbours, order = job.run(world)
  if frame % 20 == 0 then
    local line = "frame %d: %.2f neighbours on average, and %d at most; body %d is drawn first"
    print(line:format(frame, neighbours:mean(), neighbours:max(), order[1]))
  end
end
