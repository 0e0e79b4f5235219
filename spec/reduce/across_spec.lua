-- Reductions down the columns of a table.
local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local inputs = require("spec.reduce.inputs")
local list = require("spec.support.list")
local model = require("spec.reduce.model")
local near = require("spec.support.near")
local plain = require("spec.reduce.plain")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local sweep = require("spec.support.sweep")

local NAN, INF = dtypes.NAN, math.huge

local function across(width, options)
  return list.merge(options or {}, { width = width, across = true })
end

local function columns_of(rows, width)
  return list.build(width, function(column)
    return list.build(rows, function(row)
      return (row - 1) * width + column
    end)
  end)
end

-- Rows and columns. The CPU joins narrow rows, cuts wide ones into strips, and long tables into
-- bands; CUDA folds many lanes in several steps.
local SHAPES = { { 1, 1 }, { 3, 5 }, { 41, 2 }, { 1201, 3 }, { 6, 70 }, { 3, 2100 } }
SHAPES[#SHAPES + 1] = device.is_cpu and { 1030, 257 } or nil

describe("across #device", function()
  for seed, dtype in ipairs(dtypes.all) do
    it("folds the edges of " .. dtype .. " as the model does", function()
      local random = prng.new(seed)
      for _, op in ipairs(inputs.ops(dtype)) do
        for _, shape in ipairs({ { 3, 9 }, { 70, 2 } }) do
          local rows, width = shape[1], shape[2]
          local values, table_of_rows = inputs.values(random, rows * width, op, dtype), {}
          for at, value in ipairs(values) do
            table_of_rows[(at - 1) % rows * width + math.ceil(at / rows)] = value
          end
          local offsets = list.build(width + 1, function(nth)
            return (nth - 1) * rows
          end)
          local folded, a = model.folded_dtype(op, dtype), inputs.array(table_of_rows, dtype)
          local _, _, totals = model.scan(op, values, offsets, folded)
          sweep.check(op, { model.result(totals, folded) }, function(out)
            return inputs.tidied(a:reduce(op, across(width, { out = out })))
          end)
          if op == "min" or op == "max" then
            local places = list.map(model.locate(op, values, offsets, dtype), function(at)
              return (at - 1) % rows * width + math.ceil(at / rows)
            end)
            sweep.check("arg" .. op, { sweep.result(places, "int64") }, function(out)
              return pp["arg" .. op](a, across(width, { out = out }))
            end)
          end
        end
      end
    end)

    it("has the means and variances of " .. dtype, function()
      local a, values = near.random(3 * 100, dtype, seed)
      for _, op in ipairs({ "mean", "variance" }) do
        near.everywhere(op, plain.expected(op, values, columns_of(100, 3), {}), function()
          return a:reduce(op, across(3))
        end)
      end
    end)
  end

  for nth, shape in ipairs(SHAPES) do
    local rows, width = shape[1], shape[2]
    it(("matches plain loops on %d rows of %d, stored or lazy"):format(rows, width), function()
      local dtype, columns =
        ({ "float64", "float32", "float16" })[nth % 3 + 1], columns_of(rows, width)
      for _, case in ipairs(plain.CASES) do
        for _, skips in ipairs({ false, true }) do
          local op, options = case[1], across(width, list.merge(case[2], { skip_nan = skips }))
          local a, values =
            plain.with_gaps(rows * width, dtype, op, skips and 0.5 or 0.3 / rows, nth)
          local expected = plain.expected(op, values, columns, options)
          local stored = near.everywhere(op, expected, function()
            return plain.call(op, a, options)
          end)
          if device.is_cpu or (rows == 1201 and skips) then -- CUDA compiles a kernel for each
            local lazy = near.everywhere("a lazy " .. op, expected, function()
              return plain.call(op, pp.lazy("x", { x = a }), options)
            end)
            expect.list(stored, lazy)
          end
        end
      end
    end)
  end

  it("keeps reduce's bounds on a long table, and does not wrap narrow sums", function()
    local rows = device.is_cpu and 1100000 or 5000
    local tenths, bright =
      device.full(2 * rows, 0.1, "float32"), device.full(2 * rows, 65535, "uint16")
    local ramp = device.range(1, 2 * rows, "float64") + 1e9
    local sum, spread = tenths[1] * rows, (rows ^ 2 - 1) / 3
    local expected = { { sum, 1e-5 * sum }, { 65535.0 * rows, 0 }, { 1e9 + rows + 1, 1e-3 } }
    expected[4], expected[5] = { spread, 1e-9 * spread }, { 2 * rows, 0 }
    near.everywhere("long", expected, function()
      return tenths:sum(across(2))[2],
        bright:sum(across(2))[2],
        ramp:mean(across(2))[2],
        ramp:variance(across(2))[2],
        ramp:argmax(across(2))[2]
    end)
  end)

  it("overflows only where the result does, and leaves small neighbours alone", function()
    local function repeated(values, dtype)
      local places = list.build(40 * #values, function(at)
        return (at - 1) % #values + 1
      end)
      return device.array(values, dtype):gather(places)
    end
    local a = repeated({ 1e308, 1e154, 1e-300, 1e-150, INF, 1e308, -1e154, 3e-300, -1e-150, 1 })
    local means = { { 1e308, 1e296 }, { 0, 1e142 }, { 2e-300, 2e-312 }, { 0, 1e-162 }, { INF, 0 } }
    near.everywhere("means", means, function()
      return a:mean(across(5))
    end)
    local variances = { { 0, 0 }, { 1e308, 1e299 }, { 0, 0 }, { 1e-300, 1e-309 }, { NAN, 0 } }
    near.everywhere("variances", variances, function()
      return a:variance(across(5))
    end)
    local large = 2 ^ 127
    local floats = repeated({ large, 1, large, 1, -large, 1, -large, 1 }, "float32")
    expect.array("float32", { 0, 160 }, floats:sum(across(2)))
    floats = device.array({ large, 1, large, 1, -large, 1, -large, 2 }, "float32")
    expect.array("float32", { 0, 5 }, floats:sum(across(2)))
    local factors = repeated({ 2 ^ 900, 2, 2 ^ 900, 1, 2 ^ -1070, 1, 2 ^ -730, 1 })
    expect.array("float64", { 1, 2 ^ 40 }, factors:reduce("product", across(2)))
    local times = repeated({ 1, 5, 3, 5 }, "int64") + 2 ^ 60
    expect.array("float64", { 1, 0 }, times:variance(across(2)))
  end)

  it("rounds a column alike, whatever its neighbours hold", function()
    local rows, width = 7, 64
    local a = device.random(rows * width, "float64", { seed = 1 })
    local before = a:variance(across(width)):totable()
    for row = 1, rows do
      a[row * width] = row == 1 and 7 * 2 ^ 500 or 0
    end
    local after = a:variance(across(width)):totable()
    assert.near(6, after[width] / 2 ^ 1000, 1e-9)
    before[width] = after[width]
    expect.list(before, after)
  end)

  it("gives each column of no rows what an empty segment gets", function()
    local none = device.zeros(0, "int8")
    expect.array("int64", { 1, 1 }, none:reduce("product", across(2)))
    expect.array("int8", { 5, 5 }, none:max(across(2, { empty = 5 })))
    expect.array("int64", { -1, -1 }, none:argmin(across(2, { base = 0 })))
    expect.list({ NAN, NAN }, pp.lazy("x + 1", { x = none }):mean(across(2)):totable())
    refusal.of("min")({ "column 1", "empty" }, none, across(2))
    refusal.of("sum")("2^27", {}, across(2 ^ 30))
  end)

  it("takes lists, and floats in a bit operation", function()
    expect.list({ 9, 12 }, pp.sum({ 1, 2, 3, 4, 5, 6 }, across(2)))
    expect.list({ false, true }, pp.reduce({ true, true, false, true }, "and", across(2)))
    expect.array("int64", { 5, 6 }, device.array({ 1, 2, 4, 6 }):reduce("or", across(2)))
    expect.list({ 3, 7 }, pp.sum({ 1, 2, 3, 4 }, { width = 2, across = false }))
  end)

  it("reports a lazy array's first fault, wherever it lies", function()
    local divisors = device.full(3 * 2100, 1, "int32")
    divisors[2090], divisors[2105] = 0, 0
    sweep.setups("faults", function()
      refusal.of("sum")("2090", pp.lazy("7 // x", { x = divisors }), across(2100))
    end)
    divisors = device.full(40 * 64, 1, "int32")
    divisors[9 * 64], divisors[11 * 64] = 0, 0 -- the CPU comes to the second sooner
    refusal.of("sum")("576", pp.lazy("7 // x", { x = divisors }), across(64))
  end)

  it("needs a width that divides the length", function()
    local a = device.zeros(6)
    refusal.of("sum")({ "across", "width" }, a, { across = true })
    refusal.of("argmax")({ "across", "width" }, a, { across = true, offsets = { 0, 6 } })
    refusal.of("mean")({ "4", "6" }, a, across(4))
    refusal.of("sum")({ "out", "2" }, a, across(2, { out = device.zeros(3) }))
  end)
end)
