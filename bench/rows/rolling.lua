-- Windows over a series, and over an image.
local data = require("bench.harness.data")
local ffi = require("ffi")
local pp = require("parprim")

local WIDTH, RADIUS = 1920, 5

local function pointer(array, c_type)
  return ffi.cast(c_type .. " *", array:pointer())
end

---The peers are loaded anew, so that no row inherits another's traces.
local function peer(name, loop, a, w)
  local run, out = dofile("bench/peers/rolling.lua")[loop], pp.zeros(#a)
  return {
    name = name,
    run = function()
      local windows = pp.isarray(w) and pointer(w, "int64_t") or w
      run(pointer(a, "double"), #a, windows, pointer(out, "double"))
      return out
    end,
  }
end

local function ours(a, w, op)
  local options = { out = pp.zeros(#a) }
  return {
    run = function()
      return a:rolling(w, op, options)
    end,
  }
end

local function mean(n, w)
  local a = data.random(n, "float64", 1, 2)
  return ours(a, w, "mean"), peer("plain LuaJIT, a running sum", "running_mean", a, w)
end

local function max(n, w)
  local a = data.random(n, "float64", 1, 2)
  return ours(a, w, "max"),
    peer("plain LuaJIT, van Herk's method", "block_max", a, w),
    peer("plain LuaJIT, a queue", "queue_max", a, w)
end

local function mean_by_time(n)
  local a, times = data.random(n, "float64", 1, 2), pp.random(n, { seed = 2, max = 2 }):scan()
  local firsts = times:searchsorted(times - 60, { side = "right" })
  return ours(a, firsts, "mean"), peer("plain LuaJIT, a running sum", "mean_by_time", a, firsts)
end

---As in docs/series.md. Both sides get `shares`, which depends on the image's size alone.
local function box_blur(n)
  local height, side = math.max(math.floor(n / WIDTH), 1), 2 * RADIUS + 1
  local image = data.random(WIDTH * height, "uint8")
  local along = { width = WIDTH, center = true, dtype = "uint16", out = pp.zeros(#image, "uint16") }
  local down = { width = WIDTH, center = true, dtype = "uint16", across = true }
  down.out = pp.zeros(#image, "uint16")
  local function box_sums(pixels)
    return pixels:rolling(side, "sum", along):rolling(side, "sum", down)
  end
  local shares = pp.eval("1 / float32(count)", { count = box_sums(pp.full(#image, 1, "uint8")) })
  local variables, to = { sum = down.out, share = shares }, { out = pp.zeros(#image, "uint8") }
  local blur, out = dofile("bench/peers/rolling.lua").box_blur, pp.zeros(#image, "uint8")
  return {
    run = function()
      box_sums(image)
      return pp.eval("uint8(float32(sum) * share + 0.501)", variables, to)
    end,
  }, {
    name = "plain LuaJIT, running sums",
    run = function()
      local pixels = pointer(image, "uint8_t")
      blur(pixels, WIDTH, height, RADIUS, pointer(shares, "float"), pointer(out, "uint8_t"))
      return out
    end,
  }
end

local rows = {}

local function add(row)
  row.headline = row.goal and row.name
  rows[#rows + 1] = row
end

for _, case in ipairs({ { "mean", mean, 1 }, { "max", max, 4 } }) do
  for _, w in ipairs({ 60, 5000 }) do
    add({
      name = ("`rolling` %s of %d, float64"):format(case[1], w),
      goal = case[3],
      tolerance = 1e-11,
      prepare = function(n)
        return case[2](n, w)
      end,
    })
  end
end
add({ name = "`rolling` mean by time, float64", tolerance = 1e-11, prepare = mean_by_time })
add({
  name = "a box blur of 1920 x 1080 bytes, 11 x 11",
  size = WIDTH * 1080,
  goal = 2,
  prepare = box_blur,
})

return rows
