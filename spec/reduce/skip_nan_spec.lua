-- skip_nan in reductions and quantiles. With `across`, it is in across_spec.lua.
local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local near = require("spec.support.near")
local plain = require("spec.reduce.plain")
local pp = require("parprim")
local refusal = require("spec.support.refusal")
local sweep = require("spec.support.sweep")

local NAN, INF, NEGATIVE_ZERO = dtypes.NAN, math.huge, dtypes.NEGATIVE_ZERO
local SKIP = { skip_nan = true }
local LONG = device.is_cpu and 2 * sweep.CHUNK + 37 or 4200

-- More short segments than one batch has, and some around a piece. The last is all NaN.
local LENGTHS = list.build(300, function(nth)
  return nth <= 40 and nth - 1 or nth % 3
end)
for _, length in ipairs({ 130, 1024, 1025, device.is_cpu and 2049 or 0, LONG, 2500 }) do
  LENGTHS[#LENGTHS + 1] = length
end
local LENGTH = pp.sum(LENGTHS)
local SEGMENTS, OFFSETS = near.cut(list.range(1, LENGTH), LENGTHS)
local WHOLE = { list.range(1, LENGTH) }

local function with_gaps(dtype, op, share)
  local a = plain.with_gaps(LENGTH, dtype, op, share, 1)
  a:slice(-2500):fill(NAN)
  return a, a:totable()
end

describe("skip_nan #device", function()
  for dtype, share in pairs({ float16 = 0.5, float32 = 0.002, float64 = 0.3 }) do
    it("matches plain loops in " .. dtype .. ", whole and in segments, stored or lazy", function()
      for _, case in ipairs(plain.CASES) do
        local op = case[1]
        local a, values = with_gaps(dtype, op, share)
        for _, offsets in ipairs({ false, OFFSETS }) do
          local options = list.merge(case[2], { skip_nan = true, offsets = offsets or nil })
          local expected = plain.expected(op, values, offsets and SEGMENTS or WHOLE, options)
          local stored = near.everywhere(op, expected, function()
            return plain.call(op, a, options)
          end)
          -- CUDA compiles a kernel for each.
          if device.is_cpu or (dtype == "float64" and op == (offsets and "max" or "mean")) then
            local lazy = near.everywhere("a lazy " .. op, expected, function()
              return plain.call(op, pp.lazy("x", { x = a }), options)
            end)
            expect.list(device.is_cpu and stored or lazy, lazy)
          end
        end
      end
    end)

    it("gives the quantiles of the numbers in " .. dtype, function()
      local a = with_gaps(dtype, "sum", share)
      a = a + device.random(#a, dtype, { seed = 5 }) -- distinct enough for a sieve
      local values = a:totable()
      for _, offsets in ipairs({ false, OFFSETS }) do
        for _, qs in ipairs({ { 0.5 }, { 0, 0.97, 1 } }) do
          local expected = {}
          for _, q in ipairs(qs) do
            local options = { skip_nan = true, q = q }
            for _, one in
              ipairs(plain.expected("quantile", values, offsets and SEGMENTS or WHOLE, options))
            do
              expected[#expected + 1] = one
            end
          end
          for _, input in ipairs({ a, device.is_cpu and pp.lazy("x", { x = a }) or nil }) do
            near.everywhere("quantiles", expected, function()
              return input:quantile(qs, { skip_nan = true, offsets = offsets or nil })
            end)
          end
        end
      end
    end)
  end

  it("treats nothing but NaNs as no elements", function()
    for _, n in ipairs({ 2, LONG }) do
      local a = device.full(n, NAN, "float32")
      sweep.setups("NaNs", function()
        assert.same({ 0, 1 }, { a:sum(SKIP), a:reduce("product", SKIP) })
        assert.is_nil(a:min(SKIP))
        assert.is_nil(a:argmax(SKIP))
        assert.equal(3, a:max({ skip_nan = true, empty = 3 }))
        expect.list({ NAN, NAN, NAN }, { a:mean(SKIP), a:variance(SKIP), a:quantile(0.5, SKIP) })
      end)
    end
    local a, refuses = device.array({ 1, NAN, NAN, NAN, 2, NAN }), refusal.of("max")
    refuses({ "segment 2", "NaNs", "empty" }, a, { skip_nan = true, width = 2 })
    refuses({ "column 2", "NaNs", "empty" }, a, { skip_nan = true, width = 2, across = true })
    local options = { skip_nan = true, width = 2, empty = NAN }
    expect.list({ 1, NAN, 2 }, a:min(options):totable())
  end)

  it("keeps infinities and the zeros' order", function()
    local a = device.array({ NAN, INF, NAN, INF, NAN, 0, NEGATIVE_ZERO, NAN })
    local halves = { skip_nan = true, width = 4 }
    expect.array("float64", { INF, NEGATIVE_ZERO }, a:min(halves))
    expect.array("int64", { 2, 6 }, a:argmin(halves))
    expect.array("float64", { INF, 0 }, a:quantile(1, halves))
    expect.list({ NAN, 0 }, a:variance(halves):totable())
    for _, dtype in ipairs({ "float32", "float64" }) do -- long enough for vectors
      local zeros, infinities = device.full(80, -NAN, dtype), device.full(80, NAN, dtype)
      zeros:slice(41):fill(NAN)
      zeros[9], infinities[9] = 0, INF
      sweep.setups(dtype, function()
        expect.list({ 0, NEGATIVE_ZERO }, { zeros:min(SKIP), (-zeros):max(SKIP) })
        assert.same({ INF, 9 }, { infinities:min(SKIP), infinities:argmin(SKIP) })
      end)
    end
    local down = { skip_nan = true, width = 1, across = true }
    expect.array("int64", { 2 }, a:slice(1, 5):argmin(down))
    expect.array("float64", { INF }, a:slice(1, 5):min(down))
    expect.list({ NAN }, { device.array({ INF, NAN, -INF }):sum(SKIP) })
  end)

  it("serves bit operations, whose other floats must still be whole", function()
    local a = device.array({ 6, NAN, 3, NAN, NAN, NAN }, "float32")
    for op, expected in pairs({ ["and"] = { 2, -1 }, ["or"] = { 7, 0 }, xor = { 5, 0 } }) do
      for _, input in ipairs({ a, device.is_cpu and pp.lazy("x", { x = a }) or nil }) do
        assert.equal(expected[1], input:reduce(op, SKIP))
        expect.array("int64", expected, input:reduce(op, { skip_nan = true, width = 3 }))
      end
    end
    refusal.of("reduce")({ "a[2]", "0.5" }, device.array({ NAN, 0.5 }), "or", SKIP)
  end)

  it("takes lists, and changes nothing for integers or where there is no NaN", function()
    assert.equal(2, pp.mean({ 1, NAN, 3 }, SKIP))
    assert.equal(5, pp.reduce({ 1, NAN, 4 }, "or", SKIP))
    expect.list({ 1, 3 }, pp.max({ 1, NAN, 3, 2 }, { skip_nan = true, width = 2 }))
    assert.equal(2, pp.quantile({ NAN, 1, 3 }, 0.5, SKIP))
    for _, dtype in ipairs({ "bool", "int16", "int32", "float32", "float64" }) do
      local a = near.random(LONG, dtype, 1)
      for _, op in ipairs({ "sum", "min", "mean", "variance" }) do
        assert.equal(a:reduce(op), a:reduce(op, SKIP))
      end
      assert.equal(a:quantile(0.3), a:quantile(0.3, SKIP))
    end
    refusal.of("sum")({ "skip_nan", "true or false" }, { 1 }, { skip_nan = 1 })
  end)
end)
