local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local runtime = require("spec.support.runtime")
local sweep = require("spec.support.sweep")

local NAN, NEGATIVE_ZERO = dtypes.NAN, dtypes.NEGATIVE_ZERO
local SIDES, RIGHT = { "left", "right" }, { side = "right" }
local WIDE = list.words("int32 uint32 int64 uint64 float32 float64")
local refuses = refusal.of("searchsorted")

-- Ascending, so a value's rung is all that the model compares. Strings are integers that no double
-- holds; a rung with several values holds equal ones.
-- stylua: ignore
local LADDER = {
  -math.huge, -1e300, -2 ^ 64, -2 ^ 63, "-9223372036854775807", "-9007199254740993", -2 ^ 53,
  -2 ^ 31 - 1, -2 ^ 31, -65520, -65504, -32768, -129, -128.5, -128, -1, -0.5, -5e-324,
  { 0, NEGATIVE_ZERO }, 5e-324, 2 ^ -149, 2 ^ -24, 0.1, 1, 2.5, 3, 127, 128, 255, 255.5, 256, 2048,
  2049, 65504, 65535, 2 ^ 24, 2 ^ 24 + 1, 2 ^ 31 - 1, 2 ^ 31, 2 ^ 32 - 1, 2 ^ 53,
  "9007199254740993", 2 ^ 53 + 2, "9223372036854775807", 2 ^ 63, "9223372036854775809",
  "18446744073709551615", 2 ^ 64, 1e39, math.huge, NAN,
}

