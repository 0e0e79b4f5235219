local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local elements = require("spec.support.elements")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local model = require("spec.select.model")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local runtime = require("spec.support.runtime")
local sweep = require("spec.support.sweep")

local NAN, NEGATIVE_ZERO = dtypes.NAN, dtypes.NEGATIVE_ZERO
local LENGTHS = device.is_cpu and sweep.around({ 1, 8, 32, 64, 96, 300 }) or { 0, 1, 33, 301 }
local LONG = sweep.long_lengths[#sweep.long_lengths]

local function random_mask(random, n, percent)
  return list.build(n, function()
    return random:int(1, 100) <= percent
  end)
end

-- Each chunk has another density, so that full, empty, sparse and dense ones meet.
local function patchy_mask(random, n)
  local percents = { 50, 0, 1, 100 }
  return list.build(n, function(i)
    return random:int(1, 100) <= percents[math.floor((i - 1) / sweep.CHUNK) % 4 + 1]
  end)
end

local function guarded(values, dtype)
  return (sweep.guarded(dtypes.pack(values, dtype), dtype))
end

local function samples(dtype)
  local values = dtypes.samples(dtype)
  return dtypes.is_float(dtype) and { NAN, list.unpack(values) } or values
end

-- These very bytes, where frombytes would make every true a 1.
local function raw_bools(bytes)
  local owner = device.frombytes(bytes, "uint8")
  return pp.wrap(owner:pointer(), #bytes, "bool", device.options({ owner = owner }))
end

describe("pp.select #device", function()
  local refuses = refusal.of("select")

  local function check(random, dtype, mask)
    local values = elements.random(random, #mask, dtype)
    local a, flags = sweep.guarded(table.concat(values), dtype), guarded(mask, "bool")
    local expected = elements.result(model.select(values, mask), dtype)
    sweep.check(("%d %s"):format(#mask, dtype), { expected }, function(out)
      return a:select(flags, { out = out })
    end)
  end

  for _, dtype in ipairs(dtypes.all) do
    it("keeps the bits of " .. dtype .. " at every density and length", function()
      local random = prng.new(1)
      for i, n in ipairs(LENGTHS) do
        check(random, dtype, random_mask(random, n, 50))
        check(random, dtype, random_mask(random, n, ({ 0, 2, 95, 100 })[i % 4 + 1]))
      end
    end)
  end

  for _, dtype in ipairs(elements.ONE_OF_EACH_WIDTH) do
    it("joins up chunks of " .. dtype, function()
      local random = prng.new(2)
      check(random, dtype, patchy_mask(random, LONG))
      check(random, dtype, random_mask(random, sweep.CHUNK + 1, 50))
    end)
  end

  it("leaves the rest of an out that has room for all, however the mask ends", function()
    local random = prng.new(3)
    for _, dtype in ipairs(elements.ONE_OF_EACH_WIDTH) do
      for _, case in ipairs({ { 512, 0 }, { 513, 32 }, { 1024, 31 }, { 1025, 32 }, { 999, 99 } }) do
        local n, last_trues = case[1], case[2]
        local mask = list.build(n, function(i)
          return i > n - last_trues or i <= n - 512 and random:int(0, 1) == 1
        end)
        local values, before = elements.random(random, n, dtype), elements.random(random, n, dtype)
        local a, flags = sweep.guarded(table.concat(values), dtype), guarded(mask, "bool")
        local kept = model.select(values, mask)
        sweep.setups(n .. " " .. dtype, function(setup)
          local out, holds = sweep.guarded(table.concat(before), dtype)
          assert.equal(#kept, #a:select(flags, { out = out }))
          holds(table.concat(kept) .. table.concat(before, "", #kept + 1), setup)
        end)
      end
    end
  end)

  it("takes any nonzero byte of a wrapped mask for true", function()
    local mask = raw_bools(("\0\2\128\0\255"):rep(20))
    assert.equal(60, #pp.select(device.range(1, 100), mask))
    expect.array("int64", { 2, 3, 5, 7 }, pp.select(device.range(1, 100), mask):slice(1, 4))
  end)

  it("returns the filled part of a longer out", function()
    for _, room in ipairs({ 3, 4, 9 }) do
      local out = device.zeros(room, "int64")
      local kept = pp.select(device.range(1, 4), { false, true, false, true }, { out = out })
      expect.array("int64", { 2, 4 }, kept)
      assert.equal(out:pointer(), kept:pointer())
    end
  end)

  it("gives an array for numbers beside an array, and a list for other items", function()
    local mask = device.array({ true, false, true })
    expect.array("float64", { 1.5, 3 }, pp.select({ 1.5, 2, 3 }, mask))
    expect.array("bool", { false, true }, pp.select({ false, true, true }, mask))
    expect.list({ 1, "c" }, pp.select({ 1, 2, "c" }, mask))
    refuses({ "out", "list" }, { "a", "b", "c" }, mask, { out = device.zeros(2) })
  end)

  it("refuses a mask of another dtype or length, and an out that is an input", function()
    local a = device.range(1, 2)
    refuses({ "mask", "bool", "int64" }, a, a)
    refuses({ "mask[1]", "bool" }, a, { 1, 0 })
    refuses({ "mask", "2", "1" }, a, { true })
    refuses({ "mask", "2", "3" }, { "a", "b" }, device.full(3, true))
    refuses("overlap", a, { true, true }, { out = a })
  end)
end)

describe("pp.partition, and selections of rows #device", function()
  -- A row is one string here, so the model needs no width.
  local function check(random, dtype, mask, width)
    local values = elements.random(random, #mask * width, dtype)
    local rows = list.build(#mask, function(row)
      return table.concat(values, "", (row - 1) * width + 1, row * width)
    end)
    local a, flags = sweep.guarded(table.concat(values), dtype), guarded(mask, "bool")
    local parted, count = model.partition(rows, mask)
    local context = ("%d rows of %d %s"):format(#mask, width, dtype)
    sweep.check(context, { elements.result(parted, dtype) }, function(out)
      local result, trues = a:partition(flags, { width = width, out = out })
      assert.equal(count, trues)
      return result
    end)
    sweep.check(context, { elements.result(model.select(rows, mask), dtype) }, function(out)
      return a:select(flags, { width = width, out = out })
    end)
  end

  for _, dtype in ipairs(elements.ONE_OF_EACH_WIDTH) do
    it("keep the bits and the order of " .. dtype, function()
      local random = prng.new(8)
      for i, n in ipairs(LENGTHS) do
        check(random, dtype, random_mask(random, n, ({ 50, 0, 2, 95, 100 })[i % 5 + 1]), 1)
        check(random, dtype, random_mask(random, n, 50), ({ 2, 3, 8, 17 })[i % 4 + 1])
      end
    end)
  end

  it("join up chunks", function()
    local random = prng.new(9)
    check(random, "int32", patchy_mask(random, LONG), 1)
    check(random, "uint8", patchy_mask(random, sweep.CHUNK + 5), 3)
  end)

  it("take any nonzero byte of a wrapped mask for true, and leave it as it is", function()
    local mask = raw_bools("\0\2\128\0\255")
    local parted, count = pp.partition(device.range(1, 5), mask)
    expect.array("int64", { 2, 3, 5, 1, 4 }, parted)
    assert.equal(3, count)
    local bytes = pp.wrap(mask:pointer(), 5, "uint8", device.options({ owner = mask }))
    expect.array("uint8", { 0, 2, 128, 0, 255 }, bytes)
  end)

  it("give the filled part of a longer out, in elements", function()
    local options = { width = 2, out = device.zeros(5, "int64") }
    expect.array("int64", { 3, 4 }, pp.select(device.range(1, 4), { false, true }, options))
  end)

  it("hand on the items of a list", function()
    local items, mask = { "a", 1, print, false, "c", 3 }, device.array({ false, false, true })
    assert.same(
      { { "c", 3, "a", 1, print, false }, 1 },
      { pp.partition(items, mask, { width = 2 }) }
    )
    expect.list({ "c", 3 }, pp.select(items, mask, { width = 2 }))
    assert.same({ { "y", "x" }, 1 }, { pp.partition({ "x", "y" }, { false, true }) })
    assert.same({ {}, 0 }, { pp.partition({}, {}) })
  end)

  for _, name in ipairs({ "select", "partition" }) do
    it("refuse, in " .. name .. ", rows that do not match the mask", function()
      local refuses, a = refusal.of(name), device.range(1, 6)
      refuses({ "mask", "3 rows", "6" }, a, device.full(6, true), { width = 2 })
      refuses({ "mask", "1 rows", "2" }, { "a", "b" }, { true, true }, { width = 2 })
      refuses({ "6", "multiple", "4" }, a, { true }, { width = 4 })
      refuses({ "width", "0" }, a, { true }, { width = 0 })
      refuses({ "out", "3", "2" }, a:slice(1, 3), { true }, { width = 3, out = a:slice(5, 6) })
    end)
  end
end)

describe("pp.nonzero #device", function()
  local function check(dtype, values, base, position_dtype)
    local a, expected = guarded(values, dtype), model.nonzero(values, base)
    local context = ("%d %s"):format(#values, dtype)
    sweep.check(context, { sweep.result(expected, "int64") }, function(out)
      return a:nonzero({ base = base, out = out })
    end)
    sweep.setups(context, function(setup)
      local out, holds = sweep.guarded(("\7"):rep(4 * #expected), position_dtype)
      a:nonzero({ base = base, out = out })
      holds(dtypes.pack(expected, position_dtype), setup)
    end)
  end

  for _, dtype in ipairs(dtypes.all) do
    it("finds all of " .. dtype .. " but the zeros", function()
      local random, pool = prng.new(3), samples(dtype)
      for _ = 1, #pool do
        pool[#pool + 1] = dtype ~= "bool" and 0
      end
      for _, n in ipairs(LENGTHS) do
        check(dtype, random:picks(n, pool), n % 2, n % 3 == 0 and "int32" or "uint32")
      end
    end)
  end

  it("joins up chunks", function()
    check("bool", patchy_mask(prng.new(4), LONG), 1, "int32")
  end)

  it("sees a value that is set only in its top bit", function()
    local a = device.array({ 0, "-9223372036854775808", 0 }, "int64")
    expect.array("int64", { 2 }, a:nonzero({ out = device.zeros(5, "int64") }))
  end)
end)

describe("pp.run_lengths #device", function()
  local function check(dtype, values)
    local a, firsts, lengths = guarded(values, dtype), model.run_lengths(values)
    local expected = { sweep.result(firsts, dtype), sweep.result(lengths, "int64") }
    sweep.check(("%d %s"):format(#values, dtype), expected, function(out)
      return a:run_lengths({ out = out })
    end)
  end

  local function runs(random, pool, starts)
    local value = random:pick(pool)
    return list.map(starts, function(is_start)
      if is_start then
        value = random:pick(pool)
      end
      return value
    end)
  end

  for _, dtype in ipairs(dtypes.all) do
    it("finds the runs of " .. dtype, function()
      local random = prng.new(5)
      for i, n in ipairs(LENGTHS) do
        check(dtype, runs(random, samples(dtype), random_mask(random, n, i % 3 == 0 and 3 or 70)))
      end
    end)
  end

  it("follows runs across chunks", function()
    local random = prng.new(6)
    check("int32", runs(random, samples("int32"), patchy_mask(random, LONG)))
    check("float64", list.repeated(2 * sweep.CHUNK, NAN))
  end)

  for _, dtype in ipairs(dtypes.floats) do
    it("holds all NaNs of " .. dtype .. " equal, and both zeros, and reports the first", function()
      local negative_nan, quiet_nan = ("\255"):rep(dtypes[dtype].width), dtypes.encode(NAN, dtype)
      local zeros = dtypes.pack({ NEGATIVE_ZERO, 0, NEGATIVE_ZERO }, dtype)
      local infinity, minus_zero = dtypes.encode(math.huge, dtype), zeros:sub(1, #quiet_nan)
      local a = device.frombytes((negative_nan .. quiet_nan .. infinity .. zeros):rep(20), dtype)
      sweep.setups(dtype, function(setup)
        local values, lengths = a:run_lengths()
        expect.bytes(dtype, (negative_nan .. infinity .. minus_zero):rep(20), values, setup)
        expect.bytes("int64", dtypes.pack({ 2, 1, 3 }, "int64"):rep(20), lengths, setup)
      end)
    end)
  end

  it("holds every true equal", function()
    sweep.setups("bool", function(setup)
      local _, lengths = raw_bools(("\1\2\255\0"):rep(25)):run_lengths()
      expect.bytes("int64", dtypes.pack({ 3, 1 }, "int64"):rep(25), lengths, setup)
    end)
  end)

  it("keeps ids above 2^53 apart", function()
    local ids = { "9007199254740992", "9007199254740993", "9007199254740993" }
    local values, lengths = device.array(ids, "int64"):run_lengths()
    expect.list({ ids[1], ids[2] }, values:tostrings())
    expect.array("int64", { 1, 2 }, lengths)
  end)

  it("returns the filled parts of longer outs", function()
    local out = { device.zeros(4, "int8"), device.zeros(3, "int64") }
    local values, lengths = pp.run_lengths({ 7, 7, 9 }, { out = out })
    expect.array("int8", { 7, 9 }, values)
    expect.array("int64", { 2, 1 }, lengths)
  end)
end)

describe("selections of lists", function()
  it("select items of any type, as they are", function()
    local items = { "a", false, print, {}, 2.5, NEGATIVE_ZERO, "dropped" }
    local mask = { true, true, true, true, true, true, false }
    expect.list(list.sub(items, 1, 6), pp.select(items, mask))
    expect.list({}, pp.select({}, {}))
    local random = prng.new(7)
    local long, long_mask = random:picks(200, items), random_mask(random, 200, 50)
    expect.list(model.select(long, long_mask), pp.select(long, long_mask))
  end)

  it("give positions and runs as lists", function()
    expect.list({ 1, 3 }, pp.nonzero({ 0, NAN, NEGATIVE_ZERO, 2 }, { base = 0 }))
    assert.same({ { 5, 6 }, { 2, 1 } }, { pp.run_lengths({ 5, 5, 6 }) })
    assert.same({ { "a", "a\0", "" }, { 2, 1, 1 } }, { pp.run_lengths({ "a", "a", "a\0", "" }) })
    assert.same({ {}, {} }, { pp.run_lengths({}) })
  end)

  it("take no out for strings, even if they spell numbers", function()
    refusal.of("run_lengths")({ "out", "list" }, { "1", "01" }, { out = pp.zeros(2, "int64") })
  end)

  it("name a hole and an item of another kind", function()
    refusal.of("select")({ "hole", "a[2]" }, { "a", nil, "c" }, { true, true, true })
    refusal.of("run_lengths")({ "a[2]", "string" }, { "a", 1 })
    refusal.of("nonzero")("a[1]", { "a" })
  end)

  if runtime.has_integers then
    it("keep integers integers", function()
      assert.equal("integer", math.type(pp.select({ 1, 2.5 }, { true, true })[1]))
      assert.equal("integer", math.type(pp.run_lengths({ 4, 4 })[1]))
    end)
  end
end)
