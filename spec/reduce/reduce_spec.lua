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
local LONG = inputs.long_length

local function is_extreme(op)
  return op == "min" or op == "max"
end

describe("pp.reduce against the model #device", function()
  for seed, dtype in ipairs(dtypes.all) do
    it("folds segments of " .. dtype .. ", and each as a whole array", function()
      local random = prng.new(seed)
      for _, op in ipairs(inputs.ops(dtype)) do
        local values, offsets = inputs.segments(random, op, dtype)
        local folded, a = model.folded_dtype(op, dtype), inputs.array(values, dtype)
        local _, _, totals = model.scan(op, values, offsets, folded)
        local options = { offsets = offsets }
        if is_extreme(op) then
          options.empty = model.plain(model.identity(op, dtype), dtype)
        end
        sweep.check(op, { model.result(totals, folded) }, function(out)
          return inputs.tidied(pp.reduce(a, op, list.merge(options, { out = out })))
        end)
        if runtime.has_int64 or dtypes[folded].width < 8 or dtypes.is_float(folded) then
          local wholes = list.map(totals, function(_, s)
            return a:slice(offsets[s] + 1, offsets[s + 1]):reduce(op, { empty = options.empty })
          end)
          local got = inputs.tidied(device.array(wholes, folded))
          expect.bytes(folded, model.result(totals, folded).bytes, got, op .. ", whole")
        end
      end
    end)

    it("locates the extremes of " .. dtype, function()
      local random = prng.new(seed)
      for _, op in ipairs({ "min", "max" }) do
        local values, offsets = inputs.segments(random, op, dtype)
        local a, locate = inputs.array(values, dtype), pp["arg" .. op]
        local positions = model.locate(op, values, offsets, dtype)
        sweep.check(op, { sweep.result(positions, "int64") }, function(out)
          return locate(a, { offsets = offsets, out = out })
        end)
        for s, position in ipairs(positions) do
          local whole = locate(a:slice(offsets[s] + 1, offsets[s + 1]))
          assert.equal(position > 0 and position - offsets[s] or nil, whole)
        end
      end
    end)
  end
end)

