-- mean and variance.
local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local near = require("spec.support.near")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local runtime = require("spec.support.runtime")
local sweep = require("spec.support.sweep")

local NAN, INF, LARGEST = dtypes.NAN, math.huge, 1.7976931348623157e308
-- Enough for three threads, or for two of CUDA's shares.
local LONG = device.is_cpu and 2 * sweep.CHUNK + 37 or 9000
local SOME_LENGTHS = { 2, 0, 7, 1, 40, 1500, LONG }

--- Kahan's sum of `term(value)`.
local function sum_of(values, term)
  local sum, lost = 0, 0
  for _, value in ipairs(values) do
    local added = term(value) - lost
    local next_sum = sum + added
    sum, lost = next_sum, (next_sum - sum) - added
  end
  return sum
end

--- Of the elements `offset + unit * value`, in two passes. Each comes with the manual's bound.
local function model(values, ddof, offset, unit)
  local mean = sum_of(values, function(value)
    return value
  end) / #values
  local squares = sum_of(values, function(value)
    return (value - mean) ^ 2
  end)
  local magnitude = math.abs(offset) + sum_of(values, math.abs) / #values * unit
  local variance = #values > ddof and squares / (#values - ddof) * unit * unit or NAN
  return { offset + mean * unit, 1e-12 * magnitude }, { variance, 1e-9 * variance }
end

