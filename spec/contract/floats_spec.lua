-- Numbers that a float dtype cannot hold: in stores, in arithmetic and in comparisons.
local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local runtime = require("spec.support.runtime")
local sweep = require("spec.support.sweep")

local HUGE, NAN = math.huge, dtypes.NAN
local LONG = 40 -- a list that LuaJIT reads in a compiled loop

local function rounded(value, dtype)
  return pp.frombytes(dtypes.encode(value, dtype), dtype)[1]
end

describe("a store into floats #device", function()
  local function refuses_value(facts, value, dtype)
    local a, mask = device.zeros(2, dtype), device.array({ true, false })
    refusal.of_store(facts, a, 1, value)
    refusal.of_method("fill")(facts, a, value)
    refusal.of("full")(facts, 2, value, dtype)
    refusal.of("array")(facts, list.repeated(LONG, value), dtype)
    refusal.of("scatter")(facts, a, { 1, 2 }, value)
    refusal.of("scatter")(facts, a, { 1, 2 }, { 0, value }, { op = "sum" })
    refusal.of("where")(facts, mask, a, value)
    refusal.of("where")(facts, mask, { value, 0 }, 0, { out = a })
    refusal.of("merge")(facts, a, { value })
    refusal.of("gather")(facts, a, { 0 }, { default = value })
    refusal.of("max")(facts, a, { empty = value })
    refusal.of("scan")(facts, a, { op = "max", init = value })
  end

  local function refuses_array(facts, values, dtype)
    refusal.of("array")(facts, values, dtype)
    refusal.of("scatter")(facts, device.zeros(1, dtype), device.full(#values, 1), values)
    if dtype ~= "float64" then
      refusal.of("embedding.new")(facts, values, 1, { format = dtype })
    end
  end

  it("refuses a finite number that would become infinite", function()
    refuses_value({ "70000", "float16", "infinite" }, 70000, "float16")
    refuses_value({ "float32", "infinite" }, -1e39, "float32")
    sweep.setups("arrays", function()
      for _, from in ipairs({ "uint16", "int32", "uint64", "int64", "float32", "float64" }) do
        local values = device.full(1100, 65519, from)
        expect.array("float16", list.repeated(1100, 65504), pp.array(values, "float16"))
        values[1050] = 65520
        refuses_array({ "values[1050]", "65520" }, values, "float16")
        assert.equal(HUGE, values:astype("float16")[1050])
      end
      refuses_array("values[2]", device.array({ HUGE, -1e39 }), "float32")
    end)
    expect.array("float16", { -HUGE, NAN }, pp.array(device.array({ -HUGE, NAN }), "float16"))
  end)

  it("refuses an integer beyond 2^53 just if it would be rounded", function()
    -- Each with the narrowest float that holds it.
    for _, case in ipairs({
      { "9007199254740993", "int64" },
      { "-9007199254740993", "int64" },
      { "9223372036854775807", "int64" },
      { "18446744073709551615", "uint64" },
      { "9007199254740994", "uint64", "float64" },
      { "-9007199791611904", "int64", "float64" }, -- -(2^53 + 2^29)
      { "9007200328482816", "int64", "float32" }, -- 2^53 + 2^30
      { "-9223372036854775808", "int64", "float32" },
      { "18446742974197923840", "uint64", "float32" }, -- 2^64 - 2^40
    }) do
      local decimal, from, narrowest = list.unpack(case)
      local ids = device.array({ 1, decimal }, from)
      for _, dtype in ipairs({ "float32", "float64" }) do
        if narrowest == "float32" or narrowest == dtype then
          expect.array(dtype, { 1, tonumber(decimal .. ".0") }, pp.array(ids, dtype))
        else
          refuses_array({ "values[2]", decimal, "astype" }, ids, dtype)
          if runtime.has_int64 and from == "int64" then
            refuses_value({ decimal, "rounded" }, runtime.int64(decimal), dtype)
          end
        end
      end
      assert.equal(tonumber(decimal .. ".0"), ids:astype("float64")[2])
    end
    expect.array("float32", { 2 ^ 53 }, pp.array(device.range(2 ^ 53 - 1, 2 ^ 53 - 1), "float32"))
  end)
end)

describe("arithmetic beside float16 #device", function()
  -- stylua: ignore
  local OPERATORS = {
    ["+"] = function(x, y) return x + y end,
    ["-"] = function(x, y) return x - y end,
    ["*"] = function(x, y) return x * y end,
    ["/"] = function(x, y) return x / y end,
    min = math.min,
    max = math.max,
  }

  it("keeps a value that float16 would make infinite or 0", function()
    local a = device.array({ 40000 }, "float16")
    expect.array("float16", { 0.5 }, a / 80000)
    expect.array("float16", { 40000 }, { 80000 } - a)
    expect.array("float16", { rounded(4e-5, "float16") }, a * 1e-9)
    expect.array("float16", { HUGE }, a + 80000)
  end)

  it("is float32's, rounded once more", function()
    local random = prng.new(16)
    local a = device.random(1100, "float16", { seed = 16, min = -6e4, max = 6e4 })
    local halves = a:totable()
    for op, apply in pairs(OPERATORS) do
      local numbers = list.build(#a, function()
        return random:int(1, 999999) * 10 ^ random:int(-12, 0)
      end)
      for _, b in ipairs({ numbers, numbers[1], 3 }) do
        local forward, backward = {}, {}
        for i, x in ipairs(halves) do
          local y = rounded(b == numbers and b[i] or b, "float32")
          forward[i], backward[i] = rounded(apply(x, y), "float32"), rounded(apply(y, x), "float32")
        end
        forward, backward = dtypes.pack(forward, "float16"), dtypes.pack(backward, "float16")
        sweep.setups(op, function(setup)
          local copy = a:copy()
          expect.bytes("float16", forward, pp.transform(a, op, b), setup)
          expect.bytes("float16", backward, pp.transform(b, op, copy, { out = copy }), setup)
        end)
      end
    end
  end)

  it("refuses a finite value that float32 would make infinite, as beside float32", function()
    for _, dtype in ipairs({ "float16", "float32" }) do
      local a = device.zeros(1, dtype)
      refusal.of("transform")({ "b", "float32", "infinite" }, a, "*", 1e39)
      refusal.of("transform")({ "a[1]", "float32", "infinite" }, { 1e39 }, "/", a)
      expect.array(dtype, { HUGE }, a + HUGE)
    end
  end)
end)

for dtype, ends in pairs({
  float16 = { least = 2 ^ -24, most = 65504 },
  float32 = { least = 2 ^ -149, most = 2 ^ 128 - 2 ^ 104 },
}) do
  describe("a number compared with " .. dtype .. " #device", function()
    local least, most = ends.least, ends.most
    local elements = { -HUGE, -most, -least, 0, least, rounded(0.1, dtype), most, HUGE }
    -- stylua: ignore
    local numbers = {
      -HUGE, -1e300, -2 * most, -least / 2, 0, 1e-300, least / 2, 0.6 * least, 0.1,
      most * (1 + 2 ^ -30), 2 * most, HUGE,
    }
    local function as_compared(number)
      local near = rounded(number, dtype)
      return (near == 0 or math.abs(near) == HUGE) and number or near
    end
    -- stylua: ignore
    local COMPARISONS = {
      ["<"] = function(x, y) return x < y end,
      ["<="] = function(x, y) return x <= y end,
      [">"] = function(x, y) return x > y end,
      [">="] = function(x, y) return x >= y end,
      ["=="] = function(x, y) return x == y end,
      ["~="] = function(x, y) return x ~= y end,
    }
    local function count(values, holds, y)
      return #list.filter(values, function(x)
        return holds(x, y)
      end)
    end

    it("is rounded first, but never to infinity or 0", function()
      local values = list.build(LONG, function(i)
        return elements[i] or NAN
      end)
      local a = device.array(values, dtype)
      for op, holds in pairs(COMPARISONS) do
        for _, number in ipairs({ NAN, list.unpack(numbers) }) do
          local forward, backward = {}, {}
          for i, x in ipairs(values) do
            forward[i], backward[i] = holds(x, as_compared(number)), holds(as_compared(number), x)
          end
          for _, b in ipairs({ number, list.repeated(LONG, number) }) do
            expect.array("bool", forward, pp.transform(a, op, b), "a " .. op .. " " .. number)
            expect.array("bool", backward, pp.transform(b, op, a), number .. " " .. op .. " a")
          end
        end
      end
    end)

    it("is searched for, and among, in the same way", function()
      local a, compared = device.array(elements, dtype), list.map(numbers, as_compared)
      for side, op in pairs({ left = "<", right = "<=" }) do
        local options, before = { side = side, base = 0 }, COMPARISONS[op]
        for i, number in ipairs(numbers) do
          local place = count(elements, before, compared[i])
          assert.equal(place, a:searchsorted(number, options))
          assert.equal(place, a:searchsorted(numbers, options)[i])
          assert.equal(place, a:searchsorted(list.repeated(LONG, number), options)[LONG])
        end
        for i, element in ipairs(elements) do
          assert.equal(count(compared, before, element), pp.searchsorted(numbers, a, options)[i])
        end
      end
    end)

    it("is a member in the same way", function()
      local a = device.array(elements, dtype)
      local set = pp.set(a)
      for i, number in ipairs(numbers) do
        local is_member = count(elements, COMPARISONS["=="], as_compared(number)) > 0
        assert.equal(is_member, set:contains(number))
        assert.equal(is_member, set:contains(numbers)[i])
        assert.equal(is_member, pp.isin(numbers, a)[i])
        assert.equal(is_member and 1 or 0, pp.isin(a, { number }):sum())
      end
    end)
  end)
end

describe("a narrow float out for lists #device", function()
  local STAMPS = { 1700000001, -1700000000 }

  for _, dtype in ipairs({ "float16", "float32" }) do
    local function into(n, options)
      return list.merge(options or {}, { out = device.zeros(n, dtype) })
    end

    it("takes the rounded result in " .. dtype, function()
      expect.array(dtype, { 1 }, pp.transform({ 1700000001 }, "-", 1700000000, into(1)))
      expect.array(dtype, { 1 }, pp.transform({ 1700000001 }, "+", { -1700000000 }, into(1)))
      expect.array(dtype, { 0.5 }, pp.transform(1e60, "/", { 2e60 }, into(1)))
      expect.array(dtype, { HUGE }, pp.transform({ 1e30 }, "*", 1e30, into(1)))
      expect.array(dtype, { 1 }, pp.sum(STAMPS, into(1, { width = 2 })))
      assert.equal(1, pp.scan(STAMPS, into(2))[2])
      local out = { device.zeros(2, dtype), device.zeros(2, "int64") }
      pp.merge({ 1 + 2 ^ -40 }, { 1 }, { positions = true, out = out })
      expect.array("int64", { 2, 1 }, out[2])
    end)

    it("takes a minimum or a maximum as a store does, in " .. dtype, function()
      for _, call in ipairs({
        { pp.max, { 1e39, 1 }, into(1, { width = 2 }) },
        { pp.max, {}, into(1, { offsets = { 0, 0 }, empty = 1e39 }) },
        { pp.scan, { 1e39 }, into(1, { op = "max" }) },
        { pp.transform, { 1e39 }, "max", 1, into(1) },
      }) do
        expect.mentions({ dtype, "infinite" }, select(2, pcall(list.unpack(call))))
      end
    end)

    it("may be longer than a selection, whose other items do not count, in " .. dtype, function()
      local out = device.full(3, 7, dtype)
      expect.array(dtype, { 2 }, pp.select({ 1e300, 2 }, { false, true }, { out = out }))
    end)

    it("is checked as any out is, in " .. dtype, function()
      local refuses, positions = refusal.of("transform"), device.full(1, 1, dtype)
      refuses({ "out", "length" }, { 1 }, "+", 1, into(2))
      refuses({ "out", "bool" }, { 1 }, "<", 1, into(1))
      refuses({ "out", "float64" }, { 1 }, "+", device.zeros(1), into(1))
      refusal.of("merge")({ "out", "float64" }, { 1 }, device.zeros(1), into(2))
      refusal.of("sort")({ "out", "bool" }, { true }, into(1))
      refusal.of("gather")("overlap", { 5 }, positions, { out = positions })
    end)
  end
end)
