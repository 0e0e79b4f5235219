-- Counting into even bins, against compiled peers; and bytes, against plain LuaJIT.
local data = require("bench.harness.data")
local pp = require("parprim")
local work = require("bench.harness.work")

local rows = work.rows({
  {
    name = "`histogram`, 100 bins",
    headline = "float64",
    inputs = function(n, dtype)
      return { a = data.random(n, dtype), parameter = 100 }
    end,
    ours = function(x, options)
      return pp.histogram(x.a, x.parameter, options)
    end,
    whole = { { "a C loop", "histogram_%s" }, "np.histogram(a, 100)" },
  },
})

local COUNTING_LOOPS = { "count", "count_in_turns" }

-- Expressions of a random byte `r`, and of a random fraction `u`.
local KINDS = {
  random = "r",
  photo = "floor(120 + 60 * sin(i % 1920 / 200) * cos(i // 1920 / 150)) + r % 17",
  skewed = "u < 0.9 and 0 or r",
  constant = "r * 0 + 7",
}

local function bytes_of(kind, n)
  local variables = { r = data.random(n, "uint8"), u = pp.random(n, { seed = 2 }) }
  return pp.eval(KINDS[kind], variables):astype("uint8")
end

---A peer for each way to count. `run` gets the peers' module, and that way.
local function peers(run)
  local sides = {}
  for nth, loop in ipairs(COUNTING_LOOPS) do
    local bytes = dofile("bench/peers/bytes.lua")
    sides[nth] = { name = "plain LuaJIT" }
    sides[nth].run = function()
      return run(bytes, bytes[loop])
    end
  end
  return unpack(sides)
end

local function counting(a)
  local counts = pp.zeros(256, "int64")
  local options = { min = 0, max = 256, out = { pp.zeros(256, "int64"), pp.zeros(257) } }
  local function ours()
    return (a:histogram(256, options))
  end
  return { run = ours },
    peers(function(_, count)
      count(data.pointer(a, "uint8_t"), #a, data.pointer(counts, "int64_t"))
      return counts
    end)
end

---As in docs/selection.md.
local function equalising(image)
  local options, out = { base = 0, out = pp.zeros(#image, "uint8") }, pp.zeros(#image, "uint8")
  local function ours()
    local below = image:histogram(256, { min = 0, max = 256 }):scan()
    local levels = pp.eval("uint8(below * 255 // n)", { below = below, n = #image })
    return levels:gather(image, options)
  end
  return { run = ours },
    peers(function(bytes, count)
      bytes.equalise(count, data.pointer(image, "uint8_t"), #image, data.pointer(out, "uint8_t"))
      return out
    end)
end

for _, kind in ipairs({ "random", "photo", "skewed", "constant" }) do
  rows[#rows + 1] = {
    name = "`histogram` of bytes, " .. kind,
    goal = 1.5,
    headline = kind == "random" and "`histogram` of random bytes",
    prepare = function(n)
      return counting(bytes_of(kind, n))
    end,
  }
end

for _, kind in ipairs({ "photo", "random" }) do
  rows[#rows + 1] = {
    name = "equalising a 1920 x 1080 image, " .. kind,
    size = 1920 * 1080,
    goal = 2,
    headline = kind == "photo" and "equalising a 1920 x 1080 `uint8` image",
    prepare = function(n)
      return equalising(bytes_of(kind, n))
    end,
  }
end

return rows
