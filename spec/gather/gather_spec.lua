local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local elements = require("spec.support.elements")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local model = require("spec.gather.model")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local runtime = require("spec.support.runtime")
local sweep = require("spec.support.sweep")

local LONG = 2 * sweep.CHUNK + 37

local function random_array(random, n, dtype)
  local values = elements.random(random, n, dtype)
  return values, (sweep.guarded(table.concat(values), dtype))
end

describe("pp.gather #device", function()
  local refuses = refusal.of("gather")

  local function check(random, dtype, position_dtype, count, options)
    local rows, base, width = 100, options.base or 1, options.width or 1
    local values, a = random_array(random, rows * width, dtype)
    local has_none = options.default ~= nil and dtypes.holds(position_dtype, base - 1)
    local places = random:ints(count, has_none and base - 1 or base, rows - 1 + base)
    if has_none and count > 0 then
      places[count] = base - 1
    end
    local positions = sweep.guarded(dtypes.pack(places, position_dtype), position_dtype)
    local default = has_none and dtypes.encode(options.default, dtype)
    local expected = elements.result(model.gather(values, places, base, width, default), dtype)
    local context = ("%d %s by %s, width %d"):format(count, dtype, position_dtype, width)
    sweep.check(context, { expected }, function(out)
      return a:gather(positions, list.merge(options, { out = out }))
    end)
  end

  for _, dtype in ipairs(dtypes.all) do
    it("keeps the bits of " .. dtype .. ", in rows of any width", function()
      local random, default = prng.new(1), dtype == "bool" or 77
      for _, count in ipairs({ 0, 1, 5, 1025 }) do
        check(random, dtype, "int64", count, {})
      end
      for _, width in ipairs({ 1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 33, 65 }) do
        check(random, dtype, "int32", 9, { width = width, base = width % 2, default = default })
      end
    end)
  end

  for _, position_dtype in ipairs(dtypes.numbers) do
    it("takes positions as " .. position_dtype, function()
      local random = prng.new(2)
      check(random, "int16", position_dtype, 1100, { base = 0, default = -2 })
      check(random, "float64", position_dtype, 70, { default = 0.5 })
    end)
  end

  it("joins up chunks", function()
    check(prng.new(3), "int32", "int32", LONG, { default = 1 })
    check(prng.new(4), "uint8", "int64", 12000, { width = 3 })
  end)

  it("looks many narrow positions up in a table", function()
    local random = prng.new(5)
    for nth, dtype in ipairs({ "uint8", "int16", "float32", "uint64" }) do
      check(random, dtype, "int8", 1030 + nth, { base = nth % 2, default = 77 })
    end
    check(random, "uint8", "uint8", LONG, { width = 4 })
    local values, a = random_array(random, 256, "uint8")
    local pixels = random:ints(1100, 0, 255)
    local expected = elements.result(model.gather(values, pixels, 0, 1), "uint8")
    sweep.check("every byte", { expected }, function(out)
      return a:gather(device.array(pixels, "uint8"), { base = 0, out = out })
    end)
  end)

  it("looks many positions of 2 bytes up in a table", function()
    local random = prng.new(6)
    local samples = random:ints(device.is_cpu and 2 ^ 18 + 3 or 99, -1, 32767)
    local positions = device.array(samples, "int16")
    local wanted, places = pp.array(samples, "int32"):tobytes(), device.range(0, 40000, "int32")
    sweep.check("int16", { { dtype = "int32", bytes = wanted } }, function(out)
      return places:gather(positions, { base = 0, default = -1, out = out })
    end)
  end)

  it("names the first of many narrow positions that is at fault", function()
    local cases = { { "uint8", 0 }, { "uint8", 255 }, { "int8", -128 }, { "int8", 101 } }
    for _, case in ipairs(cases) do
      local positions = device.full(LONG, 100, case[1])
      positions[LONG], positions[20000] = case[2], case[2]
      sweep.setups("gather", function()
        refuses({ "positions[20000]", "is " .. case[2] }, device.range(1, 100), positions)
        refuses({ "positions[1]", "nothing" }, device.zeros(0), positions)
      end)
    end
  end)

  it("gathers nothing but defaults from nothing", function()
    expect.array("bool", { false }, device.zeros(0, "bool"):gather({ 0 }, { default = false }))
    refuses({ "positions[1]", "out of range" }, device.zeros(0), { 1 })
  end)

  it("names the first position at fault, in every setup", function()
    local a, positions = device.range(1, 3), device.full(LONG, 1, "int32")
    positions[LONG], positions[20000] = -7, 4
    sweep.setups("gather", function()
      refuses({ "positions[20000]", "4", "out of range", "1 to 3" }, a, positions)
    end)
  end)

  it("refuses none without a default, and hints at base", function()
    local a = device.range(1, 3)
    refuses({ "positions[2]", "none", "default", "base = 0" }, a, { 1, 0 })
    refuses({ "positions[1]", "none", "default" }, a, { -1 }, { base = 0 })
    refuses({ "positions[1]", "0 to 2" }, a, { 3 }, { base = 0 })
  end)

  it("lets no wide, wrapped or fractional position pass for a small one", function()
    local a, lenient = device.range(1, 3), { base = 0, default = 0 }
    for _, case in ipairs({
      { "4294967297", "int64" },
      { "2305843009213693953", "int64" },
      { "9223372036854775807", "int64" },
      { "-9223372036854775808", "int64" },
      { "18446744073709551615", "uint64" },
      { "4294967295", "uint32" },
      { -2, "int8" },
      { 1e300, "float64" },
      { -math.huge, "float32" },
    }) do
      local positions = device.array({ 1, case[1] }, case[2])
      refuses({ "positions[2]", "out of range" }, a, positions, lenient)
    end
    refuses({ "positions[1]", "1.5", "whole" }, a, { 1.5 })
    refuses({ "positions[1]", "whole" }, a, device.array({ dtypes.NAN }, "float16"))
    refuses({ "positions", "bool" }, a, { true })
  end)

  it("checks default as a store, and width against the length", function()
    local a = device.range(1, 4, "uint8")
    refuses({ "default", "300", "uint8" }, a, { 1 }, { default = 300 })
    refuses({ "default", "uint8" }, a, { 1 }, { default = {} })
    refuses({ "width", "3", "4" }, a, { 1 }, { width = 3 })
    refuses({ "width", "0" }, a, { 1 }, { width = 0 })
    refuses({ "positions[1]", "1 to 2" }, a, { 3 }, { width = 2 })
    refuses("2^40", device.zeros(0), { 0, 0 }, { width = 2 ^ 40, default = 0 })
    refuses("overlap", a, a, { out = a })
  end)

  it("gives an array for numbers beside an array, and a list for other items", function()
    local positions = device.array({ 2, 0 }, "int8")
    expect.array("float64", { 6, -1 }, pp.gather({ 5, 6 }, positions, { default = -1 }))
    expect.list({ 6, "none" }, pp.gather({ 5, 6 }, positions, { default = "none" }))
    expect.list({ "b", false }, pp.gather({ "a", "b" }, positions, { default = false }))
  end)
end)