local function holds(dtype, value)
  if type(value) ~= "string" then
    return dtypes.holds(dtype, value)
  elseif dtype == "uint64" then
    return not value:find("^%-")
  end
  return dtype == "int64" and (#value < 19 or value:find("807$") ~= nil)
end

-- The ladder's values that the dtype holds, and their rungs. Floats end with a NaN of either sign.
local function climb(dtype)
  local bytes, rungs = {}, {}
  for rung, equals in ipairs(LADDER) do
    for _, value in ipairs(type(equals) == "table" and equals or { equals, equals }) do
      if holds(dtype, value) then
        bytes[#bytes + 1], rungs[#rungs + 1] = dtypes.encode(value, dtype), rung
      end
    end
  end
  if dtypes.is_float(dtype) then
    bytes[#bytes] = ("\255"):rep(dtypes[dtype].width)
  end
  return sweep.guarded(table.concat(bytes), dtype), rungs
end

local function insertion_points(sorted, values, side, base)
  return list.map(values, function(value)
    local before = 0
    for _, element in ipairs(sorted) do
      before = before + ((element < value or (side == "right" and element == value)) and 1 or 0)
    end
    return base + before
  end)
end

local function check(context, sorted, values, expected, options)
  sweep.check(context, { sweep.result(expected, "int64") }, function(out)
    return sorted:searchsorted(values, list.merge(options, { out = out }))
  end)
end

describe("pp.searchsorted #device", function()
  for _, dtype in ipairs(dtypes.numbers) do
    it("places every dtype's values exactly among " .. dtype .. ", NaN last", function()
      local sorted, rungs = climb(dtype)
      for _, value_dtype in ipairs(dtypes.numbers) do
        local values, value_rungs = climb(value_dtype)
        for _, side in ipairs(SIDES) do
          local expected = insertion_points(rungs, value_rungs, side, 1)
          check(value_dtype .. ", " .. side, sorted, values, expected, { side = side })
        end
      end
    end)
  end

  it("finds every gap at every length", function()
    for n = 0, device.is_cpu and 34 or 9 do
      local sorted, values = list.range(1, n), list.range(0, n + 1)
      local options = { side = SIDES[n % 2 + 1], base = n % 3 % 2 }
      local expected = insertion_points(sorted, values, options.side, options.base)
      check(
        "n = " .. n,
        device.array(sorted, "int8"),
        device.array(values, "int8"),
        expected,
        options
      )
    end
  end)

  it("shares many values among threads", function()
    local sorted, values = list.range(1, 50), prng.new(1):ints(9000, -3, 54)
    local expected = insertion_points(sorted, values, "left", 1)
    for _, dtype in ipairs({ "int32", "float32" }) do
      check(dtype, device.array(sorted, "int32"), device.array(values, dtype), expected, {})
    end
  end)

  describe("of values that ascend", function()
    local function ascending(random, n, low, high)
      local values = random:ints(n, low, high)
      table.sort(values)
      return values
    end

    -- Walks either way from the last place, so the values may also fall back.
    local function check_walk(context, sorted, values, seed)
      for nth, side in ipairs(SIDES) do
        local before = 0
        local function is_before(element, value)
          return element and (element < value or side == "right" and element == value)
        end
        local expected = list.map(values, function(value)
          while before > 0 and not is_before(sorted[before], value) do
            before = before - 1
          end
          while is_before(sorted[before + 1], value) do
            before = before + 1
          end
          return value ~= value and #sorted + 1 or before + 1
        end)
        local dtype = seed and WIDE[(seed + nth) % #WIDE + 1] or "float64"
        local a = sweep.guarded(pp.array(sorted, dtype):tobytes(), dtype)
        local b = sweep.guarded(pp.array(values, dtype):tobytes(), dtype)
        check(("%s, %s, %s"):format(context, dtype, side), a, b, expected, { side = side })
      end
    end

    it("takes any ratio of the two lengths", function()
      for seed, lengths in ipairs({
        { 1, 600 },
        { 3, 2500 },
        { 40, 2500 },
        { 300, 2500 },
        { 1500, 4500 },
        { 2500, 2500 },
        { 4000, 500 },
        { 4000, 100 },
      }) do
        local random = prng.new(seed)
        local sorted = ascending(random, lengths[1], 500, 9500)
        local values = ascending(random, lengths[2], 0, 10000)
        check_walk(table.concat(lengths, " and "), sorted, values, seed)
        check_walk(table.concat(lengths, " and "), sorted, values, seed + 3)
      end
    end)

    it("starts windows over even samples, and over those with a gap", function()
      local times = list.range(100, 1500)
      for seed = 1, 4 do
        check_walk(
          "even",
          times,
          list.map(times, function(time)
            return time - 60
          end),
          seed
        )
        table.remove(times, 300 * seed)
      end
    end)

    it("notices a value that falls back, leaps ahead or is NaN", function()
      local random = prng.new(4)
      for _, length in ipairs({ 2, 20, 100, 700, 5000 }) do
        for _, stray in ipairs({ 0, 1e4, NAN }) do
          local values = ascending(random, 700, 0, 10000)
          for _ = 1, 3 do
            values[random:int(1, 700)] = stray
          end
          local context = ("%s among %d"):format(stray, length)
          check_walk(context, ascending(random, length, 0, 10000), values)
        end
      end
    end)
  end)

  it("keeps a NaN, wherever it is, from moving the other values", function()
    for _, dtype in ipairs(dtypes.floats) do
      local sorted = device.range(1, 9, dtype)
      for at = 1, 3 do
        local values, expected = { 7, 6 }, { 7, 6 }
        table.insert(values, at, NAN)
        table.insert(expected, at, 10)
        check(dtype .. ", NaN at " .. at, sorted, device.array(values, dtype), expected, {})
      end
    end
  end)

  it("puts false before true", function()
    local sorted = device.array({ false, false, true })
    expect.array("int64", { 3, 1 }, sorted:searchsorted({ true, false }))
    assert.equal(3, sorted:searchsorted(false, RIGHT))
  end)

  it("gives one position for one value, which an integer array does not round", function()
    local sorted = device.array({ 0, 2, 3, 255 }, "uint8")
    for value, position in pairs({ [2] = 2, [2.5] = 3, [-0.5] = 1, [300] = 5, [math.huge] = 5 }) do
      assert.equal(position, sorted:searchsorted(value))
    end
    assert.equal(5, sorted:searchsorted(NAN))
    assert.equal(2, sorted:searchsorted(2, { side = "right", base = 0 }))
    expect.array("int64", { 1, 3, 5 }, sorted:searchsorted({ -1, 2.5, 300 }))
    expect.array("int64", { 1, 2, 3, 3 }, pp.searchsorted({ 0.5, 2.5, 300 }, sorted))
  end)

  it("rounds a list or one value to a float array's dtype, and never an array", function()
    local tenth = device.array({ 0.1 }, "float32")
    assert.equal(2, tenth:searchsorted(0.1, RIGHT))
    expect.array("int64", { 2 }, tenth:searchsorted({ 0.1 }, RIGHT))
    expect.array("int64", { 1 }, pp.searchsorted({ 0.1 }, tenth))
    expect.array("int64", { 1 }, tenth:searchsorted(device.array({ 0.1 }), RIGHT))
  end)

  if runtime.has_int64 then
    it("is exact for lists that mix wide integers with fractions and infinities", function()
      local id = runtime.int64("9007199254740993")
      local ids = device.array({ -3, 2, 3, 2 ^ 53, id, 2 ^ 53 + 2 }, "int64")
      local mixed = { -math.huge, -2.5, 2.5, id, 1e30, NAN }
      expect.array("int64", { 1, 2, 3, 5, 7, 7 }, ids:searchsorted(mixed))
      expect.array("int64", { 2, 3, 4, 4, 4, 5 }, pp.searchsorted(mixed, ids))
      expect.array("int64", { 2, 3, 4, 4, 5, 5 }, pp.searchsorted(mixed, ids, RIGHT))
      assert.equal(6, ids:searchsorted(id, RIGHT))
      expect.list({ 2, 1 }, pp.searchsorted({ 2 ^ 53, 2 ^ 53 + 2 }, { id, 0.5 }))
      assert.equal(2, pp.searchsorted({ 2 ^ 53, 2 ^ 53 + 2 }, id))
    end)
  end

  it("refuses a list that is not in order, and names the place", function()
    local long = list.range(1, 500)
    long[321] = 0
    for _, values in ipairs({ 2, {}, { 2 }, device.array({ 2 }, "float32"), device.range(2, 2) }) do
      refuses("sorted[2] is 1 after 3", { 3, 1, 2 }, values)
      refuses("sorted[321] is 0 after 320", long, values)
      refuses({ "sorted[2] is 1 after", "nan" }, { NAN, 1 }, values)
    end
    refuses('sorted[3] is "a" after "ab"', { "", "ab", "a" }, "b")
    refuses('sorted[2] is "B" after "a"', { "a", "B" }, { "b" })
    refuses("sorted[2] is false after true", { true, false }, true)
    if runtime.has_int64 then
      local id = runtime.int64("9007199254740993")
      refuses("sorted[3] is 2.25 after 2.5", { -1e30, 2.5, 2.25, id }, device.range(2, 2))
    end
  end)

  it("refuses an array that is not in order, given a value for each 16 elements", function()
    for _, dtype in ipairs(dtypes.numbers) do
      local a = device.range(1, 48, dtype)
      a[40] = 7
      refuses("sorted[40] is 7 after 39", a, { 1, 2, 3 })
      refuses("sorted[40] is 7 after 39", a, a:slice(1, 3))
      refuses("sorted[8] is 7 after 39", a:slice(33), 1)
      expect.array("int64", { 1, 2 }, a:searchsorted({ 1, 2 }))
    end
  end)

  it("stays within bounds where an array that is not checked is not in order", function()
    local found = device.random(9999, "int8", { seed = 1 }):searchsorted(list.range(-200, 200))
    for _, position in ipairs(found:totable()) do
      assert(position >= 1 and position <= 10000)
    end
  end)

  it("gives the same positions everywhere, even for such an array", function()
    local faulty = device.full(9999, 1000, "float64")
    faulty[1], faulty[5000] = 0, 50 -- which a binary search meets, and a merge does not
    for dip = 2, 12 do -- a descent that one instruction set's first vector has, and another's lacks
      local values = device.range(2, 201, "float64")
      values[dip] = 1
      local first
      sweep.setups("dip " .. dip, function(setup)
        local found = faulty:searchsorted(values):totable()
        first = first or found
        assert.same(first, found, setup)
      end)
    end
  end)

  it("writes the positions of strings to an out", function()
    local out = device.zeros(2, "int32")
    expect.array("int32", { 2, 1 }, pp.searchsorted({ "b" }, { "c", "a" }, { out = out }))
  end)

  it("refuses values of another kind, and wrong options", function()
    local a = device.range(1, 2)
    refuses({ "booleans", "numbers" }, a, device.full(1, true))
    refuses({ "strings", "numbers" }, a, "1")
    refuses({ "numbers", "strings" }, { "a" }, a)
    refuses("values[2]", a, { 1, "2" })
    refuses({ "values", "nil" }, a)
    refuses({ "sorted", "5" }, 5, 1)
    refuses({ "side", "middle" }, a, 1, { side = "middle" })
    refuses({ "out", "single" }, a, 1, { out = device.zeros(1, "int64") })
    refuses("overlap", a, { 1, 2 }, { out = a })
  end)
end)

describe("pp.searchsorted in lists", function()
  it("gives lists", function()
    expect.list({ 1, 2, 4 }, pp.searchsorted({ 1, 2.5, 2.5, NAN }, { 0, 2.5, NAN }))
    expect.list({}, pp.searchsorted({ "a" }, {}))
    for _, value in ipairs({ 5, true, "a" }) do
      expect.list({ 1 }, pp.searchsorted({}, { value }))
      assert.equal(1, pp.searchsorted({}, value))
    end
  end)

  it("orders strings by their bytes", function()
    local sorted = { "", "\0", "B", "a", "a", "a\0", "a\0b", "ab", "z", "\195\169", "\255" }
    expect.list({ 1, 2, 3, 4, 4, 6, 7, 8, 9, 10, 11 }, pp.searchsorted(sorted, sorted))
    local options = { side = "right", base = 0 }
    expect.list({ 1, 2, 3, 5, 5, 6, 7, 8, 9, 10, 11 }, pp.searchsorted(sorted, sorted, options))
    assert.equal(7, pp.searchsorted(sorted, "a\0a"))
  end)

  it("names an item that is no string", function()
    refuses({ "sorted[2]", "string" }, { "a", 2 }, "a")
    refuses({ "values[2]", "string" }, { "a" }, { "a", 2 })
  end)
end)
