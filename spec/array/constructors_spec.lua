local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local sweep = require("spec.support.sweep")

local function lengths_for(dtype, turn)
  return { sweep.long_lengths[turn % 4 + 1], list.unpack(sweep.short_lengths(dtype)) }
end

describe("pp.array #device", function()
  for seed, dtype in ipairs(dtypes.all) do
    it("makes " .. dtype .. " from a list, and a list again", function()
      local random = prng.new(seed)
      for _, n in ipairs(lengths_for(dtype, seed)) do
        local values = random:picks(n, dtypes.samples(dtype))
        local a = device.array(values, dtype)
        expect.bytes(dtype, dtypes.pack(values, dtype), a)
        expect.list(values, a:totable())
      end
    end)
  end

  it("copies an array, in its own dtype by default", function()
    local source = device.array({ 1, 2, 3 }, "int16")
    local same, wider = device.array(source), device.array(source, "float32")
    source:fill(0)
    expect.array("int16", { 1, 2, 3 }, same)
    expect.array("float32", { 1, 2, 3 }, wider)
  end)

  it("checks an array's values as a store does, where astype would convert", function()
    local refuses = refusal.of("array")
    refuses({ "2", "1.5" }, device.array({ 7, 1.5 }), "int32")
    refuses({ "2", "300" }, device.array({ 7, 300 }, "int32"), "uint8")
    refuses("true", device.array({ true }), "uint8")
    refuses("bool", device.array({ 1 }), "bool")
    expect.array("int8", { 7, -2 }, device.array(device.array({ 7, -2 }), "int8"))
  end)

  it("refuses what is no list or array", function()
    refusal.of("array")("values")
    for _, other in ipairs({ 3, "abc", true, print, io.stdout }) do
      refusal.of("array")("values", other)
    end
  end)
end)

describe("pp.zeros and pp.full #device", function()
  for seed, dtype in ipairs(dtypes.all) do
    it("fill " .. dtype .. ", in reused memory too", function()
      local value = dtype == "bool" or 100
      for _, n in ipairs(lengths_for(dtype, seed)) do
        sweep.setups(n .. " elements", function(setup)
          local full = device.full(n, value, dtype)
          expect.bytes(dtype, dtypes.encode(value, dtype):rep(n), full, setup)
          full:free()
          expect.bytes(dtype, ("\0"):rep(n * dtypes[dtype].width), device.zeros(n, dtype), setup)
        end)
      end
    end)
  end

  it("give zeros where a large array has just been", function()
    local n = 2 ^ 19
    device.full(n, 1.5):free()
    expect.bytes("float64", ("\0"):rep(8 * n), device.zeros(n))
  end)

  it("default to float64, or to bool for a boolean", function()
    expect.array("float64", { 0, 0 }, device.zeros(2))
    expect.array("float64", { 7, 7 }, device.full(2, 7))
    expect.array("bool", { false, false }, device.full(2, false))
  end)

  it("check the value even for no elements", function()
    refusal.of("full")("300", 0, 300, "uint8", device.options())
    refusal.of("full")("value", 3)
  end)
end)