describe("pp.gather of lists", function()
  it("moves items of any type, as they are", function()
    local items = { "a", false, print, {} }
    expect.list({ items[4], false, "a", "a" }, pp.gather(items, { 4, 2, 1, 1 }))
    local options = { width = 2, base = 0, default = 0 }
    expect.list({ print, items[4], 0, 0, "a", false }, pp.gather(items, { 1, -1, 0 }, options))
    expect.list({}, pp.gather({}, {}))
    if runtime.has_int64 then
      local id = runtime.int64("9007199254740993")
      expect.list({ 0.5, id }, pp.gather({ id, 0.5 }, { 2, 1 }))
    end
  end)

  it("refuses what it refuses of arrays", function()
    local refuses = refusal.of("gather")
    refuses({ "positions[1]", "out of range" }, { "a" }, { 2 })
    refuses({ "positions[1]", "none" }, { "a" }, { 0 })
    refuses({ "hole", "a[2]" }, { "a", nil, "c" }, { 1 })
    local long = list.repeated(200, "a")
    long[40] = nil
    refuses({ "hole", "a[40]" }, long, { 1 })
    long[40], long.stray = 7, "b"
    refuses("stray key", long, { 1 })
    long.stray = nil
    assert.same({ 7, "a" }, pp.gather(long, pp.array({ 40, 200 })))
    refuses({ "width", "2" }, { "a" }, { 1 }, { width = 2 })
    refuses("2^27", {}, { 0 }, { width = 2 ^ 30, default = "" })
  end)
end)

