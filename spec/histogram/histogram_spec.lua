local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local model = require("spec.histogram.model")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local sweep = require("spec.support.sweep")

local NAN = dtypes.NAN

local function check(dtype, values, bins, low, high, options)
  local a = sweep.guarded(dtypes.pack(values, dtype), dtype)
  local counts, edges = model.histogram(values, bins, low, high)
  local expected = { sweep.result(counts, "int64"), sweep.result(edges, "float64") }
  sweep.check(("%d %s in %d bins"):format(#values, dtype, bins), expected, function(out)
    return a:histogram(bins, list.merge(options or {}, { out = out }))
  end)
end

describe("pp.histogram #device", function()
  for _, dtype in ipairs(dtypes.numbers) do
    it("bins " .. dtype .. " over its own range, or a given one", function()
      local random = prng.new(1)
      for _, n in ipairs({ 2, 15, 16, 17, 1025 }) do
        local values = random:ints(n, 4, 99)
        values[n], values[random:int(1, n - 1)] = 100, 3
        check(dtype, values, random:int(1, 30), 3, 100)
      end
      local edge_cases = random:picks(200, dtypes.samples(dtype))
      check(dtype, edge_cases, 7, -100, 127, { min = -100, max = 127 })
    end)
  end

  it("puts values on and beside every edge in the bin that the edges say", function()
    for _, case in ipairs({
      { 10, 0, 1 },
      { 49, -0.3, 0.7 },
      { 7, 1e15, 1e15 + 3 },
      { 9, 0.1, 1e-1 + 1e-9 },
    }) do
      local bins, low, high = list.unpack(case)
      local values = {}
      for _, edge in ipairs(select(2, model.histogram({}, bins, low, high))) do
        for _, factor in ipairs({ 1 - 2 ^ -53, 1, 1 + 2 ^ -52 }) do
          values[#values + 1] = edge * factor
        end
      end
      check("float64", values, bins, low, high, { min = low, max = high })
    end
  end)

  for _, dtype in ipairs(dtypes.floats) do
    it("leaves NaN and the infinities of " .. dtype .. " out of counts and range", function()
      local values = prng.new(2):picks(50, { NAN, math.huge, -math.huge, -1.5, 2, 8 })
      check(dtype, values, 4, -1.5, 8)
      check(dtype, { NAN, math.huge }, 2, 0, 1)
    end)
  end

  it("adds up the parts of a long array, in few bins or many", function()
    local values = prng.new(3):ints(2 * sweep.CHUNK + 5, 1, 999)
    values[1], values[#values] = 1000, 0
    check("int16", values, 13, 0, 1000)
    local counts = device.range(0, 19999, "int32"):histogram(20000, { min = 0, max = 20000 })
    expect.array("int64", list.repeated(20000, 1), counts)
  end)

  -- Stretches of elements that are even, skewed, of a few kinds, and constant.
  local function stretches(random, n, pool)
    local values = {}
    while #values < n do
      local common, percent = random:picks(random:int(1, 5), pool), random:pick({ 0, 45, 90, 100 })
      for at = #values + 1, math.min(n, #values + random:int(1, 20000)) do
        values[at] = random:pick(random:int(1, 100) <= percent and common or pool)
      end
    end
    return values
  end

  for _, case in ipairs({
    { "uint8", 0, 255, 140001 },
    { "int8", -128, 127, 9001 },
    { "uint8", 3, 200, 1024 },
    { "int16", -32768, 32767, 2 ^ 18 + 77 },
    { "float16", -2048, 2048, 2 ^ 18 },
  }) do
    local dtype, low, high, n = list.unpack(case)
    it(("counts the bit patterns of %d %s, however skewed"):format(n, dtype), function()
      local random = prng.new(n)
      local pool =
        { low, high, dtype == "float16" and NAN or low, list.unpack(random:ints(500, low, high)) }
      local values = stretches(random, device.is_cpu and n or 2000, pool)
      values[1], values[#values] = high, low
      local a = sweep.guarded(pp.array(values, dtype):tobytes(), dtype)
      for _, range in ipairs({ {}, { min = 10.5, max = 99 } }) do
        local counts = model.histogram(values, 11, range.min or low, range.max or high)
        sweep.setups(dtype, function(setup)
          expect.array("int64", counts, (a:histogram(11, range)), setup)
        end)
      end
    end)
  end

  it("widens a range of one point, and takes 0 to 1 for nothing", function()
    check("int8", { 5, 5 }, 3, 4.5, 5.5)
    check("int8", { 1, 2 }, 1, 1.5, 2.5, { min = 2, max = 2 })
    check("int8", {}, 2, 0, 1)
  end)

  it("takes the other end from the array where only one is given", function()
    check("int8", { 1, 5, 9 }, 2, 4, 9, { min = 4 })
    check("int8", { 1, 5, 9 }, 2, 1, 6, { max = 6 })
    check("int8", {}, 2, 4, 5, { min = 4 })
    check("int8", {}, 2, 5, 6, { max = 6 })
  end)

  it("works in float64 whatever the dtype", function()
    local counts, edges = device.array({ 0.1 }, "float32"):histogram(1, { min = 0, max = 0.1 })
    expect.array("int64", { 1 }, counts)
    expect.array("float64", { 0, 0.1 }, edges)
    local huge = device.array({ 0, "18446744073709551615" }, "uint64")
    expect.array("float64", { 0, 2 ^ 63, 2 ^ 64 }, (select(2, huge:histogram(2))))
  end)

  for _, dtype in ipairs({ "float16", "float32" }) do
    it("counts a " .. dtype .. " that was given an end's value in that end's bin", function()
      for low = -9, 9 do
        for high = low + 1, 9 do
          local range = { min = low / 10, max = high / 10 }
          local values = list.build(50, function(i)
            return i <= 20 and range.min or range.max
          end)
          local counts, edges = device.array(values, dtype):histogram(3, range)
          expect.array("int64", { 20, 0, 30 }, counts)
          assert.same({ range.min, range.max }, { edges[1], edges[4] })
        end
      end
    end)

    it("places a " .. dtype .. " at an end however near the ends are", function()
      local one, eighty = device.array({ 1 }, dtype), device.array({ 0.8, 0.8 }, dtype)
      local function counts(a, range)
        return a:histogram(3, range):totable()
      end
      assert.same({ 1, 0, 0 }, counts(one, { min = 1 + 1e-9, max = 1 + 3e-9 }))
      assert.same({ 0, 0, 1 }, counts(one, { min = 1 - 1e-9, max = 1 }))
      -- Where rounding has put every element beyond the one end, the range is as for equal ends.
      local beyond = eighty[1] > 0.8 and "max" or "min"
      assert.same({ 0, 2, 0 }, counts(eighty, { [beyond] = 0.8 }))
      assert.same({ 0, 2, 0 }, counts(eighty, { min = 0.8, max = 0.8 }))
      local infinite = device.array({ math.huge }, dtype)
      assert.same({ 0, 0, 0 }, counts(infinite, { min = 0, max = 1e300 }))
    end)
  end

  it("refuses bins and ranges that make no histogram, and leaves out unchanged", function()
    local a, refuses = device.range(1, 3), refusal.of("histogram")
    local out = device.full(4, 9, "int64")
    refuses({ "bins", "0" }, a, 0)
    refuses({ "bins", "2.5" }, a, 2.5)
    refuses("bins", a, { 1, 2 })
    refuses({ "min", "finite" }, a, 4, { min = NAN })
    refuses({ "max", "finite" }, a, 4, { max = math.huge })
    refuses({ "min", "max", "2", "1" }, a, 4, { min = 2, max = 1, out = out })
    refuses({ "min", "highest", "3" }, a, 4, { min = 5 })
    refuses("too wide", a, 4, { min = -1e308, max = 1e308, out = out })
    refuses("too many bins", a, 4, { min = 1, max = 1 + 2 ^ -51, out = out })
    refuses("too many bins", device.full(1, 2 ^ 60), 1)
    refuses("bool", device.full(1, true), 1)
    refuses("overlap", a, 3, { out = a })
  end)
end)

describe("pp.histogram of a list", function()
  it("gives lists", function()
    assert.same({ { 1, 2 }, { 1, 2.5, 4 } }, { pp.histogram({ 1, 2.5, 4 }, 2) })
  end)

  it("refuses more edges than a list holds before it allocates them", function()
    refusal.of("histogram")("2^27", { 1 }, 2 ^ 39)
    refusal.of("histogram")("2^27", { 1 }, 1e18)
  end)
end)
