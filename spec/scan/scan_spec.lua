local checks = require("spec.scan.checks")
local core = require("parprim.core")
local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local inputs = require("spec.reduce.inputs")
local list = require("spec.support.list")
local model = require("spec.reduce.model")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local sweep = require("spec.support.sweep")

local LONG = inputs.long_length

-- Both kinds of scan against the model, in every setup: fresh, into `out` and in place.
local function check(values, dtype, op, result_dtype, offsets, init)
  local a = inputs.array(values, dtype)
  local scans = { model.scan(op, values, offsets or { 0, #values }, result_dtype, init) }
  for kind, exclusive in ipairs({ false, true }) do
    local context = ("%s into %s, exclusive %s"):format(op, result_dtype, tostring(exclusive))
    local expected = model.result(scans[kind], result_dtype)
    local options = { op = op, offsets = offsets, exclusive = exclusive }
    options.dtype = result_dtype ~= model.folded_dtype(op, dtype) and result_dtype or nil
    if init ~= nil then
      options.init = model.plain(init, result_dtype)
    end
    checks.scan(a, options, expected, context)
  end
end

describe("pp.scan against the model #device", function()
  for seed, dtype in ipairs(dtypes.all) do
    it("scans " .. dtype .. " in segments, and whole from init", function()
      local random = prng.new(seed)
      for _, op in ipairs(inputs.ops(dtype)) do
        local folded = model.folded_dtype(op, dtype)
        local values, offsets = inputs.segments(random, op, dtype)
        check(values, dtype, op, folded, offsets)
        local init = inputs.values(random, 1, op, folded)[1]
        init = init == 0 and 1 or init
        check(inputs.values(random, 75, op, dtype), dtype, op, folded, nil, init)
        if folded ~= dtype and dtypes[dtype].limit then
          check(
            list.sub(values, 1, 110),
            dtype,
            op,
            dtype,
            { 0, 0, 41, 110 },
            model.value(3, dtype)
          )
        end
      end
    end)
  end
end)

describe("scans over many chunks #device", function()
  -- Small whole numbers, so that Lua's own arithmetic is the model for every dtype.
  local values = prng.new(11):ints(LONG, 0, 9)
  values[LONG - 9000] = 100

  for _, op in ipairs({ "sum", "max" }) do
    it("carry a running " .. op .. " from one to the next", function()
      for _, offsets in ipairs({ false, inputs.long_offsets }) do
        local scans = { model.scan(op, values, offsets or { 0, LONG }, "float64", 2) }
        scans = { device.array(scans[1]), device.array(scans[2]) }
        for i, dtype in ipairs({ "uint8", "int32", "int64", "float16", "float32", "float64" }) do
          local a, exclusive = device.array(values, dtype), i % 2 == (offsets and 0 or 1)
          local options = { op = op, init = 2, offsets = offsets or nil, exclusive = exclusive }
          options.dtype = dtype == "int32" and dtype or model.folded_dtype(op, dtype)
          local bytes = scans[exclusive and 2 or 1]:astype(options.dtype):tobytes()
          sweep.setups(dtype, function(setup)
            local copy = a:copy()
            options.out = options.dtype == dtype and copy or nil
            expect.bytes(options.dtype, bytes, pp.scan(copy, options), setup)
          end)
        end
      end
    end)
  end

  it("stay within 1e-5 of the exact float32 sum", function()
    local a = device.full(LONG, 0.1, "float32")
    a[1] = 2 ^ 22
    local tenth = a[2]
    sweep.setups("float32", function(setup)
      for i, sum in ipairs(a:scan():totable()) do
        local exact = 2 ^ 22 + (i - 1) * tenth
        if math.abs(sum - exact) > 1e-5 * exact then
          error(("%s: element %d is %.9g, not %.9g"):format(setup, i, sum, exact))
        end
      end
    end)
  end)

  it("keep a product's sign far below the least float, and come back from there", function()
    local tiny, huge = 2 ^ -600, 2 ^ 600
    local a = device.array({ tiny, tiny, tiny, 3, -1, huge, huge, huge })
    local minus_zero = dtypes.NEGATIVE_ZERO
    local expected = { tiny, 0, 0, 0, minus_zero, minus_zero, -3 * tiny, -3 }
    sweep.setups("float64", function(setup)
      expect.array("float64", expected, a:scan({ op = "product" }), setup)
    end)
  end)

  it(
    "carry a product's sign and exponent, which no float could hold, from one to the next",
    function()
      local random, powers, power = prng.new(12), {}, 0
      local factors = list.build(LONG, function(i)
        local goal = i % 20000 < 9000 and -3000 or 20 -- so far down that results vanish, and back
        local step = (power < goal and 1 or -1) * (i % 1500 == 0 and 100 or random:int(0, 3))
        power = power + step
        powers[i] = (i % 2 == 0 and 1 or -1) * (power < -1000 and 0 or 2 ^ power)
        return -2 ^ step
      end)
      local expected = device.array(powers)
      local is_told = expected:transform("~=", 0)
      sweep.setups("product", function(setup)
        for _, dtype in ipairs({ "float32", "float64" }) do
          local got = device.array(factors, dtype):scan({ op = "product", dtype = "float64" })
          expect.bytes("float64", expected:select(is_told):tobytes(), got:select(is_told), setup)
        end
      end)
    end
  )

  it("keep an infinity to the end, or until it meets what makes a NaN", function()
    local inf = math.huge
    local sums, factors = device.full(5000, 1, "float32"), device.array({ 2, inf, -0.5, 3, 0, 1 })
    sums[2], sums[4500] = inf, -inf
    sweep.setups("floats", function(setup)
      local s = sums:scan()
      expect.list({ 1, inf, inf, dtypes.NAN }, { s[1], s[2], s[4499], s[5000] }, setup)
      local products = { 2, inf, -inf, -inf, dtypes.NAN, dtypes.NAN }
      expect.array("float64", products, factors:scan({ op = "product" }), setup)
    end)
  end)

  it("come back from beyond the range of their dtype", function()
    local big, inf = 2 ^ 127, math.huge
    local a = device.zeros(3000, "float32")
    a[1], a[2], a[2000], a[2001], a[2002], a[2003] = big, big, -big, -big, -big, big
    sweep.setups("float32", function(setup)
      local s = a:scan()
      expect.list({ big, inf, big, -big, 0 }, { s[1], s[1999], s[2000], s[2002], s[3000] }, setup)
    end)
    local products = device.array({ 2 ^ 900, -2 ^ 900, 2 ^ -1000, 0, inf }):scan({ op = "product" })
    expect.array("float64", { 2 ^ 900, -inf, -2 ^ 800, dtypes.NEGATIVE_ZERO, dtypes.NAN }, products)
  end)
end)

describe("rounded scans", function()
  it("have the same bits on every instruction set and thread count", function()
    for _, dtype in ipairs(dtypes.floats) do
      local a = pp.random(LONG, dtype, { seed = 3, min = 0.9, max = 1.103 })
      for _, op in ipairs({ "sum", "product" }) do
        local options = { op = op, init = 0.3, offsets = inputs.long_offsets }
        local first = a:scan(options)
        local from = options.offsets[6] + 1
        sweep.setups(dtype .. " " .. op, function(setup)
          expect.bytes(first.dtype, first:tobytes(), a:scan(options), setup)
          local alone = a:slice(from):scan({ op = op, init = 0.3 })
          expect.bytes(first.dtype, first:slice(from):tobytes(), alone, setup)
        end)
      end
    end
  end)
end)

describe("a scan of more chunks than one round takes", function()
  it("carries its total into the next", function()
    local n = inputs.ROUND + sweep.CHUNK + 5
    local a = pp.zeros(n, "uint8")
    a[2], a[inputs.ROUND + 2], a[n] = 1, 2, 4
    sweep.with_threads(3, pp.scan, a, { dtype = "uint8", out = a })
    expect.array("uint8", { 1, 1, 3 }, a:slice(inputs.ROUND, inputs.ROUND + 2))
    expect.array("uint8", { 3, 7 }, a:slice(-2))
    a:free()
  end)
end)

describe("a scan too large for the cache", function()
  it("has the bits of one in place, at any alignment", function()
    for _, dtype in ipairs({ "int32", "float32", "float64" }) do
      local a = pp.random(1600003, dtype, { seed = 5 })
      local copy, room = a:copy(), pp.zeros(#a + 1, dtype)
      copy:scan({ dtype = dtype, out = copy })
      sweep.setups(dtype, function(setup)
        for first = 1, 2 do
          local out = room:fill(0):slice(first, first - 3)
          assert(a:scan({ dtype = dtype, out = out }):transform("==", copy):min(), setup)
        end
      end)
    end
  end)
end)

describe("pp.scan #device", function()
  it("widens uint8 and bool, unless dtype names an integer's own", function()
    local a = device.array({ 200, 100, 1 }, "uint8")
    expect.array("uint64", { 200, 300, 301 }, a:scan())
    expect.array("uint8", { 200, 44, 45 }, a:scan({ dtype = "uint8" }))
    assert.equal(300, device.full(300, true):scan():max())
  end)

  it("works in float64 on any floats, if dtype says so", function()
    for _, dtype in ipairs({ "float16", "float32" }) do
      -- The sums need over 24 bits, and under 53.
      local a = device.array(prng.new(5):picks(LONG, { 1000, 2 ^ -14, -0.75 }), dtype)
      local offsets = inputs.long_offsets
      for _, op in ipairs({ "sum", "min", "max" }) do
        local init = 2 ^ -15 + 1001
        local expected = model.scan(op, a:totable(), offsets, "float64", init)
        sweep.check(dtype .. " " .. op, { sweep.result(expected, "float64") }, function(out)
          return a:scan({ op = op, dtype = "float64", init = init, offsets = offsets, out = out })
        end)
      end
      local products = device.full(3, 2047, dtype):scan({ op = "product", dtype = "float64" })
      expect.array("float64", { 2047, 2047 ^ 2, 2047 ^ 3 }, products)
    end
  end)

  it("keeps one segment's rounding and NaN from the next", function()
    local a = device.array({ 2 ^ 100, 1, 2, dtypes.NAN, 3 }, "float32")
    expect.array(
      "float32",
      { 2 ^ 100, 1, 3, dtypes.NAN, 3 },
      a:scan({ offsets = { 0, 1, 3, 4, 5 } })
    )
  end)

  it("scans nothing, and whole floats' bits", function()
    expect.array("int64", {}, device.zeros(0, "int8"):scan({ exclusive = true }))
    expect.array("float64", {}, device.zeros(0):scan({ offsets = { 0, 0 } }))
    expect.array("int64", { 1, 3, 7 }, device.array({ 1, 2, 4 }):scan({ op = "or" }))
  end)

  it("refuses wrong calls", function()
    local a, refuses = device.array({ 1, 2, 3 }, "int32"), refusal.of("scan")
    refuses({ "dtype", "int32 or a wider integer dtype", "int16" }, a, { dtype = "int16" })
    refuses({ "dtype", "bool" }, device.zeros(1, "bool"), { dtype = "bool" })
    refuses({ "dtype", "float32 or float64" }, device.zeros(1, "float16"), { dtype = "float16" })
    refuses({ "dtype", "be float64 for", "float32" }, device.zeros(1), { dtype = "float32" })
    refuses({ "dtype", "be int64 for" }, device.zeros(1), { op = "or", dtype = "float64" })
    refuses({ "init", "0.5" }, a, { init = 0.5 })
    refuses({ "init", "int32" }, a, { init = 2 ^ 31, dtype = "int32" })
    refuses({ "exclusive", "1" }, a, { exclusive = 1 })
    refuses({ "op", "false" }, a, { op = false })
    refuses({ "out", "int64" }, device.zeros(3, "int32"), { out = a })
    refuses("overlap", a:slice(1, 2), { dtype = "int32", out = a:slice(2, 3) })
    refuses({ "offsets", "end" }, a, { offsets = { 0, 4 }, dtype = "int32", out = a })
  end)
end)

describe("scans of lists", function()
  it("give lists, and take the dtype that they are given", function()
    assert.equal("1 3 6", table.concat(pp.scan({ 1, 2, 3 }), " "))
    expect.list(
      { 0.5, 1.5, 0.5 },
      pp.scan({ 1, 2, 3 }, { init = 0.5, exclusive = true, offsets = { 0, 2, 3 } })
    )
    expect.list({ 1, 1, 2 }, pp.scan({ true, false, true }))
    expect.list({ 200, 44 }, pp.scan({ 200, 100 }, { dtype = "uint8" }))
    expect.array("float32", { 1, 3 }, pp.scan({ 1, 2 }, { out = pp.zeros(2, "float32") }))
    expect.list({}, pp.scan({}))
  end)
end)

describe("pp.offsets #device", function()
  it("starts at 0 and adds up lengths of any numeric dtype", function()
    for _, dtype in ipairs(dtypes.numbers) do
      local lengths = device.array({ 0, 127, 127, 0, 5 }, dtype)
      sweep.check(dtype, { sweep.result({ 0, 0, 127, 254, 254, 259 }, "int64") }, function(out)
        return lengths:offsets({ out = out })
      end)
    end
    expect.array("int64", { 0 }, pp.offsets(device.zeros(0)))
    assert.equal("0 2 5", table.concat(pp.offsets({ 2, 3 }), " "))
  end)

  it("reaches the top of int64, and no further", function()
    local most = device.array({ "9223372036854775806", 1, 0 }, "uint64")
    assert.equal("9223372036854775807", most:offsets():tostrings()[4])
    refusal.of("offsets")("overflows", device.full(4, 2 ^ 62, "int64"))
  end)

  it("refuses what is no length", function()
    local refuses = refusal.of("offsets")
    refuses(
      { "lengths[2]", "-1" },
      device.array({ 1, -1 }, "int8"),
      { out = device.zeros(3, "int64") }
    )
    refuses({ "lengths[1]", "1.5" }, device.array({ 1.5 }))
    refuses({ "lengths", "bool" }, device.zeros(1, "bool"))
    refuses({ "lengths[1]", "int64" }, device.array({ 2 ^ 63 }, "uint64"))
  end)
end)

describe("long segments on threads", function()
  it("go side by side, unless one is worth several threads", function()
    local ones = pp.full(2000000, 1, "int8")
    local function count_jobs(lengths)
      local offsets, cap = pp.offsets(pp.array(lengths)), pp.threading.set_max_threads(8)
      core.time_jobs(true)
      local counts = ones:scan({ offsets = offsets, dtype = "int32" })
      local jobs = core.time_jobs(false)
      pp.threading.set_max_threads(cap)
      expect.array("int32", lengths, counts:gather(offsets:slice(2)))
      return jobs
    end
    assert.equal(1, count_jobs(list.repeated(10, 200000)))
    assert.equal(3, count_jobs({ 200000, 1600000, 200000 })) -- and its upsweep and downsweep
  end)
end)
