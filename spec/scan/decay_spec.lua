local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local fixtures = require("spec.scan.fixtures")
local inputs = require("spec.reduce.inputs")
local list = require("spec.support.list")
local order = require("spec.scan.order")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local runtime = require("spec.support.runtime")
local sweep = require("spec.support.sweep")

local INF, NAN, LONG = math.huge, dtypes.NAN, inputs.long_length
local TOLERANCE = { float32 = 1e-7, float64 = 1e-12 }

-- The plain loop's results, and those of the same loop on the magnitudes.
local function plain_loop(values, options)
  local positions, offsets = order.of(#values, options)
  local decays = pp.isarray(options.decay) and options.decay:totable()
  local results, magnitudes = list.repeated(#values, 0), list.repeated(#values, 0)
  for segment = 1, #offsets - 1 do
    local y = (options.init or 0) + 0.0
    local magnitude = math.abs(y)
    for turn = offsets[segment] + 1, offsets[segment + 1] do
      local i = positions[turn]
      local decay = decays and decays[i] or options.decay
      results[i], magnitudes[i] = y, magnitude
      y, magnitude = decay * y + values[i], math.abs(decay) * magnitude + math.abs(values[i])
      if not options.exclusive then
        results[i], magnitudes[i] = y, magnitude
      end
    end
  end
  return results, magnitudes
end

local function expect_near(expected, magnitudes, result, context)
  local actual, tolerance = result:totable(), TOLERANCE[result.dtype]
  local least = result.dtype == "float32" and 2 ^ -149 or 2 ^ -1022
  assert(#actual == #expected, context)
  for i = 1, #expected do
    local wanted, got = expected[i], actual[i]
    local is_near = wanted - wanted == 0
      and math.abs(got - wanted) <= tolerance * magnitudes[i] + least
    if not (is_near or got == wanted or got ~= got and wanted ~= wanted) then
      error(("%s: element %d is %.17g, not %.17g"):format(context, i, got, wanted))
    end
  end
end

-- Near the plain loop, and with the same bits in every setup, into `out` and in place.
local function check(a, options)
  local context = a.dtype .. ", " .. order.describe(options)
  local function scan(input, out)
    return inputs.tidied(pp.scan(input, list.merge(options, { out = out })))
  end
  local first = scan(a)
  local expected, magnitudes = plain_loop(a:totable(), options)
  expect_near(expected, magnitudes, first, context)
  local bytes = first:tobytes()
  sweep.check(context, { { dtype = first.dtype, bytes = bytes } }, function(out)
    return scan(a, out)
  end)
  if first.dtype == a.dtype then
    sweep.setups(context .. ", in place", function(setup)
      local copy = a:copy()
      expect.bytes(a.dtype, bytes, scan(copy, copy), setup)
    end)
  end
end

local function between(min, max, n, dtype, seed)
  return device.random(n, dtype, { min = min, max = max, seed = seed })
end

describe("a scan with decay #device", function()
  it("follows the plain loop with every other option", function()
    local n, random = 1260, prng.new(1)
    for _, shape in ipairs({
      {},
      { offsets = { 0, 0, 1, 3, 14, 26, 39, 39, 53, 68, 200, 1255, n, n } },
      { width = 5 },
      { width = 3, across = true },
      { width = 21, across = true },
    }) do
      for _, dtype in ipairs(dtypes.floats) do
        for _, reverse in ipairs({ false, true }) do
          local each = between(-1, 1, n, random:pick(dtypes.floats), 2)
          for _, decay in ipairs({ random:pick({ 0.1, 0.999, -0.9, 0, 1, 1.001 }), each }) do
            local options = list.merge(shape, { decay = decay, reverse = reverse })
            options.exclusive = random:int(0, 1) == 1
            options.init = random:int(0, 1) == 1 and -2.5 or nil
            options.dtype = random:int(0, 3) == 0 and "float64" or nil
            check(between(-3, 9, n, dtype, 3), options)
          end
        end
      end
    end
  end)

  it("carries a result from chunk to chunk", function()
    local a, offsets = between(-3, 9, LONG, "float64", 4), inputs.long_offsets
    local each = between(0.9998, 1, LONG, "float64", 5)
    check(a, { decay = -0.9999, init = 1e6, exclusive = true })
    check(a, { decay = each, reverse = true, offsets = offsets })
    check(a:astype("float32"), { decay = each:astype("float32"), offsets = offsets, init = 7 })
    local n = device.is_cpu and 2100 * 9 or 2100
    for _, width in ipairs({ 3, 2100 }) do
      local options = { decay = each:slice(1, n):astype("float32"), across = true, width = width }
      check(a:slice(1, n), options)
      check(a:slice(1, n), list.merge(options, { decay = 0.999, reverse = true }))
    end
  end)

  it("gives, when exclusive, the very results before", function()
    local a = between(-3, 9, LONG, "float64", 6)
    local before = a:scan({ decay = 0.9999 }):slice(1, -2)
    expect.bytes("float64", before:tobytes(), a:scan({ decay = 0.9999, exclusive = true }):slice(2))
  end)

  local function full_but(n, value, others)
    local a = device.full(n, value)
    for at = 1, #others, 2 do
      a[others[at]] = others[at + 1]
    end
    return a
  end

  it("keeps an infinity however small the powers of the decay get", function()
    check(full_but(LONG, 1, { 30, INF }), { decay = -0.01 })
    check(full_but(LONG, 1, { 30, INF, LONG - 700, -INF }), { decay = 0.5 })
    check(full_but(100, 1, { 30, INF }), { decay = 1e-200 })
    local decays = full_but(LONG, 0.25, { 2001, 1e-200, 2002, -1e-200, 2003, 5e-324 })
    check(full_but(LONG, 1, { 30, INF }), { decay = decays })
  end)

  it("starts afresh at a decay of 0, but not after an infinity or a NaN", function()
    local decays = full_but(3000, 0.999, { 50, 0, 2500, 0 })
    check(full_but(3000, 1, { 3, 1e300 }), { decay = decays })
    check(full_but(3000, 1, { 60, INF }), { decay = decays })
    check(full_but(LONG, 1, { 60, NAN }), { decay = 0 })
    check(full_but(100, 1, {}), { decay = full_but(100, 0.5, { 42, NAN }) })
  end)

  it("keeps a zero however large the powers of the decay get", function()
    check(full_but(LONG, 0, { LONG - 50, 1 }), { decay = -3 })
    check(full_but(100, 0, { 98, 1e-300 }), { decay = 1e200 })
    check(full_but(LONG, 0, { 9, 1 }), { decay = 1.5 })
  end)

  it("carries a result through decays whose product alone would vanish or overflow", function()
    local decays = full_but(5000, 1, { 21, 1e-200, 22, 1e-200, 4001, 1e200, 4002, 1e200 })
    check(full_but(5000, 0, {}), { decay = decays, init = 1e300 })
  end)

  it("reaches 0 instead of staying at the least subnormal", function()
    local a = full_but(20000, 0, { 1, 1, 2, 1 })
    sweep.setups("float64", function(setup)
      assert.equal(0, a:scan({ decay = 0.9 })[9000], setup)
      assert.equal(0, a:scan({ decay = 0.9, across = true, width = 2 })[18000], setup)
    end)
  end)

  it("does not round the decay to the dtype", function()
    local y = device.zeros(2000, "float16"):scan({ decay = 0.999, init = 1 })
    assert.near(0.999 ^ 2000, y[2000], 1e-8)
  end)

  it("gives pandas' exponentially weighted means", function()
    local x, ones = device.array(fixtures.x), device.full(#fixtures.x, 1)
    local alpha, seconds = fixtures.alpha, fixtures.seconds
    local function weighted_mean(decay)
      return x:scan({ decay = decay }) / ones:scan({ decay = decay })
    end
    local by_time = list.build(#x, function(i)
      return 0.5 ^ ((seconds[i] - seconds[math.max(i - 1, 1)]) / fixtures.halflife)
    end)
    for name, result in pairs({
      adjusted = weighted_mean(1 - alpha),
      unadjusted = (x * alpha):scan({ decay = 1 - alpha, init = x[1] }),
      by_time = weighted_mean(by_time),
      sums_of_4_columns = x:scan({ decay = 1 - alpha, across = true, width = 4 }),
    }) do
      expect_near(fixtures[name], fixtures[name], result, name)
    end
  end)

  it("takes whole decays, and refuses wrong calls", function()
    local a, refuses = device.array({ 1, 2, 3 }), refusal.of("scan")
    expect.array("float64", { 1, 2, 7 }, a:scan({ decay = device.array({ 1, 0, 2 }, "uint8") }))
    if runtime.has_int64 then
      expect.array("float64", { 1, 4, 11 }, a:scan({ decay = runtime.int64("2") }))
    end
    refuses({ "decay", "sum", "max" }, a, { decay = 0.5, op = "max" })
    refuses({ "decay", "floats", "int32", "astype" }, device.zeros(3, "int32"), { decay = 0.5 })
    refuses({ "decay", "a number, a list or an array", "true" }, a, { decay = true })
    refuses({ "decay", "bool" }, a, { decay = device.zeros(3, "bool") })
    refuses({ "decay", "2", "3" }, a, { decay = { 1, 2 } })
    refuses({ "out and decay overlap" }, device.zeros(3), { decay = a, out = a })
  end)
end)

describe("a scan with decay", function()
  it("keeps its error bound over 10^7 elements", function()
    local n, period = 1e7, 1000
    for _, dtype in ipairs({ "float32", "float64" }) do
      local a = pp.random(period, dtype, { seed = 1, min = -1, max = 9 })
      -- The elements repeat, and 0.9^1000 is below 1e-45: so the plain loop's results repeat too.
      local expected, magnitudes = plain_loop(pp.concat({ a, a }):totable(), { decay = 0.9 })
      local y = pp.concat(list.repeated(n / period, a))
      sweep.with_threads(dtype == "float32" and 1 or 3, pp.scan, y, { decay = 0.9, out = y })
      local variables = { y = y:slice(period + 1), expected = pp.array(expected):slice(period + 1) }
      local errors = pp.lazy("abs(y - expected[col])", variables, { width = period })
      assert.is_true(errors:max() <= TOLERANCE[dtype] * pp.max(magnitudes), dtype)
      y:free()
    end
  end)

  it("follows the plain loop where two huge terms would cancel", function()
    check(pp.full(LONG, -1), { decay = 2, init = 1 })
    expect.array("float64", { 1 }, pp.full(LONG, -1):scan({ decay = 2, init = 1 }):slice(-1))
  end)

  it("takes lists and lazy arrays", function()
    expect.list({ 4, 4, 3 }, pp.scan({ 4, 2, 1 }, { decay = 0.5 }))
    expect.list({ 6, 2, 1 }, pp.scan({ 4, 2, 1 }, { decay = { 1, 0, 9 }, reverse = true }))
    local out = pp.zeros(2, "float32")
    expect.array("float32", { 4, 4 }, pp.scan({ 4, 2 }, { decay = 0.5, out = out }))
    local halves = pp.lazy("x / 2", { x = pp.full(3, 1) })
    expect.array("float64", { 4, 4, 3 }, pp.scan({ 4, 2, 1 }, { decay = halves }))
  end)
end)
