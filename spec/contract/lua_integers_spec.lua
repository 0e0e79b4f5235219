-- Lists of this Lua's own 64-bit integers. On Lua 5.3 and later, its arithmetic is the model.
local device = require("spec.support.device")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local runtime = require("spec.support.runtime")

if runtime.has_int64 then
  describe("a value beyond 2^53 that joins a list", function()
    local id, huge = runtime.int64("9007199254740993"), runtime.uint64("18446744073709551000")

    it("makes the list's whole numbers integers", function()
      local long = { 5, 1, list.unpack(list.repeated(50, 0)) }
      for _, ones in ipairs({ { 5, 1 }, { 5.0, 1.0 }, long }) do
        assert.is_true(pp.scan(ones, { init = id })[2] == id + 6)
        assert.is_true(pp.scan(ones, { init = id, op = "max" })[2] == id)
        assert.is_true(pp.min(ones, { offsets = { 0, 0, #ones }, empty = id })[1] == id)
        assert.is_true(pp.gather(ones, pp.array({ 0 }), { default = id })[1] == id)
      end
      assert.is_true(pp.max({}, { empty = id }) == id)
      assert.is_true(pp.scan({ 5, id - id }, { init = huge })[2] == huge + 5)
    end)

    it("is refused beside a fraction, unless float64 holds it", function()
      refusal.of("scan")({ "init", "9007199254740993" }, { 0.5 }, { init = id })
      assert.equal(0.5, pp.scan({ 0.5 }, { op = "min", init = id + 1 })[1])
    end)
  end)
end

if runtime.has_int64 then
  for _, dtype in ipairs({ "float32", "float64" }) do
    describe("a list with integers beyond 2^53, into " .. dtype, function()
      local stamp = runtime.int64("1700000000000000001")
      local function into(n, options)
        return list.merge(options or {}, { out = pp.zeros(n, dtype) })
      end
      local function near(expected, result)
        assert.near(1, result[#result] / expected, 1e-6)
      end

      it("is added exactly", function()
        expect.array(dtype, { 1 }, pp.transform({ stamp }, "-", stamp - 1, into(1)))
        expect.array(dtype, { 1 }, pp.sum({ stamp, 1 - stamp }, into(1, { width = 2 })))
        expect.array(dtype, { 1 }, pp.scan({ stamp }, into(1, { init = 1 - stamp })))
      end)

      it("never wraps, and takes a fraction", function()
        near(1.02e19, pp.sum(list.repeated(6, stamp), into(1, { width = 6 })))
        near(1.02e19, pp.scan(list.repeated(6, stamp), into(6)))
        near(1.02e19, pp.transform({ stamp }, "+", stamp * 5, into(1)))
        near(2.89e36, pp.scan({ stamp, stamp }, into(2, { op = "product" })))
        near(1.7e20, pp.transform({ stamp }, "*", 100, into(1)))
        near(1.7e9, pp.transform({ stamp }, "*", 1e-9, into(1)))
        near(1.7e18, pp.transform({ 0.5 }, "+", stamp, into(1)))
      end)

      it("has no maximum that would be rounded", function()
        expect.mentions("rounded", select(2, pcall(pp.max, { stamp }, into(1, { width = 1 }))))
      end)
    end)
  end
end

if runtime.has_ffi then
  describe("a list with boxed integers that is sorted in place", function()
    it("keeps its own boxes", function()
      for _, n in ipairs({ 3, 50 }) do
        local items = list.build(n, function(i)
          return i % 2 == 0 and i or runtime.uint64(tostring(i))
        end)
        local sorted = { list.unpack(items) }
        assert.is_true(rawequal(sorted, pp.sort(sorted, { descending = true, out = sorted })))
        for i = 1, n do
          assert.is_true(rawequal(items[n + 1 - i], sorted[i]))
        end
      end
    end)
  end)
end

if not runtime.has_integers then
  return
end

local function shown(values)
  return table.concat(values, " ")
end

describe("arithmetic on lists of Lua integers", function()
  -- stylua: ignore
  local OPERATORS = {
    ["+"] = function(x, y) return x + y end,
    ["-"] = function(x, y) return x - y end,
    ["*"] = function(x, y) return x * y end,
  }

  local function integers(random, bits)
    return list.build(20, function()
      return random:int(-999999, 999999) * math.tointeger(2 ^ (bits - 20)) + random:int(0, 9)
    end)
  end

  it("is Lua's own", function()
    assert.equal("1700000000000001000", shown(pp.transform({ 1700000000000001 }, "*", 1000)))
    local random = prng.new(53)
    for _, bits in ipairs({ 20, 40, 52, 62 }) do
      local xs, ys = integers(random, bits), integers(random, 52)
      for op, apply in pairs(OPERATORS) do
        local pairwise, with_first, running = {}, {}, { [0] = ys[1] }
        for i, x in ipairs(xs) do
          pairwise[i], with_first[i] = apply(x, ys[i]), apply(ys[1], x)
          running[i] = apply(running[i - 1], x)
        end
        assert.equal("integer", math.type(pairwise[1]))
        assert.equal(shown(pairwise), shown(pp.transform(xs, op, ys)))
        assert.equal(shown(with_first), shown(pp.transform(ys[1], op, xs)))
        local fold = ({ ["+"] = "sum", ["*"] = "product" })[op]
        if fold then
          local all = { ys[1], list.unpack(xs) }
          assert.equal(shown(running), shown(pp.scan(xs, { op = fold, init = ys[1] })))
          assert.equal(tostring(running[#xs]), tostring(pp.reduce(all, fold)))
          assert.equal(tostring(running[#xs]), shown(pp.reduce(all, fold, { width = #all })))
        end
      end
    end
    assert.equal("0", tostring(pp.sum({})))
    expect.array("int64", { 3 }, pp.sum({ 1, 2 }, { offsets = pp.array({ 0, 2 }) }))
  end)

  it("is float64's with a float operand, init, dtype or out, and gives floats", function()
    local top = 9007199254740992
    assert.equal("1.0 2.0", shown(pp.transform({ 1, 2 }, "*", 1.0)))
    assert.equal("2.0 4.0", shown(pp.scan({ 1, 2 }, { init = 1.0 })))
    assert.equal("2.0", tostring(pp.sum({ 1, 0.5, 0.5 })))
    assert.equal(shown({ 2 ^ 53, 2 ^ 53 }), shown(pp.scan({ top, 1 }, { dtype = "float64" })))
    for _, dtype in ipairs({ "float32", "float64" }) do
      local out = pp.zeros(1, dtype)
      expect.array(dtype, { 2 ^ 106 }, pp.transform({ top }, "*", top, { out = out }))
      expect.array(dtype, { 2 ^ 106 }, pp.reduce({ top, top }, "product", { width = 2, out = out }))
    end
    assert.equal("float64", pp.array({ 1, 2 }).dtype)
  end)

  it("is float64's for integers beyond 2^53 too, but for a sum that int64 holds", function()
    local stamp = 1700000000000000001
    assert.equal(tostring(stamp * 10.0), shown(pp.transform({ stamp }, "*", 10.0)))
    assert.equal(tostring(stamp * 1e-9), shown(pp.transform({ stamp }, "*", 1e-9)))
    assert.equal(tostring(stamp + 8e18), shown(pp.transform({ stamp }, "+", 8e18)))
    assert.equal(stamp + 8e18, pp.sum({ stamp, 8e18 }))
    assert.equal(stamp + 8e18, pp.scan({ stamp }, { init = 8e18 })[1])
    assert.equal("1", shown(pp.transform({ stamp }, "-", 1.7e18)))
  end)

  it("passes no rounded quotient or edge off as an integer", function()
    assert.equal("float", math.type(pp.transform({ 1700000000000000001 }, "/", 1000)[1]))
    assert.equal("float", math.type(select(2, pp.histogram({ 0, 1700000000000000001 }, 1))[2]))
  end)

  it("leaves infinity as the identity of min and max", function()
    assert.equal("inf 3", shown(pp.scan({ 3, 1 }, { op = "min", exclusive = true })))
    assert.equal("-inf 3", shown(pp.max({ 3 }, { offsets = { 0, 0, 1 }, empty = -math.huge })))
  end)
end)

describe("a list of Lua integers and floats", function()
  it("is sorted into its own items", function()
    for sorted, items in pairs({
      ["1.5 2 3"] = { 3, 1.5, 2 },
      ["-0.0 0 1.5 2.0 2 3"] = { 3, 2.0, -0.0, 1.5, 2, 0 },
      ["2.0 9007199254740993"] = { 9007199254740993, 2.0 },
    }) do
      assert.equal(sorted, shown(pp.sort(items)))
      pp.sort(items, { out = items })
      assert.equal(sorted, shown(items))
    end
    assert.equal(
      "2.0 1 4 3.0",
      shown(pp.sort({ 1, 2.0, 3.0, 4 }, { width = 2, descending = true }))
    )
  end)

  it("gives its integers back as integers, if it has no whole float", function()
    local mixed = { 3, 1.5, 3 }
    assert.equal("3 3", shown((pp.topk(mixed, 2))))
    assert.equal("1.5 3", shown((pp.unique(mixed))))
    assert.equal("1.5 3 3", shown(pp.block.rotate(mixed, 1)))
    assert.equal("1 1.5 3", shown(pp.merge({ 1, 3 }, { 1.5 })))
    assert.equal("2 1.5 2", shown(pp.transform(mixed, "min", 2)))
    assert.equal("3 0.5 0.5", shown(pp.where({ true, false, false }, mixed, 0.5)))
    assert.equal("3", tostring(pp.max(mixed)))
    assert.equal("3.0", tostring(pp.max({ 3.0, 1 })))
  end)
end)

describe("a negative Lua integer beside uint64 #device", function()
  local HASH, LOWEST = -9007199254740993, -9007199254740992

  it("goes by its value in an ordering, down to -2^53", function()
    local sums = device.array({ 0, 200 }, "uint8"):scan()
    for _, b in ipairs({ -1, LOWEST, { -1, LOWEST } }) do
      for op, answer in pairs({ ["<"] = false, ["<="] = false, [">"] = true, [">="] = true }) do
        expect.array("bool", { answer, answer }, sums:transform(op, b))
        expect.array("bool", { not answer, not answer }, pp.transform(b, op, sums))
      end
      for _, op in ipairs({ "min", "max" }) do
        refusal.of("transform")("uint64", sums, op, b)
        refusal.of("scatter")("uint64", sums, { 1, 2 }, b, { op = op })
      end
    end
    refusal.of("scan")({ "init", "-1" }, sums, { op = "max", init = -1 })
    expect.array("float64", { -0.0, -100 }, sums / -2)
    expect.array("float64", { -0.0, -100 }, sums / { -2, -2 })
    assert.equal(1, sums:searchsorted(-1))
    expect.array("int64", { 1, 2 }, sums:searchsorted({ -1, 1 }))
    expect.array("int64", { 3, 4 }, pp.searchsorted({ -2, -1, 5 }, sums))
  end)

  it("stands for its bits below that, and in every other use", function()
    local hashes = device.array({ 1, HASH, -1 }, "uint64")
    for _, b in ipairs({ HASH, { HASH, HASH, HASH } }) do
      expect.array("bool", { true, false, false }, hashes:transform("<", b))
      assert.equal(1, (hashes / b)[2])
      expect.array("uint64", { 1, HASH, HASH }, hashes:transform("min", b))
    end
    assert.equal(2, hashes:searchsorted(HASH))
    assert.equal(3, pp.set(hashes):find(-1))
    for _, b in ipairs({ -1, { -1, -1, -1 } }) do
      expect.array("bool", { false, false, true }, hashes:transform("==", b))
      expect.array("uint64", { 0, HASH - 1, -2 }, hashes + b)
    end
  end)
end)