describe("pp.column #device", function()
  local function check(random, dtype, rows, width)
    local values, a = random_array(random, rows * width, dtype)
    local j, base = rows % 2 == 0 and width or random:int(1, width), width % 2
    local expected = list.build(rows, function(row)
      return values[(row - 1) * width + j]
    end)
    local context = ("%d x %d %s"):format(rows, width, dtype)
    sweep.check(context, { elements.result(expected, dtype) }, function(out)
      return a:column(j - 1 + base, width, { base = base, out = out })
    end)
  end

  for _, dtype in ipairs(dtypes.all) do
    it("keeps the bits of " .. dtype, function()
      local random = prng.new(5)
      for _, width in ipairs({ 1, 2, 3, 4, 28 }) do
        for _, rows in ipairs({ 0, 7, 64 }) do
          check(random, dtype, rows, width)
        end
      end
    end)
  end

  it("joins up chunks", function()
    check(prng.new(6), "int16", LONG, 2)
  end)

  it("refuses a column that is not there, and a ragged last row", function()
    local a, refuses = device.range(1, 6), refusal.of("column")
    refuses({ "j", "0" }, a, 0, 3)
    refuses({ "j", "3" }, a, 3, 3, { base = 0 })
    refuses({ "width", "4", "6" }, a, 1, 4)
    refuses({ "width", "nil" }, a, 1)
    refuses("overlap", a, 1, 1, { out = a })
  end)
end)

describe("pp.expand #device", function()
  local function check(random, dtype, lengths)
    local values, a = random_array(random, #lengths, dtype)
    local offsets = { 0 }
    for i, length in ipairs(lengths) do
      offsets[i + 1] = offsets[i] + length
    end
    local bounds = device.array(offsets, random:pick({ "int32", "int64", "float64" }))
    local expected = elements.result(model.expand(values, offsets), dtype)
    sweep.check(("%d %s"):format(#lengths, dtype), { expected }, function(out)
      return a:expand(bounds, { out = out })
    end)
  end

  for _, dtype in ipairs(dtypes.all) do
    it("repeats " .. dtype .. ", and gives an empty segment nothing", function()
      local random = prng.new(7)
      for _, lengths in ipairs({ {}, { 0 }, { 0, 0, 3, 0, 0, 1, 0 } }) do
        check(random, dtype, lengths)
      end
      check(random, dtype, sweep.short_lengths(dtype))
      check(random, dtype, random:ints(200, 0, 2))
    end)
  end

  it("cuts long segments among threads", function()
    check(prng.new(8), "int32", { 0, sweep.CHUNK, 0, 0, 5, LONG, 1, 0 })
    check(prng.new(9), "uint8", prng.new(9):ints(2000, 0, 40))
  end)

  it("refuses offsets that do not fit the values", function()
    local a, refuses = device.range(1, 2), refusal.of("expand")
    refuses({ "offsets", "3", "2" }, a, { 0, 1 })
    refuses({ "offsets", "start at 0" }, a, { 1, 2, 3 })
    refuses({ "offsets[3]", "decrease" }, a, { 0, 2, 1 })
    refuses("2^40", a, { 0, 1, 2 ^ 41 })
  end)
end)

describe("pp.gather from an empty list #device", function()
  it("gives bool for a boolean default", function()
    expect.array("bool", { true }, pp.gather({}, device.zeros(1), { default = true }))
  end)
end)

describe("pp.column and pp.expand of lists", function()
  it("give lists, of integers where the Lua has them", function()
    assert.equal("2 4", table.concat(pp.column({ 1, 2, 3, 4 }, 2, 2), " "))
    assert.equal("7 7 9", table.concat(pp.expand({ 7, 8, 9 }, { 0, 2, 2, 3 }), " "))
  end)

  it("refuse a result too long for a list before they allocate it", function()
    refusal.of("expand")("2^27", { 1 }, { 0, 2 ^ 39 })
  end)
end)
