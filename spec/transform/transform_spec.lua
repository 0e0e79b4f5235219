local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local inputs = require("spec.reduce.inputs")
local list = require("spec.support.list")
local model = require("spec.reduce.model")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local runtime = require("spec.support.runtime")
local sweep = require("spec.support.sweep")

local NAN, NEGATIVE_ZERO = dtypes.NAN, dtypes.NEGATIVE_ZERO
local COMPARISONS = { "<", "<=", ">", ">=", "==", "~=" }

local function operators_of(dtype)
  local ops = { "min", "max", list.unpack(COMPARISONS) }
  if dtype ~= "bool" then
    ops = { "+", "-", "*", "/", list.unpack(ops) }
  end
  return dtypes.is_float(dtype) and ops or { "and", "or", "xor", list.unpack(ops) }
end

describe("pp.transform against the model #device", function()
  for seed, dtype in ipairs(dtypes.all) do
    it("combines every two edges of " .. dtype .. ", as arrays and as single values", function()
      local random, edges = prng.new(seed), inputs.edges(dtype)
      local left, right = random:picks(67, edges), random:picks(67, edges)
      for _, x in ipairs(edges) do
        for _, y in ipairs(edges) do
          left[#left + 1], right[#right + 1] = x, y
        end
      end
      local a, b = inputs.array(left, dtype), inputs.array(right, dtype)
      for _, op in ipairs(operators_of(dtype)) do
        local function check(xs, ys, x, y)
          local values = list.build(math.min(#xs, #ys), function(i)
            return model.apply(op, xs[i], ys[i], dtype)
          end)
          sweep.check(op, { model.result(values, model.applied_dtype(op, dtype)) }, function(out)
            return inputs.tidied(pp.transform(x, op, y, { out = out }))
          end)
        end
        check(left, right, a, b)
        local one, n = random:pick(edges), random:int(0, 67)
        check(left, list.repeated(n, one), a:slice(1, n), model.plain(one, dtype))
        check(list.repeated(n, one), right, model.plain(one, dtype), b:slice(1, n))
      end
    end)

    it("chooses between values of " .. dtype, function()
      local random, edges = prng.new(seed), inputs.edges(dtype)
      for _, n in ipairs({ 0, 31, 97 }) do
        local flags, one = random:picks(n, { true, false }), random:pick(edges)
        local terms = list.map({ random:picks(n, edges), random:picks(n, edges) }, function(values)
          return { values = values, given = inputs.array(values, dtype) }
        end)
        terms[3] = { values = list.repeated(n, one), given = model.plain(one, dtype) }
        local mask = device.array(flags, "bool")
        for first, a in ipairs(terms) do
          local b = terms[first % 3 + 1]
          local values = list.map(flags, function(flag, i)
            return (flag and a or b).values[i]
          end)
          sweep.check("where", { model.result(values, dtype) }, function(out)
            return inputs.tidied(pp.where(mask, a.given, b.given, { out = out }))
          end)
        end
      end
    end)
  end

  it("works in place over many chunks", function()
    local n = inputs.long_length
    sweep.setups("long", function(setup)
      local a, b = device.range(1, n, "int32"), device.range(n, 1, "int32", { step = -1 })
      local halves = device.range(0.5, n / 2, "float64", { step = 0.5 })
      expect.bytes("float64", halves:tobytes(), a / 2, setup)
      pp.transform(a, "+", b, { out = b })
      expect.bytes("int32", device.full(n, n + 1, "int32"):tobytes(), b, setup)
      pp.where(pp.transform(a, ">", 9), 0, a, { out = a })
      expect.bytes("int32", dtypes.pack(list.range(1, 9), "int32") .. ("\0"):rep(4 * n - 36), a)
    end)
  end)
end)

describe("a transform too large for the cache", function()
  it("is right at any alignment", function()
    local n = 800003
    local a, tripled = pp.range(1, n, "float64"), pp.range(3, 3 * n, "float64", { step = 3 })
    local room, bytes = pp.zeros(n + 1), tripled:tobytes()
    sweep.setups("large", function(setup)
      for first = 1, 2 do
        local out = room:fill(0):slice(first, first - 3)
        assert(a:transform("*", 3, { out = out }):tobytes() == bytes, setup)
      end
    end)
  end)
end)

describe("integers beside any number #device", function()
  local NUMBERS = { -math.huge, -2 ^ 64, -129, -128.5, -0.5, NEGATIVE_ZERO, 0.5, 2, 2.5, 127.5 }
  NUMBERS = { 255, 255.5, 300, 2 ^ 53, 2 ^ 63, 2 ^ 64, math.huge, NAN, list.unpack(NUMBERS) }

  local function compare(op, x, y)
    return model.holds(
      op,
      x < y and "below" or x > y and "above" or x == y and "equal" or "unordered"
    )
  end

  for _, dtype in ipairs({ "int8", "uint8", "int64", "uint64" }) do
    it("compare exactly in " .. dtype .. ", with a value or a list on either side", function()
      local integers = list.filter({ -128, -1, 0, 2, 3, 127, 255, 2 ^ 53, 2 ^ 63 }, function(value)
        return dtypes.holds(dtype, value)
      end)
      local a = device.array(integers, dtype)
      for _, op in ipairs(COMPARISONS) do
        for _, number in ipairs(NUMBERS) do
          number = number * 1.0 -- beside uint64, a negative Lua integer stands for its bits
          local forward, backward = {}, {}
          for i, integer in ipairs(integers) do
            forward[i], backward[i] = compare(op, integer, number), compare(op, number, integer)
          end
          for _, b in ipairs({ number, list.repeated(#a, number) }) do
            expect.array("bool", forward, pp.transform(a, op, b), "a " .. op .. " " .. number)
            expect.array("bool", backward, pp.transform(b, op, a), number .. " " .. op .. " a")
          end
        end
      end
    end)
  end

  it("keep ids above 2^53 apart", function()
    local ids = device.array({ "9007199254740992", "9007199254740993" }, "int64")
    expect.array("bool", { true, false }, pp.transform(ids, "==", 2 ^ 53))
    expect.array("bool", { false, true }, pp.transform(ids, ">", { 2 ^ 53, 2 ^ 53 }))
    expect.array("bool", { false, true }, pp.transform(ids, "==", "9007199254740993"))
    assert.same({ "9007199254740993", "9007199254740994" }, (ids + 1):tostrings())
    local top = device.array({ "9223372036854775807" }, "int64")
    expect.array("bool", { true }, pp.transform(top, "<", 2 ^ 63))
  end)

  it("divide in float64", function()
    local a = device.array({ 1, 0, 255 }, "uint8")
    expect.array("float64", { 2, 0, 510 }, a / 0.5)
    expect.array("float64", { -math.huge, NAN, -math.huge }, a / NEGATIVE_ZERO)
    local whole = device.range(2, 4202, "float64", { step = 2 }):tobytes()
    expect.bytes("float64", whole, device.range(1, 2101, "int16") / 0.5)
    expect.array("float64", { -510, -math.huge, -2 }, -510.0 / a)
    expect.array("float64", { 4, NAN, -0.25 }, a / { 0.25, 0, -1020 })
    expect.array("float64", { 0.5, math.huge, 2 }, { 0.5, 1, 510 } / a)
  end)
end)

describe("pp.transform #device", function()
  it("has operators, which wrap integers and flip the sign of zero", function()
    local a = device.array({ -128, 0, 100 }, "int8")
    expect.array("int8", { 0, 0, -56 }, a + a)
    expect.array("int8", { -127, 1, -99 }, 1 - a)
    expect.array("int8", { 0, 0, 44 }, a * { 2, 2, 3 })
    expect.array("int8", { -128, 0, -100 }, -a)
    expect.array("uint64", { 0 }, -device.zeros(1, "uint64"))
    for _, dtype in ipairs(dtypes.floats) do
      local floats = device.array({ 0, NEGATIVE_ZERO, 2, NAN }, dtype)
      expect.array(dtype, { NEGATIVE_ZERO, 0, -2, NAN }, -floats)
    end
  end)

  it("rounds a value or a list to a float array's dtype", function()
    local a = device.array({ 0.1 }, "float32")
    expect.array("bool", { true }, a:transform("==", 0.1))
    expect.array("bool", { true }, a:transform("==", { 0.1 }))
  end)

  it("takes whole floats in bit operations", function()
    local a = device.array({ 6, -1 }, "float16")
    expect.array("int64", { 6, 70007 }, pp.transform(a, "and", 70007))
    expect.array("int64", { 0, 0 }, pp.transform(a, "xor", a))
    expect.array("int64", { 70007, -1 }, pp.transform({ 70001, 0 }, "or", a))
    refusal.of("transform")({ "b", "0.5" }, a, "or", 0.5)
  end)

  it("refuses wrong calls", function()
    local a, flags = device.array({ 1, 2 }, "uint8"), device.zeros(2, "bool")
    local refuses = refusal.of("transform")
    refuses({ "dtype", "uint8", "float64" }, a, "/", device.zeros(2))
    refuses({ "dtype", "float32", "int64" }, device.zeros(2, "float32"), "or", a:astype("int64"))
    refuses({ "length", "2", "1" }, a, "+", { 1 })
    refuses({ "length", "2", "1" }, a, "<", { 1.5 })
    refuses({ "b", "300", "uint8" }, a, "+", 300, { out = a })
    refuses({ "a[2]", "0.5" }, { 1, 0.5 }, "min", a)
    refuses({ "b", "true" }, a, "==", true)
    refuses({ "b[1]", "true" }, a, "==", { true, true })
    refuses({ "b", "1", "bool" }, flags, "==", 1)
    refuses({ "arithmetic", "bool" }, flags, "+", flags)
    refuses({ "op", "%" }, a, "%", 2)
    refuses({ "b", "nil" }, a, "+")
    refuses({ "array", "1", "2" }, 1, "+", 2)
    refuses("overlap", a:slice(1, 1), "+", 1, { out = a })
  end)
end)

describe("pp.where #device", function()
  it("takes two single values as a list would, or as out does", function()
    local mask = device.array({ true, false })
    expect.array("float64", { 1, 0.5 }, mask:where(1, 0.5))
    expect.array("bool", { false, true }, mask:where(false, true, { out = mask:copy() }))
    expect.array("int8", { 1, 2 }, pp.where(mask, 1, 2, { out = device.zeros(2, "int8") }))
    expect.array("int8", { 5, 7 }, pp.where({ true, false }, { 5, 6 }, device.full(2, 7, "int8")))
    expect.array("bool", { false, true }, pp.where(mask, false, true, { out = mask }))
  end)

  it("refuses wrong calls", function()
    local mask, a, refuses = device.zeros(2, "bool"), device.zeros(2, "int8"), refusal.of("where")
    refuses({ "mask", "bool", "int8" }, a, a, a)
    refuses({ "mask[1]", "bool" }, { 1, 0 }, a, a)
    refuses({ "mask", "b", "length" }, mask, a, { 1 })
    refuses({ "dtype", "int8", "float64" }, mask, a, device.zeros(2))
    refuses({ "b", "0.5", "int8" }, mask, a, 0.5)
    refuses({ "b", "nil" }, mask, a)
    refuses("true", mask, 1, true)
  end)
end)

describe("transform and where on lists", function()
  it("give lists, which print the same on every Lua", function()
    assert.equal("4 6", table.concat(pp.transform({ 1, 2 }, "+", { 3, 4 }), " "))
    assert.equal("0.5 1", table.concat(pp.transform({ 1, 2 }, "/", 2), " "))
    assert.equal("2 1", table.concat(pp.transform(3, "and", { 6, 5 }), " "))
    assert.equal("1 0", table.concat(pp.where({ true, false }, { 1, 2 }, 0), " "))
    expect.list({ true, false }, pp.transform({ 2, 3 }, "<", 2.5))
    expect.list({ false, true }, pp.transform({ true, false }, "xor", true))
    expect.list({}, pp.transform({}, "+", 1))
    expect.list({}, pp.transform({}, "and", true))
    expect.list({}, pp.where({}, 1, {}))
    expect.array("int8", { 2, 3 }, pp.transform({ 1, 2 }, "+", 1, { out = pp.zeros(2, "int8") }))
    expect.array("bool", { true }, pp.transform({ 1 }, "<", { 1.5 }, { out = pp.zeros(1, "bool") }))
  end)

  if runtime.has_int64 then
    it("keep 64-bit integers exact", function()
      local id = runtime.int64("9007199254740993")
      assert.is_true(pp.transform({ 0 }, "+", id)[1] == id)
      assert.is_true(pp.where({ false }, 0, id)[1] == id)
      expect.list({ false, false }, pp.transform({ 2 ^ 53, 0.5 }, "==", id))
      expect.list({ true, true }, pp.transform({ 2 ^ 53, 0.5 }, "<", { id, id }))
      expect.list({ true }, pp.transform({ id }, ">", 0.5))
    end)
  end
end)
