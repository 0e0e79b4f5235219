-- Scans in reverse, down columns, and into wider integers.
local checks = require("spec.scan.checks")
local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local inputs = require("spec.reduce.inputs")
local list = require("spec.support.list")
local model = require("spec.reduce.model")
local order = require("spec.scan.order")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local sweep = require("spec.support.sweep")

local INF, LONG = math.huge, inputs.long_length

-- Fresh, into `out` and in place. `in_turn` has the values in the order of the scan, and
-- `options.init` is in the model's form.
local function check(in_turn, dtype, options)
  local positions, offsets = order.of(#in_turn, options)
  local result_dtype = options.dtype or model.folded_dtype(options.op, dtype)
  local scans = { model.scan(options.op, in_turn, offsets, result_dtype, options.init) }
  local expected = order.put(scans[options.exclusive and 2 or 1], positions)
  expected = model.result(expected, result_dtype)
  local a = inputs.array(order.put(in_turn, positions), dtype)
  options = list.merge(options, { init = options.init and model.plain(options.init, result_dtype) })
  checks.scan(a, options, expected, dtype .. ", " .. order.describe(options))
end

local function lively(random, n, dtype, options)
  local values, _, offsets = {}, order.of(n, options)
  for segment = 1, #offsets - 1 do
    local length = offsets[segment + 1] - offsets[segment]
    for _, value in ipairs(inputs.values(random, length, options.op, dtype)) do
      values[#values + 1] = value
    end
  end
  return values
end

describe("scans in other directions #device", function()
  for seed, dtype in ipairs(dtypes.all) do
    it("agree with the model in " .. dtype, function()
      local random = prng.new(seed)
      for nth, op in ipairs(inputs.ops(dtype)) do
        local folded = model.folded_dtype(op, dtype)
        local init = inputs.values(random, 1, op, folded)[1]
        init = init == 0 and 1 or init
        local own = dtypes[dtype].limit and dtype or nil
        local turn = (nth + seed) % 2 == 0
        for _, shape in ipairs({
          { 110, { offsets = { 0, 0, 1, 4, 4, 39, 110 }, reverse = true, exclusive = turn } },
          { 57, { width = 3, across = true, reverse = turn, exclusive = not turn, dtype = own } },
          { 172, { width = 43, across = true, reverse = not turn, exclusive = turn, dtype = own } },
          {
            36,
            { width = 9, across = true, exclusive = not turn, init = init },
          },
        }) do
          local options = list.merge(shape[2], { op = op })
          check(lively(random, shape[1], dtype, options), dtype, options)
        end
      end
    end)
  end

  -- Small whole numbers, so that Lua's own arithmetic is the model for every dtype.
  local function check_long(n, shape)
    local values = prng.new(n):ints(n, 0, 9)
    values[n - 900], values[1100] = 100, 50
    local positions, offsets = order.of(n, shape)
    local in_turn = order.take(values, positions)
    for _, op in ipairs({ "sum", "max" }) do
      local scans = { model.scan(op, in_turn, offsets, "float64", 2) }
      local kind = shape.exclusive and 2 or 1
      local expected = device.array(order.put(scans[kind], positions))
      for _, dtype in ipairs({ "uint8", "int32", "float16", "float32", "float64" }) do
        local a, options = device.array(values, dtype), list.merge(shape, { op = op, init = 2 })
        options.dtype = dtypes.is_float(dtype) and model.folded_dtype(op, dtype) or "int32"
        local bytes = expected:astype(options.dtype):tobytes()
        sweep.setups(dtype .. ", " .. order.describe(options), function(setup)
          local copy = a:copy()
          options.out = options.dtype == dtype and copy or nil
          expect.bytes(options.dtype, bytes, pp.scan(copy, options), setup)
        end)
      end
    end
  end

  it("carry a result back from chunk to chunk", function()
    check_long(LONG, { reverse = true })
    check_long(LONG, { reverse = true, offsets = inputs.long_offsets, exclusive = true })
    check_long(7 * 700, { reverse = true, width = 7 })
  end)

  it("carry a result down many rows, and along wide ones", function()
    local scale = device.is_cpu and 3 or 1
    check_long(scale * 5 * 2500, { across = true, width = 5, reverse = true })
    check_long(scale * 11 * 1100, { across = true, width = 11, exclusive = true })
    check_long(scale * 4200 * 3, { across = true, width = 4200, reverse = true })
    check_long(2100, { across = true, width = 1, exclusive = true })
    check_long(2100, { across = true, width = 2100 })
  end)

  it("stay within 1e-5 of the exact float32 sum", function()
    local n = LONG - LONG % 2
    for _, options in ipairs({ { reverse = true }, { across = true, width = 2 } }) do
      local a, positions, offsets = device.full(n, 0.1, "float32"), order.of(n, options)
      local tenth = a[1]
      a[positions[1]] = 2 ^ 22
      sweep.setups(order.describe(options), function(setup)
        local sums = a:scan(options):totable()
        for turn = 1, offsets[2] do
          local exact = 2 ^ 22 + (turn - 1) * tenth
          assert(math.abs(sums[positions[turn]] - exact) <= 1e-5 * exact, setup)
        end
      end)
    end
  end)

  it("come back from beyond the range of their dtype", function()
    local tiny, huge, minus_zero = 2 ^ -600, 2 ^ 600, dtypes.NEGATIVE_ZERO
    local factors = { tiny, tiny, tiny, 3, -1, huge, huge, huge, huge, huge, tiny, 0, INF }
    local products = { tiny, 0, 0, 0, minus_zero, minus_zero, -3 * tiny, -3, -3 * huge, -INF }
    products[11], products[12], products[13] = -3 * huge, minus_zero, dtypes.NAN
    local big = 2 ^ 127
    for _, case in ipairs({
      { "product", "float64", factors, products },
      { "sum", "float32", { big, big, -big, -big }, { big, INF, big, 0 } },
    }) do
      local op, dtype, values, expected = list.unpack(case)
      for _, width in ipairs({ 1, 2, 9 }) do
        local function rows_of(column)
          return list.build(#column * width, function(i)
            return column[#column + 1 - math.ceil(i / width)]
          end)
        end
        local options = { op = op, reverse = true, across = width > 1 }
        options.width = width > 1 and width or nil
        sweep.setups(op .. " by " .. width, function(setup)
          local a = device.array(rows_of(values), dtype)
          expect.array(dtype, rows_of(expected), a:scan(options), setup)
        end)
      end
    end
  end)

  it("scan nothing", function()
    local none = device.zeros(0, "float32")
    expect.array("float32", {}, none:scan({ reverse = true, offsets = { 0, 0 } }))
    expect.array("float32", {}, none:scan({ across = true, width = 2 ^ 40, decay = none }))
  end)

  it("refuse wrong calls", function()
    local a, refuses = device.zeros(4), refusal.of("scan")
    refuses({ "across", "width" }, a, { across = true })
    refuses({ "across", "width" }, a, { across = true, offsets = { 0, 2, 4 } })
    refuses({ "width", "3" }, a, { across = true, width = 3 })
    refuses({ "reverse", "1" }, a, { reverse = 1 })
  end)
end)

describe("rounded scans", function()
  it("in reverse have the bits of those of the reversed elements", function()
    for _, dtype in ipairs({ "float32", "float64" }) do
      local a = pp.random(LONG, dtype, { seed = 3, min = 0.9, max = 1.103 })
      for _, options in ipairs({ { op = "sum" }, { op = "product" }, { decay = 0.999 } }) do
        local bytes = a:reverse():scan(options):reverse():tobytes()
        sweep.setups(dtype .. ", " .. order.describe(options), function(setup)
          expect.bytes(dtype, bytes, a:scan(list.merge(options, { reverse = true })), setup)
        end)
      end
    end
  end)

  it("give a column the same bits whatever is beside it", function()
    for _, shape in ipairs({ { 9000, 3 }, { 3100, 13 }, { 1100, 600 } }) do
      local rows, width = list.unpack(shape)
      local a = pp.random(rows * width, { seed = 4, min = 0.9, max = 1.103 })
      for _, options in ipairs({ { op = "sum" }, { op = "product" }, { decay = 0.999 } }) do
        options.across, options.width = true, 1
        local bytes = a:column(width, width):scan(options):tobytes()
        options.width = width
        sweep.setups(order.describe(options), function(setup)
          expect.bytes("float64", bytes, a:scan(options):column(width, width), setup)
        end)
      end
    end
  end)
end)

describe("a scan into wider integers #device", function()
  it("agrees with the model for each pair of dtypes", function()
    local random = prng.new(1)
    local integers = list.filter(dtypes.all, function(dtype)
      return dtypes[dtype].limit
    end)
    for _, own in ipairs(integers) do
      for _, dtype in ipairs(integers) do
        if dtypes[dtype].width > dtypes[own].width then
          -- An unsigned dtype wraps a negative sum, but refuses a negative minimum.
          local holds_all = dtypes[dtype].signed or not dtypes[own].signed
          local other = random:pick(holds_all and inputs.ops(own) or { "product" })
          for _, op in ipairs({ "sum", other }) do
            local options = { op = op, dtype = dtype, exclusive = op ~= "sum" }
            check(lively(random, 41, own, options), own, options)
          end
        end
      end
    end
  end)

  it("counts booleans in any of them", function()
    expect.array(
      "uint8",
      { 1, 1, 2 },
      device.array({ true, false, true }):scan({ dtype = "uint8" })
    )
  end)

  it("makes an integral image", function()
    local width, height = 37, 11
    local pixels = prng.new(2):ints(width * height, 0, 255)
    local expected = list.build(#pixels, function(i)
      local sum = 0
      for j = 1, i do
        sum = sum + ((j - 1) % width <= (i - 1) % width and pixels[j] or 0)
      end
      return sum
    end)
    local sums =
      device.array(pixels, "uint8"):scan({ width = width, across = true, dtype = "int32" })
    expect.array("int32", expected, sums:scan({ width = width, dtype = "int32", out = sums }))
  end)

  it("is refused where it has no meaning", function()
    local a, refuses = device.array({ 1, -2 }, "int16"), refusal.of("scan")
    refuses({ "int16 or a wider integer dtype", "uint16" }, a, { dtype = "uint16" })
    refuses({ "int16 or a wider integer dtype", "float32" }, a, { dtype = "float32" })
    refuses({ "be int64 for", "uint64" }, device.zeros(1, "int64"), { dtype = "uint64" })
    refuses({ "a[2]", "-2", "uint32" }, a, { op = "min", dtype = "uint32" })
    refuses({ "be bool for" }, device.zeros(1, "bool"), { op = "max", dtype = "int32" })
  end)
end)