describe("reductions over many chunks #device", function()
  local offsets = inputs.long_offsets

  for _, dtype in ipairs({ "uint8", "int16", "int32", "int64", "float16", "float32", "float64" }) do
    it("add up and find the first of equal extremes in " .. dtype, function()
      local values = prng.new(7):ints(LONG, 1, 100)
      local low, high = LONG - 700, math.floor(LONG / 2)
      values[low], values[LONG], values[high], values[high + 300], values[LONG - 1] =
        0, 0, 127, 127, 127
      local sums, total = {}, 0
      for s = 1, #offsets - 1 do
        sums[s] = 0
        for i = offsets[s] + 1, offsets[s + 1] do
          sums[s], total = sums[s] + values[i], total + values[i]
        end
      end
      local a = device.array(values, dtype)
      local firsts = model.locate("max", values, offsets, "float64")
      sweep.setups(dtype, function(setup)
        expect.list({ total, 0, 127 }, { a:sum(), a:min(), a:max() }, setup)
        expect.list({ low, high }, { a:argmin(), a:argmax() }, setup)
        expect.list(sums, a:sum({ offsets = offsets }):totable(), setup)
        expect.array("int64", firsts, a:argmax({ offsets = offsets }), setup)
      end)
    end)
  end

  for dtype, decimals in pairs({
    int8 = { "-5", "7", "14" },
    uint64 = { "14", "18446744073709551611", "9223372036854775815" },
  }) do
    it("fold " .. dtype .. " values that lie chunks apart by every op, as scans do", function()
      local values = list.map(decimals, function(decimal)
        return model.value(dtype == "int8" and tonumber(decimal) or decimal, dtype)
      end)
      for _, op in ipairs(inputs.ops(dtype)) do
        local gap =
          model.result({ model.identity(op, dtype) }, dtype).bytes:rep(math.ceil(LONG / 3))
        local parts = list.map(values, function(value)
          return model.result({ value }, dtype).bytes .. gap
        end)
        local a, folded =
          device.frombytes(table.concat(parts), dtype), model.folded_dtype(op, dtype)
        local total =
          model.result(select(3, model.scan(op, values, { 0, 3 }, folded)), folded).bytes
        sweep.setups(op, function(setup)
          expect.bytes(folded, total, a:reduce(op, { offsets = { 0, #a } }), setup)
          expect.bytes(folded, total, a:scan({ op = op }):slice(-1), setup .. ", scan")
        end)
      end
    end)
  end

  it("see one NaN or one -0 wherever it is", function()
    for _, dtype in ipairs(dtypes.floats) do
      for _, at in ipairs({ 1, 258, LONG - 4000, LONG }) do
        local zeros, nans = device.zeros(LONG, dtype), device.full(LONG, -math.huge, dtype)
        zeros[at], nans[at], nans[LONG] = NEGATIVE_ZERO, NAN, NAN
        sweep.setups(dtype .. " at " .. at, function(setup)
          local extremes = { zeros:min(), (-zeros):max(), nans:min(), nans:max() }
          expect.list({ NEGATIVE_ZERO, 0, NAN, NAN }, extremes, setup)
          expect.list({ 1, at, at }, { zeros:argmin(), nans:argmin(), nans:argmax() }, setup)
        end)
      end
    end
  end)

  it("take NaNs of either sign and any payload", function()
    for _, nan in ipairs({ "\1\0\128\127", "\255\255\255\255" }) do
      local a = device.frombytes(("\0\0\128\63"):rep(40) .. nan .. "\0\0\0\0", "float32")
      expect.list({ NAN, NAN, 41, 41 }, { a:min(), a:max(), a:argmin(), a:argmax() })
    end
  end)

  it("multiply floats without overflowing or vanishing on the way", function()
    local a = device.array(list.build(5001, function(i)
      return i % 2 == 1 and 2 ^ 600 or 2 ^ -600
    end))
    sweep.setups("product", function(setup)
      expect.list({ 2 ^ 600 }, { a:reduce("product") }, setup)
    end)
    local function product(values)
      return device.array(values):reduce("product")
    end
    assert.equal(3 * 2 ^ -74, product({ 5e-324, 3, 2 ^ 1000 }))
    assert.equal(0, product({ 1e300, 1e300, 1e300, 0 }))
    expect.list({ -math.huge, 0 }, { product({ 1e300, -1e300 }), product({ 1e-300, 1e-300 }) })
    expect.list({ NAN }, { product({ 0, math.huge }) })
  end)
end)

describe("a reduction of more chunks than one round takes", function()
  it("keeps what the first found, and locates what the next does", function()
    local n = inputs.ROUND + sweep.CHUNK + 5
    local a = pp.zeros(n, "int8")
    a[2], a[n - 1] = -3, 7
    sweep.with_threads(3, function()
      expect.list({ 4, 2, n - 1 }, { a:sum(), a:argmin(), a:argmax() })
    end)
    a:free()
  end)
end)

describe("float sums #device", function()
  it("do not stall in float32, nor overflow where the sum does not", function()
    local a = device.full(LONG, 0.1, "float32")
    a[1] = 2 ^ 22
    local exact = 2 ^ 22 + (LONG - 1) * a[2]
    local huge = device.full(128, 2 ^ 127, "float32")
    huge:slice(66):fill(-2 ^ 127)
    huge[1] = 0
    sweep.setups("sum", function()
      assert.near(exact, a:sum(), 1e-5 * exact)
      assert.equal(2 ^ 127, huge:sum())
    end)
  end)

  it("keep one segment's rounding and NaN from the next", function()
    local a = device.array({ 1e30, 1, 2, NAN, 3, math.huge, 4 }, "float32")
    local sums = a:sum({ offsets = { 0, 1, 3, 4, 5, 6, 7 } })
    expect.array("float32", { a[1], 3, NAN, 3, math.huge, 4 }, sums)
  end)
end)

describe("rounded sums and products", function()
  it("have the same bits on every instruction set and thread count", function()
    for _, dtype in ipairs(dtypes.floats) do
      local a = pp.random(LONG, dtype, { seed = 3, min = 0.9, max = 1.103 })
      for _, op in ipairs({ "sum", "product" }) do
        for _, offsets in ipairs({ inputs.long_offsets, { 0, 3, 14, 45, 145, 2700, LONG } }) do
          local first = pp.reduce(a, op, { offsets = offsets })
          sweep.setups(dtype .. " " .. op, function(setup)
            expect.bytes(first.dtype, first:tobytes(), a:reduce(op, { offsets = offsets }), setup)
            assert.equal(first[6], a:slice(offsets[6] + 1):reduce(op))
          end)
        end
      end
    end
  end)

  it("have the bits of a whole array in a short segment among others of any length", function()
    local offsets = pp.offsets(pp.range(0, 40))
    local n = offsets[#offsets]
    for _, dtype in ipairs(dtypes.floats) do
      local zeros, huge = pp.full(n, NEGATIVE_ZERO, dtype), pp.full(n, 2 ^ 127)
      huge = pp.eval("i % 2 == 0 and x or -x", { x = huge }):astype(dtype) -- lanes overflow
      for _, a in ipairs({ pp.random(n, dtype, { seed = 4, min = -1, max = 1 }), zeros, huge }) do
        local alone = list.build(#offsets - 1, function(nth)
          return a:slice(offsets[nth] + 1, offsets[nth + 1]):sum()
        end)
        sweep.setups(dtype, function(setup)
          expect.list(alone, a:sum({ offsets = offsets }):totable(), setup)
        end)
      end
    end
  end)

  it("are those of whole arrays in any dtype, whether most segments are tiny or not", function()
    local random = prng.new(6)
    for _, dtype in ipairs(dtypes.all) do
      for _, empties in ipairs({ 0, 600 }) do
        local lengths = list.build(100 + empties, function(nth)
          return nth <= 100 and random:int(0, 66) or 0
        end)
        local offsets = pp.offsets(pp.array(lengths))
        local a = dtype == "bool" and pp.random(offsets[#offsets]):transform("<", 0.8)
          or pp.random(offsets[#offsets], dtype)
        local alone = pp.concat(list.build(#lengths, function(nth)
          local part = a:slice(offsets[nth] + 1, offsets[nth + 1])
          return part:sum({ offsets = { 0, #part } })
        end))
        sweep.setups(dtype, function(setup)
          expect.bytes(alone.dtype, alone:tobytes(), a:sum({ offsets = offsets }), setup)
        end)
      end
    end
  end)

  it("cover many short and empty segments on threads", function()
    local lengths = prng.new(5):picks(20000, { 0, 0, 1, 2, 9 })
    lengths[7000], lengths[7001], lengths[20000] = 90000, 70000, 0
    local offsets = pp.offsets(pp.array(lengths))
    local ones = pp.full(offsets[#offsets], 1, "int8")
    sweep.check("lengths", { sweep.result(lengths, "int64") }, function(out)
      return ones:sum({ offsets = offsets, out = out })
    end)
  end)
end)

describe("pp.reduce #device", function()
  it("gives an empty segment nothing of its neighbours", function()
    local a, offsets = device.array({ 5, 7 }, "int32"), { 0, 0, 1, 1, 2, 2 }
    expect.array("int64", { 0, 5, 0, 7, 0 }, a:sum({ offsets = offsets }))
    expect.array("int32", { 6, 5, 6, 7, 6 }, a:min({ offsets = offsets, empty = 6 }))
    expect.array("int32", { 6, 5, 6, 7, 6 }, a:max({ offsets = offsets, empty = 6 }))
    expect.array("int64", { -1, 0, -1, 1, -1 }, a:argmin({ offsets = offsets, base = 0 }))
    local narrow = device.zeros(5, "uint32")
    expect.array("uint32", { 0, 1, 0, 2, 0 }, a:argmax({ offsets = offsets, out = narrow }))
    refusal.of("max")({ "segment 3", "empty" }, a, { offsets = { 0, 1, 2, 2, 2 } })
  end)

  it("knows what nothing folds to", function()
    local none = device.zeros(0, "int8")
    expect.list({ 0, 1, -1 }, { none:sum(), none:reduce("product"), none:reduce("and") })
    assert.same({}, { none:min(), none:max(), none:argmin(), none:argmax({ base = 0 }) })
    assert.equal(9, none:min({ empty = 9 }))
    assert.is_false(device.zeros(0, "bool"):min({ empty = false }))
    expect.array("int64", {}, none:sum({ offsets = { 0 } }))
  end)

  it("keeps ids above 2^53 apart", function()
    local ids =
      device.array({ "9007199254740992", "9007199254740993", "9007199254740992" }, "int64")
    assert.equal(2, ids:argmax())
    assert.same({ "9007199254740993" }, ids:max({ offsets = { 0, 3 } }):tostrings())
    assert.same({ "27021597764222977" }, ids:sum({ offsets = { 0, 3 } }):tostrings())
  end)

  it("takes whole floats in bit operations", function()
    local a = device.array({ 6, 3, -1 }, "float32")
    expect.array("int64", { 2 }, a:reduce("and", { offsets = { 0, 3 } }))
    refusal.of("reduce")({ "a[2]", "0.5" }, device.array({ 1, 0.5 }), "or")
  end)

  it("refuses wrong calls", function()
    local a, refuses = device.array({ 1, 2, 3 }, "uint8"), refusal.of("reduce")
    refuses({ "op", "median" }, a, "median")
    refuses({ "op", "nil" }, a)
    refuses({ "empty", "sum" }, a, "sum", { empty = 0 })
    refuses({ "empty", "-1", "uint8" }, a, "min", { empty = -1 })
    refuses({ "offsets", "end", "3", "2" }, a, "sum", { offsets = { 0, 2 } })
    refuses({ "offsets", "start" }, a, "sum", { offsets = { 1, 3 } })
    refuses({ "offsets", "decrease" }, a, "sum", { offsets = { 0, 4, 3 } })
    refuses({ "offsets", "1.5" }, a, "sum", { offsets = { 0, 1.5, 3 } })
    refuses({ "offsets", "false" }, a, "sum", { offsets = false })
    refuses({ "out", "single" }, a, "sum", { out = device.zeros(1, "uint64") })
    refuses({ "out", "uint64" }, a, "sum", { offsets = { 0, 3 }, out = device.zeros(1, "uint8") })
    refuses("overlap", a, "min", { offsets = { 0, 1, 2, 3 }, out = a })
    refusal.of("argmin")({ "base", "2" }, a, { base = 2 })
  end)
end)

describe("reductions of lists", function()
  it("give values and lists", function()
    expect.list({ 6.5, 1, 3.5 }, { pp.sum({ 1, 2, 3.5 }), pp.min({ 2, 1 }), pp.max({ 3.5, 1 }) })
    expect.list({ 3, 0, 3 }, pp.sum({ 1, 2, 3 }, { offsets = { 0, 2, 2, 3 } }))
    expect.list({ 2, 0, 3 }, pp.argmax({ 1, 2, 3 }, { offsets = { 0, 2, 2, 3 } }))
    expect.list({ 2, false }, { pp.sum({ true, false, true }), pp.reduce({ true, false }, "and") })
    expect.list({ 0, 5 }, { pp.sum({}), pp.reduce({ 6, 3 }, "xor") })
    assert.is_nil(pp.max({}))
    expect.array("float64", { 3 }, pp.sum({ 1, 2.0 }, { offsets = pp.array({ 0, 2 }) }))
    expect.array(
      "int64",
      { 3 },
      pp.sum({ 1, 2 }, { offsets = { 0, 2 }, out = pp.zeros(1, "int64") })
    )
    refusal.of("sum")({ "a[2]", "x" }, { 1, "x" })
  end)

  it("print the same on every Lua", function()
    assert.equal("6 3", pp.sum({ 1, 2, 3 }) .. " " .. pp.max({ 1, 3 }, { offsets = { 0, 2 } })[1])
  end)

  it("count any nonzero byte of a wrapped bool as one", function()
    local bytes = pp.full(70, 2, "uint8")
    bytes[40] = 1
    local a = pp.wrap(bytes:pointer(), 70, "bool", { owner = bytes })
    sweep.setups("bool", function(setup)
      local got = { a:sum(), a:reduce("product"), a:reduce("and"), a:reduce("xor"), a:argmin() }
      expect.list({ 70, 1, true, false, 1 }, got, setup)
      assert.equal(70, a:scan()[70])
      assert.equal(70, pp.transform(a, "==", true):sum())
    end)
  end)
end)