--- In segments, and whole.
local function check(context, a, values, lengths, offset, unit)
  for _, is_whole in ipairs({ false, true }) do
    local segments, offsets = near.cut(values, is_whole and { #values } or lengths)
    local ddof, means, variances = is_whole and 0 or 1, {}, {}
    for nth, segment in ipairs(segments) do
      means[nth], variances[nth] = model(segment, ddof, offset or 0, unit or 1)
    end
    offsets = not is_whole and offsets or nil
    near.everywhere("the mean of " .. context, means, function()
      return pp.mean(a, { offsets = offsets })
    end)
    near.everywhere("the variance of " .. context, variances, function()
      return pp.variance(a, { offsets = offsets, ddof = ddof })
    end)
  end
end

local function small_numbers(seed)
  return prng.new(seed):ints(pp.sum(SOME_LENGTHS), 0, 9)
end

--- The same results, however far apart `values` lie among elements that are `filler`.
local function check_among(values, filler, dtype, mean, variance)
  for _, n in ipairs({ #values, 50, LONG }) do
    local a = device.full(n, filler, dtype)
    for nth, value in ipairs(values) do
      a[1 + math.floor((nth - 1) * (n - 1) / math.max(#values - 1, 1))] = value
    end
    local context = ("%s among %d of %s"):format(table.concat(values, " "), n, dtype)
    near.everywhere(context, { { mean, 1e-12 * LARGEST }, { variance, 0 } }, function()
      return a:mean(), a:variance()
    end)
  end
end

describe("pp.mean and pp.variance #device", function()
  for _, dtype in ipairs(dtypes.all) do
    it("match the model in " .. dtype, function()
      local lengths = list.range(0, 36)
      if device.is_cpu then -- around the pieces of 8 KiB, and the longest that go side by side
        lengths =
          { 127, 128, 100, 99, 129, 1023, 1024, 1025, 2047, 2048, 2049, LONG, list.unpack(lengths) }
      end
      local a, values = near.random(pp.sum(lengths), dtype, 1)
      check(dtype, a, values, lengths)
    end)
  end

  it("cancel nothing at a large common offset", function()
    local values = small_numbers(2)
    -- stylua: ignore
    for _, case in ipairs({
      { "float64", 1e9 }, { "float64", -2 ^ 52 }, { "float32", 2 ^ 23 }, { "int32", 2 ^ 31 - 10 },
      { "int64", 2 ^ 60 }, { "int64", -2 ^ 63 }, { "uint64", 2 ^ 64 - 2048 },
    }) do
      local dtype, offset = case[1], case[2]
      local a = device.array(values, dtype) + device.full(#values, offset, dtype)
      check(dtype .. " at " .. offset, a, values, SOME_LENGTHS, offset)
    end
  end)

  it("cancel nothing after a first element that lies far off", function()
    local values = list.map(small_numbers(3), function(value, at)
      return at % 1024 == 1 and 0 or 1e8 + value / 7
    end)
    check("outliers", device.array(values), values, SOME_LENGTHS)
  end)

  it("do not wrap at the ends of 64-bit integers", function()
    for _, dtype in ipairs({ "int64", "uint64" }) do
      local ends = device.array({ dtypes.extremes(dtype) }, dtype)
      local picks = prng.new(4):ints(pp.sum(SOME_LENGTHS), 0, 1)
      local a = ends:gather(picks, { base = 0 })
      check(dtype, a, picks, SOME_LENGTHS, dtypes[dtype].min, 2 ^ 64)
    end
    local pair = device.array({ "9223372036854775807", "-9223372036854775806" }, "int64")
    assert.equal(0.5, pair:mean())
  end)

  it("give equal elements no variance at all", function()
    for _, value in ipairs({ 0.1, 1e9 + 0.1, 5e-324, -LARGEST }) do
      local a = device.full(LONG, value)
      near.everywhere(
        "all " .. value,
        { { value, 1e-12 * math.abs(value) }, { 0, 0 }, { 0, 0 } },
        function()
          return a:mean(), a:variance(), a:slice(1, 7):variance()
        end
      )
    end
  end)

  it("give no negative variance where squares underflow", function()
    local a = device.array(prng.new(5):ints(4096, 0, 9)) * 2 ^ -541
    for _, width in ipairs({ 2, 8, 64, 4096 }) do
      assert.is_true(a:variance({ width = width }):min() >= 0)
    end
  end)

  it("overflow only where the result does", function()
    local values = small_numbers(6)
    for _, unit in ipairs({ 2 ^ -500, 2 ^ 445, 2 ^ 509, 2 ^ 890, 2 ^ 1020 }) do
      check("units of " .. unit, device.array(values) * unit, values, SOME_LENGTHS, 0, unit)
    end
    local spike = list.repeated(#values, 0)
    spike[#spike - 99] = 1 -- its own square is infinite
    check("a spike", device.array(spike) * 2 ^ 516, spike, SOME_LENGTHS, 0, 2 ^ 516)
    check_among({ LARGEST, LARGEST, -LARGEST, -LARGEST }, 0, "float64", 0, INF)
    check("float32", device.array(values, "float32") * 2 ^ 124, values, SOME_LENGTHS, 0, 2 ^ 124)
  end)

  it("keep an infinity in the mean, and give NaN where NumPy does", function()
    for _, dtype in ipairs(dtypes.floats) do
      check_among({ 1, INF, 2 }, 3, dtype, INF, NAN)
      check_among({ -INF }, 3, dtype, -INF, NAN)
      check_among({ INF, -INF }, 3, dtype, NAN, NAN)
      check_among({ 1, NAN }, 3, dtype, NAN, NAN)
    end
    check_among({ LARGEST, LARGEST, -INF }, LARGEST, "float64", -INF, NAN)
  end)

  it("keep a NaN within its own segment", function()
    local lengths = prng.new(8):ints(200, 0, 9)
    for _, dtype in ipairs({ "float32", "float64" }) do
      local a, values = near.random(pp.sum(lengths), dtype, 8)
      for at = 1, #a, 37 do
        a[at], values[at] = NAN, NAN
      end
      check(dtype, a, values, lengths)
    end
  end)

  it("give NaN for no more than ddof elements", function()
    local a = device.array({ 1, 2, 6 }, "uint8")
    expect.list({ NAN, NAN }, { a:slice(1, 0):mean(), a:slice(1, 0):variance() })
    for ddof, expected in ipairs({ 7, 14, NAN, NAN }) do
      near.number(expected, 1e-14, a:reduce("variance", { ddof = ddof }), "ddof " .. ddof)
    end
    expect.array("float64", { NAN, 3 }, a:reduce("mean", { offsets = { 0, 0, 3 } }))
  end)

  it("count any nonzero byte of a bool as 1", function()
    local a = device.frombytes(("\0\1\2\255"):rep(25), "bool")
    assert.equal(0.75, a:mean())
    near.number(0.1875, 1e-14, a:variance(), "bools")
  end)

  it("take a lazy array", function()
    for _, dtype in ipairs(device.is_cpu and dtypes.all or { "float32" }) do
      local lengths = { 600, 700, 0, LONG, 1025, list.unpack(prng.new(7):ints(300, 0, 20)) }
      local a, values = near.random(pp.sum(lengths), dtype, 7)
      local lazy, offsets = pp.lazy("x", { x = a }), pp.offsets(lengths)
      if device.is_cpu then
        for _, op in ipairs({ "mean", "variance" }) do
          local stored = a:reduce(op, { offsets = offsets }):totable()
          sweep.setups(op .. " of " .. dtype, function(setup)
            expect.array("float64", stored, lazy:reduce(op, { offsets = offsets }), setup)
            assert.equal(a:reduce(op), lazy:reduce(op))
          end)
        end
      else
        check("lazy", lazy, values, lengths)
      end
    end
  end)

  it("name the first fault of a lazy array", function()
    local x = device.full(LONG, 1, "int32")
    x[4321], x[LONG] = 0, 0
    local lazy = pp.lazy("7 // x", { x = x })
    sweep.setups("faults", function()
      refusal.of("mean")({ "4321" }, lazy)
      refusal.of("variance")({ "4321" }, lazy, { width = 1 })
    end)
  end)

  it("refuse the options of other operators, and are no operators of scans", function()
    local a, refuses = device.range(1, 4), refusal.of("reduce")
    refuses({ "ddof", "variance", "mean" }, a, "mean", { ddof = 0 })
    refuses({ "ddof", "variance", "sum" }, a, "sum", { ddof = 1 })
    refuses({ "empty", "variance" }, a, "variance", { empty = 0 })
    refusal.of("mean")({ "ddof" }, a, { ddof = 1 })
    refusal.of("variance")({ "ddof", "0.5" }, a, { ddof = 0.5 })
    refusal.of("variance")({ "ddof", "-1" }, a, { ddof = -1 })
    refusal.of("scan")({ "op", "mean" }, a, { op = "mean" })
    refusal.of("scatter")({ "op", "variance" }, a, { 1 }, { 1 }, { op = "variance" })
  end)
end)

describe("pp.mean and pp.variance on the CPU", function()
  it("hold over more chunks than wait at one time", function()
    local n = 600 * sweep.CHUNK
    local ramp = pp.range(1, n, "int32")
    near.everywhere(
      "a ramp",
      { { (n + 1) / 2, 0 }, { (n * n - 1) / 12, 1e-13 * n * n } },
      function()
        return ramp:mean(), ramp:variance()
      end
    )
  end)
end)

describe("pp.mean and pp.variance of a list", function()
  it("give floats, in a list or rounded into a float `out`", function()
    assert.same({ 1.5, 5 }, pp.mean({ 1, 2, 4, 6 }, { width = 2 }))
    assert.equal(0.25, pp.variance({ true, false }))
    assert.is_true(not runtime.has_integers or math.type(pp.mean({ 2, 4 })) == "float")
    local out = pp.zeros(1, "float32")
    expect.array("float32", { 1 }, pp.variance({ 1e9, 1e9 + 2 }, { width = 2, out = out }))
  end)

  if runtime.has_int64 then
    it("keep the last bits of 64-bit integers", function()
      local first, second = "9223372036854775807", "9223372036854775805"
      assert.equal(1, pp.variance({ runtime.int64(first), runtime.int64(second) }))
    end)
  end
end)
