-- A game's frame: move the bodies, bin them into a grid, count each one's neighbours in x and y,
-- and sort them by their depth, z.

local pp = require("parprim")

local USAGE = "usage: game_frame.lua [BODIES]\nBODIES is 1 to 10000000, and 100000 by default.\n"

local RADIUS, FRAMES = 1, 60

local job = {}

---A cube whose size gives each body about ten neighbours. Coordinates stay multiples of 1/256, so
---moving never rounds them.
function job.make_world(count)
  local world = { size = math.ceil(math.sqrt(count * math.pi / 10)) * RADIUS, dt = 1 / 64 }
  local function draw(seed, min, max, steps)
    local whole = pp.random(count, "int32", { seed = seed, min = min * steps, max = max * steps })
    return whole:astype("float32") / steps
  end
  for seed, axis in ipairs({ "x", "y", "z" }) do
    world[axis], world["v" .. axis] = draw(seed, 0, world.size, 256), draw(seed + 3, -8, 8, 4)
  end
  -- Every frame reuses these, which keeps them in the cache.
  local function room(dtype, length)
    return pp.zeros(length or count, dtype)
  end
  world.neighbours, world.drawn = room("int32"), room("int32")
  world.grid = {
    r = RADIUS,
    order = room("int32"),
    first = room("int32"),
    count = room("int64"),
    total = room("int32"),
    ranges = room("int64", count + 1),
  }
  return world
end

function job.move(world)
  for _, axis in ipairs({ "x", "y", "z" }) do
    local along = { p = world[axis], v = world["v" .. axis], size = world.size, dt = world.dt }
    pp.eval("local q = p + v*dt; p = min(max(q, 0), size); v = p == q and v or -v", along)
  end
end

---The bodies cell by cell. A cell is a radius high and half as wide, and empty ones lie all around.
function job.bin(world)
  local grid, lines = world.grid, math.floor(world.size / RADIUS) + 3
  grid.across = 2 * lines
  local place = { x = world.x, y = world.y, r = RADIUS, across = grid.across }
  local cell = pp.eval("int32((floor(y / r) + 1) * across + floor(2 * x / r) + 3)", place)
  grid.order, grid.offsets = pp.group(cell, { bins = lines * grid.across, out = grid.order })
  grid.cell = cell:gather(grid.order, { out = grid.cell })
  grid.x = world.x:gather(grid.order, { out = grid.x })
  grid.y = world.y:gather(grid.order, { out = grid.y })
  return grid
end

-- A body's neighbours lie in three lines of five cells, and each five hold one range of the sorted
-- bodies. RANGE gives its start and length. In IS_NEAR, `row` is the body and `col` walks it.
local RANGE = "local f = offsets[cell + shift - 2] return f, offsets[cell + shift + 3] - f"
local IS_NEAR = "local k = first[row] + col return (x[k] - x[row])^2 + (y[k] - y[row])^2 < r^2"

---Gives each body's number of neighbours, in the grid's order.
function job.count_neighbours(grid)
  grid.total:fill(-1) -- each body finds itself
  for line = -1, 1 do
    grid.shift = line * grid.across
    pp.eval(RANGE, grid, { out = { grid.first, grid.count } })
    local offsets = pp.offsets(grid.count, { out = grid.ranges })
    pp.lazy(IS_NEAR, grid, { offsets = offsets }):sum({ offsets = offsets, out = grid.count })
    pp.eval("total = total + count", grid)
  end
  return grid.total
end

---Gives each body's number of neighbours, and the order in which to draw them.
function job.run(world)
  job.move(world)
  local grid = job.bin(world)
  world.neighbours:scatter(grid.order, job.count_neighbours(grid))
  return world.neighbours, world.z:argsort({ descending = true, out = world.drawn })
end

if ... == "examples.game_frame" then -- required, and not run
  return job
end

local count = tonumber((arg[1] or "100000"):match("^%d+$") or 0)
if #arg > 1 or count < 1 or count > 1e7 then
  io.stderr:write(USAGE)
  os.exit(2)
end

pp.threading.set_max_threads("auto")
local world = job.make_world(count)
for frame = 1, FRAMES do
  local neighbours, order = job.run(world)
  if frame % 20 == 0 then
    local line = "frame %d: %.2f neighbours on average, and %d at most; body %d is drawn first"
    print(line:format(frame, neighbours:mean(), neighbours:max(), order[1]))
  end
end