describe("pp.range #device", function()
  local function check(first, last, dtype, step, length)
    local values = list.build(length or math.floor((last - first) / step) + 1, function(i)
      return (step > 0 and math.min or math.max)(first + dtypes.product(i - 1, step), last)
    end)
    local bytes = dtypes.pack(values, dtype)
    sweep.setups(("%s from %s to %s by %s"):format(dtype, first, last, step), function(setup)
      expect.bytes(dtype, bytes, device.range(first, last, dtype, { step = step }), setup)
    end)
  end

  it("counts by 1 in int64 by default", function()
    expect.array("int64", { -1, 0, 1, 2 }, device.range(-1, 2))
  end)

  for _, dtype in ipairs(dtypes.numbers) do
    it("steps up and down in " .. dtype .. ", never past the last", function()
      for _, step in ipairs({ 1, 2, 7, 200 }) do
        for _, last in ipairs({ 3, 4, 34, 35, 36, 127 }) do
          check(3, last, dtype, step)
          check(last, 3, dtype, -step)
        end
      end
    end)
  end

  it("is empty when the step leads away from the last", function()
    expect.array("int64", {}, device.range(1, 0))
    expect.array("int64", {}, device.range(5, -5))
    expect.array("int64", {}, device.range(1, 0, nil, { step = 3 }))
    expect.array("float32", {}, device.range(0, 0.5, "float32", { step = -1 }))
  end)

  it("multiplies a fractional step, so that no error builds up", function()
    for _, dtype in ipairs(dtypes.floats) do
      check(0, 1, dtype, 0.1)
      check(100.5, -7, dtype, -0.3)
    end
  end)

  it("keeps a last element that rounding has put just beyond the end", function()
    for _, dtype in ipairs(dtypes.floats) do
      check(0.1, 0.3, dtype, 0.1, 3)
      check(0.3, 0, dtype, -0.1, 4)
      check(0.1 + 0.2, 0.3, dtype, 1, 1)
    end
    check(0, 0.3 - 1e-15, "float64", 0.1, 3)
    check(2 ^ 60, 2 ^ 60 + 2 ^ 9, "float64", 2 ^ 9, 2) -- the next is near, but so is this one
  end)

  it("counts decimal steps as whole numbers do", function()
    local random = prng.new(11)
    for _ = 1, 300 do
      local scale, steps = 10 ^ random:int(1, 6), random:int(0, 40)
      local first, step = random:int(-9999, 9999), random:int(1, 99) * random:pick({ -1, 1 })
      local last = (first + steps * step) / scale
      local a = device.range(first / scale, last, "float64", { step = step / scale })
      assert.equal(steps + 1, #a)
      assert.is_true((last - a[#a]) * step >= 0 and math.abs(last - a[#a]) < 1e-11)
    end
  end)

  it("refuses elements that a float dtype would make infinite", function()
    local refuses = refusal.of("range")
    refuses({ "last", "float16" }, 1, 70000, "float16", device.options())
    refuses({ "first", "float32" }, 1e39, 0, "float32", device.options({ step = -1e38 }))
    refuses("too wide", -1e308, 1e308, "float64", device.options({ step = 1e308 }))
    check(0, 70000, "float16", 60000)
  end)

  it("takes its dtype and device from out, as pp.random does", function()
    local out = device.zeros(3, "float32")
    expect.bytes("float32", dtypes.pack({ 1, 2, 3 }, "float32"), pp.range(1, 3, { out = out }))
    local drawn = pp.random(3, "float32", { seed = 4 }):tobytes()
    expect.bytes("float32", drawn, pp.random(3, { seed = 4, out = out }))
    assert.equal(drawn, out:tobytes())
  end)

  it("counts across chunks", function()
    for _, n in ipairs(sweep.long_lengths) do
      check(-5, 3 * n - 6, "int32", 3)
    end
    check(0.5, sweep.CHUNK, "float64", 0.4)
  end)

  it("spans a whole integer dtype", function()
    check(-128, 127, "int8", 1)
    check(255, 0, "uint8", -255)
    check(-2 ^ 63, 2 ^ 62, "int64", 2 ^ 62)
    check(0, 3 * 2 ^ 62, "uint64", 2 ^ 62)
  end)

  it("needs only its elements to fit", function()
    check(0, 256, "uint8", 100)
    check(1, 4.5, "int32", 1)
  end)

  it("refuses what it cannot count", function()
    local function refuses(facts, first, last, dtype, step)
      refusal.of("range")(facts, first, last, dtype, device.options({ step = step }))
    end
    refuses("first", nil, 3)
    refuses("last", 1, nil)
    refuses("last", 1, "ten", "float64")
    refuses({ "step", "0" }, 1, 3, nil, 0)
    refuses({ "step", "0" }, 1, 3, "float64", 0)
    refuses("step", 1, 3, "float64", dtypes.NAN)
    refuses("first", dtypes.NAN, 3, "float64")
    refuses({}, 1, math.huge, "float64")
    refuses("1.5", 1.5, 3)
    refuses("0.5", 1, 3, "int32", 0.5)
    refuses("uint8", 250, 260, "uint8")
    refuses("uint8", 3, -1, "uint8", -1)
    refuses("bool", 0, 1, "bool")
    refuses({}, 0, 2 ^ 40)
    refuses({}, -2 ^ 63, 2 ^ 63 - 1024)
    refuses({}, 0, 1, "float64", 1e-300)
  end)
end)

describe("pp.frombytes and tobytes #device", function()
  it("carry any bytes in every dtype", function()
    local bytes = prng.new(1):bytes(512)
    for _, dtype in ipairs(dtypes.numbers) do
      expect.bytes(dtype, bytes, device.frombytes(bytes, dtype))
      expect.bytes(dtype, "", device.frombytes("", dtype))
    end
  end)

  it("copy", function()
    local bytes = string.char(1, 2)
    local a = device.frombytes(bytes, "uint8")
    local before = a:tobytes()
    a:fill(9)
    assert.same({ 1, 2, 1, 2 }, { (bytes .. before):byte(1, -1) })
  end)

  it("hold any nonzero bool byte true", function()
    local a = device.frombytes("\0\1\2\128", "bool")
    expect.list({ false, true, true, true }, a:totable())
    assert.is_true(a[3])
  end)

  it("refuse a part of an element, and what is no string", function()
    local refuses = refusal.of("frombytes")
    refuses({ "7", "int32" }, "1234567", "int32")
    refuses("string", 1234, "uint8")
    refuses("string", nil, "uint8")
    refuses("dtype", "1234")
  end)
end)

describe("every constructor #device", function()
  local SIZED = { "zeros", "full", "random" }

  local function arguments(name, n, dtype, options)
    if name == "full" or name == "range" then
      return n, 1, dtype, options
    end
    return name == "array" and { n } or n, dtype, options
  end

  for _, name in ipairs(SIZED) do
    it("refuses a bad length, and one above 2^40 at once: " .. name, function()
      local function refuses(facts, n, dtype)
        refusal.of(name)(facts, arguments(name, n, dtype, device.options()))
      end
      refuses({ "n", "-1" }, -1)
      refuses({ "n", "2.5" }, 2.5)
      refuses({ "n", "1099511627777" }, 2 ^ 40 + 1, "uint8")
      refuses("n", nil)
      for _, n in ipairs({ 2 ^ 61, 2 ^ 63, 2 ^ 64, math.huge, dtypes.NAN, "three", true }) do
        refuses("n", n)
      end
    end)
  end

  for _, name in ipairs({ "array", "range", list.unpack(SIZED) }) do
    it("refuses an unknown dtype or device: " .. name, function()
      local refuses = refusal.of(name)
      refuses({ "dtype", "float" }, arguments(name, 1, "float"))
      refuses("dtype", arguments(name, 1, "int8\0"))
      refuses("dtype", arguments(name, 1, 32))
      refuses({ "device", "gpu" }, arguments(name, 1, "int8", { device = "gpu" }))
      refuses("device", arguments(name, 1, "int8", { device = 0 }))
    end)

    it("makes its array on the CPU unless told otherwise: " .. name, function()
      assert.equal("cpu", pp[name](arguments(name, 1)).device)
      assert.equal(device.full_name, pp[name](arguments(name, 1, nil, device.options())).device)
    end)
  end
end)
