local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local model = require("spec.scatter.model")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local sweep = require("spec.support.sweep")

local NAN, NEGATIVE_ZERO = dtypes.NAN, dtypes.NEGATIVE_ZERO
local refuses = refusal.of("scatter")

-- A GPU adds floats in an order of its own, so there they are whole and small.
local function pool_for(dtype, op)
  if op ~= "sum" then
    return dtypes.samples(dtype)
  elseif dtypes.is_float(dtype) then
    return device.is_cpu and { 0.125, -3, 1000, 2 ^ -10, 2 ^ -24 } or { -2, 1, 3 }
  end
  local is_signed = dtypes[dtype].min < 0
  if dtypes[dtype].width == 1 then
    return { 0, 1, 7, is_signed and -8 or 15 }
  end
  return { 0, 1, 2 ^ math.min(8 * dtypes[dtype].width - 6, 32), is_signed and -300 or 300 }
end

local function check(random, dtype, op, case)
  local pool, base, position_dtype = pool_for(dtype, op), case.base or 1, case.positions or "int64"
  local before = random:picks(case.rows, pool)
  local places = random:ints(case.count, case.none and base - 1 or base, case.rows - 1 + base)
  local values = random:picks(case.count, case.one and { pool[1 + case.rows % #pool] } or pool)
  local expected = dtypes.pack(model.scatter(before, dtype, places, values, op, base), dtype)
  local positions = sweep.guarded(dtypes.pack(places, position_dtype), position_dtype)
  local source = values[1]
  if not case.one then
    source = sweep.guarded(dtypes.pack(values, dtype), dtype)
  end
  local options = { op = op, base = base, skip_none = case.none }
  sweep.setups(("%s of %d into %d %s"):format(op, case.count, case.rows, dtype), function(setup)
    local target, holds = sweep.guarded(dtypes.pack(before, dtype), dtype)
    assert(rawequal(target, target:scatter(positions, source, options)))
    holds(expected, setup)
  end)
end

describe("pp.scatter #device", function()
  for _, dtype in ipairs(dtypes.all) do
    for _, op in ipairs({ "set", "min", "max", dtype ~= "bool" and "sum" or nil }) do
      it(("applies %s to %s in order"):format(op, dtype), function()
        local random = prng.new(1)
        check(random, dtype, op, { rows = 1, count = 0 })
        check(random, dtype, op, { rows = 33, count = 70, base = 0, none = true })
        check(random, dtype, op, { rows = 41, count = 30, one = true, none = true })
        check(random, dtype, op, { rows = 300, count = 1030, positions = "int32" })
        check(random, dtype, op, { rows = 900, count = 90, none = true })
      end)
    end
  end

  for _, position_dtype in ipairs(dtypes.numbers) do
    it("takes positions as " .. position_dtype, function()
      local case = { rows = 100, count = 150, none = true, positions = position_dtype }
      check(prng.new(2), "int16", "set", case)
    end)
  end

  it("lets the last one win among very many", function()
    local n = 2 * sweep.CHUNK + 5
    check(prng.new(3), "int32", "set", { rows = 7, count = n })
    sweep.setups("one position", function(setup)
      local target = device.zeros(2, "int64"):scatter(device.full(n, 2), device.range(1, n))
      expect.array("int64", { 0, n }, target, setup)
    end)
  end)

  for _, dtype in ipairs(dtypes.floats) do
    it("keeps NaN in a min or max of " .. dtype .. ", and takes -0 as below 0", function()
      local positions, values = { 1, 2, 2, 3, 4 }, { 1, NAN, 1, 0, NEGATIVE_ZERO }
      for op, zero in pairs({ min = NEGATIVE_ZERO, max = 0 }) do
        local target = device.array({ NAN, 5, NEGATIVE_ZERO, 0 }, dtype)
        target:scatter(positions, values, { op = op })
        expect.array(dtype, { NAN, NAN, zero, zero }, target, op)
      end
    end)
  end

  it("adds subnormal floats", function()
    local target = device.array({ 2 ^ -149, 2 ^ -149 }, "float32")
    target:scatter({ 1, 1, 2 }, { 2 ^ -149, 2 ^ -148, 0 }, { op = "sum" })
    expect.array("float32", { 2 ^ -147, 2 ^ -149 }, target)
  end)

  it("is exact beyond 2^53, and wraps at 2^64", function()
    local target = device.array({ "9007199254740992", "18446744073709551615" }, "uint64")
    target:scatter({ 1, 2, 2 }, 1, { op = "sum" })
    expect.list({ "9007199254740993", "1" }, target:tostrings())
    target:scatter({ 1, 2 }, { "9007199254740992", "9223372036854775809" }, { op = "max" })
    expect.list({ "9007199254740993", "9223372036854775809" }, target:tostrings())
  end)

  it("stores values of another dtype", function()
    expect.array("uint8", { 0, 255 }, device.zeros(2, "uint8"):scatter({ 2 }, device.full(1, 255)))
    local rounded = device.zeros(1, "float16"):scatter({ 1 }, device.full(1, 2049, "int32"))
    expect.array("float16", { 2048 }, rounded)
    expect.array("bool", { false }, device.full(1, true):scatter({ 1 }, false))
    expect.array("int8", {}, device.zeros(0, "int8"):scatter({ 0 }, 1, { skip_none = true }))
  end)

  it("changes nothing when the very last position or value is at fault", function()
    local n = sweep.CHUNK + 9
    local target, ones = device.zeros(3, "uint8"), device.full(n, 1, "int32")
    local last_is_wrong = ones:copy()
    last_is_wrong[n] = 300
    sweep.setups("scatter", function()
      refuses({ "positions[" .. n .. "]", "300", "out of range" }, target, last_is_wrong, 1)
      refuses({ "values[" .. n .. "]", "300", "uint8" }, target, ones, last_is_wrong)
    end)
  end)

  it("refuses wrong calls, and changes nothing", function()
    local target = device.range(1, 3, "uint8")
    refuses({ "positions[2]", "none", "skip_none" }, target, { 1, 0 }, 9)
    refuses({ "positions[2]", "-1" }, target, { 1, -1 }, 9, { skip_none = true })
    refuses({ "positions[2]", "whole" }, target, { 1, 1.5 }, 9)
    refuses({ "values[2]", "1.5" }, target, { 1, 2 }, { 9, 1.5 })
    refuses({ "values", "-1", "uint8" }, target, { 1 }, -1, { op = "sum" })
    refuses({ "values", "true" }, target, { 1 }, true)
    refuses({ "values", "nil" }, target, { 1 })
    refuses({ "values", "2", "1" }, target, { 1, 2 }, device.full(1, 9))
    refuses({ "op", "product" }, target, { 1 }, 9, { op = "product" })
    refuses("skip_none", target, { 1 }, 9, { skip_none = 1 })
    refuses({ "target", "array" }, { 1, 2 }, { 1 }, 9)
    refuses({ "bool", "sum" }, device.full(1, false), { 1 }, true, { op = "sum" })
    refuses("overlap", target, target, 1)
    refuses("overlap", target, { 1 }, target:slice(3))
  end)
end)

describe("pp.scatter", function()
  it("refuses a read-only target", function()
    local path = os.tmpname()
    assert(pp.save(path, pp.zeros(1)))
    local mapped = assert(pp.load(path, { mmap = true }))
    os.remove(path)
    refuses({ "target", "read-only" }, mapped, { 1 }, 9)
  end)
end)

describe("a scatter into a target too large for the cache", function()
  it("applies its values in order", function()
    local random, rows, stride = prng.new(4), 41, 20000 -- over 2 MiB for each of three threads
    local places, values = random:ints(200, 0, rows), random:ints(200, -99, 99)
    local positions = pp.array(places, "int64") * stride
    for _, op in ipairs({ "set", "sum" }) do
      local expected = model.scatter(list.repeated(rows, 0), "int64", places, values, op, 1)
      sweep.setups(op, function(setup)
        local target = pp.zeros(rows * stride, "int64")
        target:scatter(positions, values, { op = op, skip_none = true })
        expect.array("int64", expected, target:column(stride, stride), setup)
        target:free()
      end)
    end
  end)
end)

describe("a scatter that threads share", function()
  -- Two threads pick out their halves, more are dealt to, and a small target may be copied.
  local function check_on_threads(dtype, op, before, places, values)
    local expected = dtypes.pack(model.scatter(before, dtype, places, values, op, 1), dtype)
    local positions, source = pp.array(places, "int32"), pp.array(values, dtype)
    for _, threads in ipairs({ 1, 2, 3, 9 }) do
      sweep.with_threads(threads, function()
        local target, holds = sweep.guarded(dtypes.pack(before, dtype), dtype)
        target:scatter(positions, source, { op = op, skip_none = true })
        holds(expected, ("%s into %d %s, %d threads"):format(op, #before, dtype, threads))
      end)
    end
  end

  for _, dtype in ipairs({ "int8", "float16", "int32", "float32", "int64", "float64" }) do
    it("applies each op to " .. dtype .. " as one thread would", function()
      local random, count = prng.new(5), 4 * 1024 + 13
      for _, op in ipairs({ "set", "min", "max", dtype ~= "int8" and "sum" or nil }) do
        local pool = op == "sum" and dtype == "int32" and { 1, -300 } or pool_for(dtype, op)
        for _, rows in ipairs({ 90, 3000 }) do
          local before, values = random:picks(rows, pool), random:picks(count, pool)
          check_on_threads(
            dtype,
            op,
            before,
            random:ints(count, op == "max" and 0 or 1, rows),
            values
          )
        end
      end
    end)
  end

  it("adds floats in order over several rounds, where most go to one place", function()
    local random, count, rows = prng.new(6), 200001, 5000
    local places = list.build(count, function(i)
      return i % 3 == 0 and random:int(1, rows) or 77
    end)
    local values = random:picks(count, { 0.1, -1e9, 1e9, 1 / 3 })
    check_on_threads("float64", "sum", list.repeated(rows, 0), places, values)
  end)

  it("adds float32 values on both sides of skipped positions", function()
    local random, count, rows = prng.new(7), 5003, 40
    local places = list.build(count, function(i)
      return i % 701 == 0 and 0 or random:int(1, rows)
    end)
    local values = random:picks(count, { 0.25, -2 ^ 24, 2 ^ 24, 3 })
    check_on_threads("float32", "sum", list.repeated(rows, 1), places, values)
  end)

  it("minds only the total, where a thread's share of it wraps", function()
    local half = 3000
    local values = list.build(2 * half + 1, function(i)
      return i <= half and 100 or -100
    end)
    check_on_threads("int8", "sum", { 5, 7 }, list.repeated(#values, 2), values)
    sweep.setups("too much", function(setup)
      local target = pp.array({ 5, 7 }, "int16")
      refuses({ "total", "target[2]" }, target, pp.full(2 * half, 2), 6, { op = "sum" })
      expect.array("int16", { 5, 7 }, target, setup)
    end)
  end)
end)
