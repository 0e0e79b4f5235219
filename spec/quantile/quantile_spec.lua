local core = require("parprim.core")
local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local near = require("spec.support.near")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refuses = require("spec.support.refusal").of("quantile")
local runtime = require("spec.support.runtime")
local sweep = require("spec.support.sweep")

local NAN, INF, LARGEST = dtypes.NAN, math.huge, 1.7976931348623157e308
-- Long enough to be sieved by three threads on the CPU.
local LONG = device.is_cpu and 2 * sweep.CHUNK + 37 or 5000

local function steps(count)
  return list.build(count + 1, function(i)
    return (i - 1) / count
  end)
end

--- Nothing, if there is a NaN.
local function sorted(values)
  local copy = list.filter(values, function(value)
    return value == value
  end)
  table.sort(copy)
  return #copy == #values and copy or {}
end

--- The value, and how far rounding may move it.
local function model(ascending, q)
  if #ascending == 0 then
    return { NAN, 0 }
  end
  local place = dtypes.product(q, #ascending - 1)
  local low, high = ascending[math.floor(place) + 1], ascending[math.ceil(place) + 1]
  if low == high then
    return { low, 0 }
  end
  return { low * (1 - place % 1) + high * (place % 1), 1e-15 * math.max(-low, high) }
end

--- For each list of q. Without lengths it is a whole array.
local function check(context, a, values, lengths, ...)
  local segments, offsets = near.cut(values, lengths or { #values })
  segments = list.map(segments, sorted)
  for _, qs in ipairs({ ... }) do
    local expected = {}
    for _, q in ipairs(qs) do
      for _, segment in ipairs(segments) do
        expected[#expected + 1] = model(segment, q)
      end
    end
    near.everywhere(("%s, %d of q"):format(context, #qs), expected, function()
      return pp.quantile(a, qs, { offsets = lengths and offsets })
    end)
  end
end

describe("pp.quantile #device", function()
  for _, dtype in ipairs(dtypes.all) do
    it("matches the model in " .. dtype, function()
      local lengths = list.range(0, 36)
      if device.is_cpu or dtype == "float32" then
        lengths = { 100, 257, 0, 2049, 9, 4100, list.unpack(lengths) }
      end
      local a, values = near.random(pp.sum(lengths), dtype, 1)
      check(dtype, a, values, lengths, { 0.5, 0.99 }, { 1, 0.3, 0, 0.3, 0.75 })
      a, values = near.random(device.is_cpu and LONG or 300, dtype, 2)
      check("whole " .. dtype, a, values, nil, { 0.5 }, { 0.99, 0.5, 0 }, steps(100))
    end)
  end

  it("takes hundreds of short segments, empty ones among them", function()
    local lengths = prng.new(3):ints(device.is_cpu and 1000 or 100, 0, 20)
    lengths = list.map(lengths, function(length, nth)
      return nth > 300 and nth < 600 and 0 or length
    end)
    local a, values = near.random(pp.sum(lengths), "float64", 3)
    check("short", a, values, lengths, { 0.5, 0.99 })
  end)

  it("sorts any zeros and ones in a short segment, and so sorts anything", function()
    local random = prng.new(4)
    for width = 4, device.is_cpu and 32 or 4, 4 do
      local bits = device.array(random:ints(2000 * width, 0, 1), "uint8")
      local ones, found =
        bits:sum({ width = width }), { bits:quantile(steps(width - 1), { width = width }) }
      for rank, values in ipairs(found) do
        local is_one = ones:transform(">", width - rank)
        expect.bytes("bool", is_one:tobytes(), values:transform(">", 0.5), "width " .. width)
      end
    end
  end)

  it("matches the model on repeated, ordered and periodic values", function()
    -- stylua: ignore
    local patterns = {
      function() return 7 end,
      function(i) return i end,
      function(i) return -i end,
      function(i) return i % 2 end,
      function(i) return i % 128 end,
      function(i) return i % 100 == 0 and i or 0 end,
      function(i) return math.min(i, LONG - i) end,
    }
    for nth, pattern in ipairs(patterns) do
      local values = list.build(LONG, pattern)
      local a = device.array(values, nth % 2 == 0 and "int32" or "float64")
      check("pattern " .. nth, a, values, nil, { 0.5 }, { 0.01, 0.5, 0.995 })
    end
  end)

  it("gives NaN for no elements, and for a NaN at any place", function()
    near.number(NAN, 0, pp.quantile(device.zeros(0), 0.5), "empty")
    local lengths = { 5, 3, 20, 40, 40, 3000, LONG }
    for _, dtype in ipairs(dtypes.floats) do
      local a, values = near.random(pp.sum(lengths), dtype, 5)
      for _, at in ipairs({ 5, 9, 70, 200, #a - (dtype == "float32" and 0 or 777) }) do
        a[at], values[at] = NAN, NAN
      end
      check(dtype, a, values, lengths, { 0, 0.5 })
      check("negated " .. dtype, -a, (-pp.array(values)):totable(), lengths, { 1 })
    end
  end)

  it("reads no neighbour at an exact place, and gives the infinity beside one", function()
    local function quantiles(values, qs, expected)
      for _, repeats in ipairs({ 1, 5 }) do -- alone, and in the lanes of a vector
        local rows = device.array(values):gather(list.build(repeats * #values, function(i)
          return (i - 1) % #values + 1
        end))
        for nth, found in ipairs({ rows:quantile(qs, { width = #values }) }) do
          expect.array("float64", list.repeated(repeats, expected[nth]), found)
        end
      end
      expect.list(expected, { device.array(values):quantile(qs) })
    end
    quantiles({ INF, 1, 2 }, steps(4), { 1, 1.5, 2, INF, INF })
    quantiles({ -INF, 1, 2 }, { 0, 0.1, 0.4, 0.5 }, { -INF, -INF, -INF, 1 })
    quantiles({ INF, INF, -INF, -INF }, { 0.1, 0.5, 0.9 }, { -INF, NAN, INF })
    quantiles({ LARGEST, -LARGEST }, { 0, 0.5, 1 }, { -LARGEST, 0, LARGEST })
    quantiles({ 2 ^ 1023, -2 ^ 1023 }, { 0.25, 0.75 }, { -2 ^ 1022, 2 ^ 1022 })
    quantiles({ LARGEST, LARGEST }, { 0.3, 0.5 }, { LARGEST, LARGEST })
    quantiles({ dtypes.NEGATIVE_ZERO, dtypes.NEGATIVE_ZERO }, { 0, 0.5 }, { 0, 0 })
    local values = list.build(LONG, function(i)
      return i % 10 == 0 and INF or i % 10 == 1 and -INF or i
    end)
    check("long", device.array(values), values, nil, { 0.05, 0.5, 0.9 }, { 0.1, 1 })
    values = list.sub(values, 1, 120)
    check("rows", device.array(values), values, list.repeated(40, 3), steps(4))
  end)

  it("never falls as q rises", function()
    local qs =
      { 0, 2 ^ -60, 0.25, 0.5 - 2 ^ -53, 0.5 - 2 ^ -54, 0.5, 0.5 + 2 ^ -53, 1 - 2 ^ -53, 1 }
    local a = near.random(device.is_cpu and 20000 or 1000, "float64", 6)
    a = a * a * a -- with low bits that a difference loses
    sweep.setups("pairs", function(setup)
      local found = { a:quantile(qs, { width = 2 }) }
      for nth = 2, #qs do
        assert.equal(0, found[nth]:transform("<", found[nth - 1]):sum(), setup)
      end
    end)
    local found = { a:slice(1, 41):quantile(steps(2000)) }
    expect.list(sorted(found), found)
  end)

  it("neither wraps nor merges 64-bit integers", function()
    local signed = device.array({ dtypes.extremes("int64") }, "int64")
    expect.list({ -2 ^ 63, 0, 2 ^ 63 }, { signed:quantile({ 0, 0.5, 1 }) })
    local unsigned = device.array({ dtypes.extremes("uint64") }, "uint64")
    expect.list({ 0, 2 ^ 63, 2 ^ 64 }, { unsigned:quantile({ 0, 0.5, 1 }) })
    local offset = device.range(0, 5000, "int64") * 256 + device.full(5001, 2 ^ 60, "int64")
    expect.list({ 2 ^ 60 + 2500 * 256 }, { offset:quantile(0.5) })
  end)

  it("gives the same for a lazy array, whose copy it may overwrite", function()
    local lengths = { 7, 3000, 100, LONG }
    for _, dtype in ipairs({ "int16", "float32", "float64" }) do
      local a, values = near.random(pp.sum(lengths), dtype, 7)
      local before = a:tobytes()
      check(dtype, pp.lazy("x", { x = a }), values, lengths, { 0.5, 0.99 }, steps(10))
      pp.quantile(a, steps(10))
      expect.bytes(dtype, before, a)
    end
  end)

  it("fills `out` for the first results, and makes the others", function()
    local a = device.array({ 5, 1, 3, 10, 30, 20 }, "int8")
    local first, second = device.zeros(2), device.zeros(2)
    local found = { a:quantile(steps(4), { width = 3, out = { first, second } }) }
    assert.is_true(#found == 5 and rawequal(found[1], first) and rawequal(found[2], second))
    for nth, result in ipairs(found) do
      expect.array("float64", { nth, 5 + 5 * nth }, result)
    end
    refuses({ "out[2]", "overlap" }, a, { 0, 1 }, { width = 3, out = { first, first } })
    refuses({ "out[2]", "2" }, a, { 0, 1 }, { width = 3, out = { first, device.zeros(3) } })
    refuses({ "out", "float64" }, a, 0, { width = 3, out = device.zeros(2, "float32") })
    refuses({ "out", "single value" }, a, 0, { out = device.zeros(1) })
    refuses({ "out", "each q gives a number" }, a, { 0, 1 }, { out = device.zeros(1) })
    refuses({ "out", "empty q" }, a, {}, { width = 3, out = first })
  end)

  it("refuses a q that is no share, and too many", function()
    local a = device.range(1, 4)
    refuses({ "q", "0 to 1", "50" }, a, 50)
    refuses({ "q", "nan" }, a, NAN)
    refuses({ "q[2]", "-0.5" }, a, { 0, -0.5 }, { width = 2 })
    refuses({ "q[2]" }, a, { 0, "half" })
    refuses({ "q", "nil" }, a)
    refuses({ "q", "2049", "2048" }, a, steps(2048))
    assert.equal(2048, select("#", a:quantile(steps(2047))))
    assert.equal(2048, select("#", a:quantile(steps(2047), { width = 2 })))
    assert.equal(0, select("#", a:quantile({})))
  end)
end)

describe("pp.quantile on the CPU", function()
  it("gives lists for a list, and leaves it as it was", function()
    local values = { 5, 1, 3, 10, 30, 20 }
    for nth, result in ipairs({ pp.quantile(values, steps(100), { width = 3 }) }) do
      near.number(1 + (nth - 1) / 25, 1e-14, result[1], "a percentile")
      assert.is_true(type(result) == "table" and #result == 2)
    end
    assert.same({ 5, 1, 3, 10, 30, 20 }, values)
    assert.equal(0.5, pp.quantile({ true, false }, 0.5))
    assert.is_true(not runtime.has_integers or math.type(pp.quantile(values, 1)) == "float")
  end)

  -- A bracket misses about once in 100.
  it("is right where the samples mislead", function()
    local rows, width, qs = 300, 4097, { 1 / 64, 1 / 4, 63 / 64 }
    local a = pp.random(rows * width, "float32", { seed = 8 })
    local ascending, found = a:sort({ width = width }), { a:quantile(qs, { width = width }) }
    for nth, q in ipairs(qs) do
      local expected = ascending:column(1 + q * (width - 1), width):astype("float64")
      expect.bytes("float64", expected:tobytes(), found[nth])
    end
  end)

  it("is right once the sampled pivots run out", function()
    local before = core.set_most_guesses(0)
    finally(function()
      core.set_most_guesses(before)
    end)
    local a, values = near.random(3000, "float64", 9)
    check("halving", a, values, nil, { 0.5, 0.99 })
  end)
end)
