local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local philox = require("spec.array.philox")
local refusal = require("spec.support.refusal")
local runtime = require("spec.support.runtime")
local sweep = require("spec.support.sweep")

describe("the Philox model", function()
  it("gives Random123's known answers", function()
    local ones = 0xffffffff
    assert.same(
      { 0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8 },
      philox.block({ 0, 0, 0, 0 }, { 0, 0 })
    )
    assert.same(
      { 0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd },
      philox.block({ ones, ones, ones, ones }, { ones, ones })
    )
    assert.same(
      { 0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1 },
      philox.block({ 0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344 }, { 0xa4093822, 0x299f31d0 })
    )
  end)
end)

describe("pp.random #device", function()
  local function check(dtype, options)
    local expected = dtypes.pack(philox.elements(1, 67, dtype, options), dtype)
    sweep.setups(("%s from %s"):format(dtype, tostring(options.min)), function(setup)
      for _, n in ipairs({ 67, list.unpack(sweep.around({ 1, 4, 8, 16, 32, 64 })) }) do
        local prefix = expected:sub(1, n * dtypes[dtype].width)
        expect.bytes(dtype, prefix, device.random(n, dtype, options), setup)
      end
    end)
  end

  local function distinct(a)
    local seen, values = {}, {}
    for _, value in ipairs(a:totable()) do
      values[#values + 1], seen[value] = not seen[value] and value or nil, true
    end
    table.sort(values)
    return values
  end

  for seed, dtype in ipairs(dtypes.numbers) do
    it("draws Philox's " .. dtype .. " values, by default and within bounds", function()
      check(dtype, { seed = seed })
      check(dtype, { seed = seed, min = dtypes[dtype].min == 0 and 3 or -3, max = 100 })
    end)

    it("draws the same " .. dtype .. " in every setup, across chunks", function()
      local n, options = 3 * sweep.CHUNK + 37, { seed = seed }
      local whole = device.random(n, dtype, options)
      for _, first in ipairs({ sweep.CHUNK - 2, 2 * sweep.CHUNK - 2, n - 5 }) do
        local expected = dtypes.pack(philox.elements(first, first + 5, dtype, options), dtype)
        expect.bytes(dtype, expected, whole:slice(first, first + 5))
      end
      sweep.setups(dtype, function(setup)
        expect.bytes(dtype, whole:tobytes(), device.random(n, dtype, options), setup)
      end)
    end)
  end

  it("draws float64 by default", function()
    expect.array(
      "float64",
      philox.elements(1, 3, "float64", { seed = 1 }),
      device.random(3, nil, { seed = 1 })
    )
  end)

  it("uses the whole seed, 0 included", function()
    for _, seed in ipairs({ 0, 2 ^ 32, 2 ^ 53 - 1 }) do
      check("uint64", { seed = seed })
    end
  end)

  if runtime.has_int64 then
    it("takes a seed and bounds beyond 2^53", function()
      local decimals =
        { seed = "9223372036854775807", min = "9007199254740993", max = "9007199254740999" }
      local options = {}
      for name, decimal in pairs(decimals) do
        options[name] = runtime.int64(decimal)
      end
      assert.same(
        philox.elements(1, 20, "int64", decimals),
        device.random(20, "int64", options):tostrings()
      )
    end)
  end

  it("takes one bound without the other", function()
    check("int8", { seed = 1, min = 120 })
    check("int64", { seed = 1, max = -5 })
    check("float32", { seed = 1, max = 10 })
    check("float64", { seed = 1, min = -1 })
  end)

  it("draws again rather than favour some integers", function()
    check("uint64", { seed = 2, min = 0, max = 2 ^ 63 }) -- about every second draw
    check("int64", { seed = 2, min = -2 ^ 63, max = 2 ^ 62 })
  end)

  it("includes both bounds for integers", function()
    assert.same(
      { -1, 0, 1 },
      distinct(device.random(200, "int32", { seed = 3, min = -1, max = 1 }))
    )
    assert.same({ 9 }, distinct(device.random(20, "uint8", { seed = 3, min = 9, max = 9 })))
  end)

  it("stays inside [min, max) where rounding would leave it", function()
    local options = { seed = 4, min = 1000.1, max = 1002 }
    assert.same({ 1000.5, 1001, 1001.5 }, distinct(device.random(500, "float16", options)))
    check("float16", options)
    check("float32", { seed = 4, min = 2 ^ 24, max = 2 ^ 24 + 4 })
    check("float64", { seed = 4, min = 1, max = 1 + 2 ^ -51 })
  end)

  it("stays finite between bounds whose distance overflows", function()
    local values =
      distinct(device.random(200, "float64", { seed = 5, min = -1.7e308, max = 1.7e308 }))
    assert.equal(200, #values)
    assert.is_true(values[1] >= -1.7e308 and values[1] < 0)
    assert.is_true(values[200] > 0 and values[200] < 1.7e308)
  end)

  it("differs from call to call without a seed", function()
    assert.are_not.equal(device.random(4):tobytes(), device.random(4):tobytes())
  end)

  it("refuses bounds with nothing between them, and bad seeds", function()
    local function refuses(facts, dtype, options)
      refusal.of("random")(facts, 4, dtype, device.options(options))
    end
    refuses({ "min", "max" }, "int32", { min = 5, max = 4 })
    refuses({ "min", "max" }, "float64", { min = 1, max = 1 })
    refuses("min", "float64", { min = 2 })
    refuses("float16", "float16", { min = 1000.1, max = 1000.2 })
    refuses("max", "float64", { max = math.huge })
    refuses("min", "float64", { min = dtypes.NAN })
    refuses({ "max", "300" }, "uint8", { max = 300 })
    refuses({ "max", "70000" }, "float16", { max = 70000 })
    refuses({ "min", "float32" }, "float32", { min = -1e39 })
    refuses({ "seed", "64 bits" }, nil, { seed = 2 ^ 64 })
    refuses({ "min", "0.5" }, "int32", { min = 0.5 })
    refuses({ "seed", "1.5" }, nil, { seed = 1.5 })
    refuses("seed", nil, { seed = true })
  end)
end)

describe("pp.random without a seed", function()
  it("differs from process to process", function()
    local code = "print(require('parprim').random(1, 'uint64'):tostrings()[1])"
    assert.are_not.equal(expect.script(code), expect.script(code))
  end)
end)
