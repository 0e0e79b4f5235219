-- Scans with decay, in reverse and down columns, against plain LuaJIT.
local data = require("bench.harness.data")
local pp = require("parprim")
local timing = require("bench.harness.timing")

local C_TYPES = { uint8 = "uint8_t", int32 = "int32_t", float32 = "float", float64 = "double" }

local function pointer(array)
  return require("ffi").cast(C_TYPES[array.dtype] .. " *", array:pointer())
end

---Each peer is loaded anew, so that it inherits no other's traces.
local function peer(name, a, options)
  local out, decay = options.out, options.decay
  local x = { a = pointer(a), out = pointer(out), width = options.width }
  x.decay = pp.isarray(decay) and pointer(decay) or decay
  local loop = dofile("bench/peers/scans.lua")[name]
  return {
    name = "plain LuaJIT",
    timer = timing.timer(loop, x, #a),
    run = function()
      loop(x, #a)
      return out
    end,
  }
end

local function integral_image(image, options)
  local sums = image:scan(options)
  return sums:scan({ width = options.width, dtype = "int32", out = sums })
end

local function row(case, dtype)
  local name = case.name .. (case.dtypes and ", " .. dtype or "")
  local function prepare(n)
    local options = {}
    for option, value in pairs(case.options) do
      options[option] = value
    end
    n = n - n % (options.width or 4)
    local a, ours = data.whole(n, dtype, 0, dtype == "uint8" and 255 or 15), case.ours or pp.scan
    options.decay = case.has_decays and pp.random(n, dtype, { seed = 2 }) or options.decay
    options.out = pp.zeros(n, options.dtype or dtype)
    local sides = { {} }
    sides[1].run = function()
      return ours(a, options)
    end
    for nth, way in ipairs(case.peers) do
      sides[nth + 1] = peer(way, a, options)
    end
    return unpack(sides)
  end
  return {
    name = name,
    size = case.size,
    goal = case.goal,
    headline = case.headline == dtype and name or nil,
    tolerance = ({ float32 = 1e-5, float64 = 1e-12 })[dtype],
    prepare = prepare,
  }
end

local FLOATS = { "float32", "float64" }

local rows = {}

-- stylua: ignore
for _, case in ipairs({
  { name = "`scan` with decay", options = { decay = 0.9 }, peers = { "decay", "decay_in_fours" },
    dtypes = FLOATS, goal = 1.5, headline = "float64" },
  { name = "`scan` with a decay for each position", options = {}, has_decays = true,
    peers = { "decays", "decays_in_pairs" }, dtypes = FLOATS, goal = 1.5 },
  { name = "`scan` in reverse", options = { reverse = true }, peers = { "reverse" },
    dtypes = FLOATS },
  { name = "`scan` down 1000 columns", options = { width = 1000, across = true },
    peers = { "from_row_above", "from_running_row" },
    dtypes = FLOATS, goal = 1.5, headline = "float64" },
  { name = "`scan` down 4 columns", options = { width = 4, across = true },
    peers = { "four_columns" }, dtypes = FLOATS },
  { name = "the integral image of 1920 x 1080 bytes", ours = integral_image,
    options = { width = 1920, across = true, dtype = "int32" }, peers = { "integral_image" },
    size = 1920 * 1080, goal = 2, headline = "uint8" },
}) do
  for _, dtype in ipairs(case.dtypes or { "uint8" }) do
    rows[#rows + 1] = row(case, dtype)
  end
end

return rows
