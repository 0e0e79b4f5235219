-- Reductions of lazy arrays. reduce_spec.lua holds those of stored arrays to a model.
local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local inputs = require("spec.reduce.inputs")
local list = require("spec.support.list")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local sweep = require("spec.support.sweep")

local CHUNK = sweep.CHUNK

-- The CPU computes pieces of 8 KiB.
local PIECES = { 1024, 2048, 4096, 8192 }

local function offsets_of(lengths)
  return pp.offsets(device.array(lengths, "int64"))
end

--- Many short segments, then those around a piece, a row of empty ones, and long ones.
local function mixed_offsets()
  local lengths = prng.new(1):ints(device.is_cpu and 1500 or 100, 0, 20)
  local longer = { 0, 600, 700, 1, 0, 5000, 0 }
  if device.is_cpu then
    longer = { 600, 700, 0, CHUNK, 3 * CHUNK + 5, CHUNK + 1, list.unpack(sweep.around(PIECES)) }
    for _ = 1, 9000 do
      longer[#longer + 1] = 0
    end
  end
  for _, length in ipairs(longer) do
    lengths[#lengths + 1] = length
  end
  return offsets_of(lengths)
end

--- Floats whose sums and products depend on the order, where a GPU need not keep to it.
local function elements(n, dtype, op)
  if dtype == "bool" then
    return device.random(n, "uint8", { seed = n }):transform(op == "and" and ">" or "<", 1)
  elseif not dtypes.is_float(dtype) then
    local odd = pp.transform(device.random(n, dtype, { seed = n }), "or", 1)
    return op == "product" and odd or device.random(n, dtype, { seed = n })
  elseif not device.is_cpu then
    return device.array(inputs.values(prng.new(n), n, op, dtype), dtype)
  end
  local least, greatest = -1, 1
  if op == "product" then
    least, greatest = 0.99, 1.01
  end
  return device.random(n, dtype, { seed = n, min = least, max = greatest })
end

local function same_as_stored(name, a, op, options, context)
  local arguments = op and { op, options } or { options }
  local expected = inputs.tidied(pp[name](a, list.unpack(arguments)))
  local lazy = pp.lazy("x", { x = a })
  sweep.setups(context, function(setup)
    local actual = inputs.tidied(pp[name](lazy, list.unpack(arguments)))
    expect.bytes(expected.dtype, expected:tobytes(), actual, setup)
  end)
end

describe("a reduction of a lazy array #device", function()
  for _, dtype in ipairs(device.is_cpu and dtypes.all or { "uint8", "float32" }) do
    it("has the bits of the stored one in " .. dtype, function()
      local offsets = mixed_offsets()
      local n = offsets[#offsets]
      for _, op in ipairs(inputs.ops(dtype)) do
        local a, is_extreme = elements(n, dtype, op), op == "min" or op == "max"
        local cuts = { { offsets = offsets }, { width = n }, { width = 10 }, { width = 1025 } }
        for nth, options in ipairs(cuts) do
          local part, context = a:slice(1, n - n % (options.width or 1)), op .. ", cut " .. nth
          if is_extreme then
            same_as_stored("arg" .. op, part, nil, options, "arg" .. context)
            options.empty = dtype ~= "bool" and 1
          end
          same_as_stored("reduce", part, op, options, context)
        end
      end
    end)
  end

  it("gives single values", function()
    local n = inputs.long_length
    local distances = pp.lazy("abs(i % 3000 - 2500)", nil, device.options({ length = n }))
    local total = 0
    for i = 1, n do
      total = total + math.abs(i % 3000 - 2500)
    end
    sweep.setups("distances", function()
      assert.same({ total, 0, 2500 }, { distances:sum(), distances:min(), distances:max() })
      assert.same({ 2500, 2999 }, { distances:argmin(), distances:argmax({ base = 0 }) })
    end)
  end)

  it("finds the first NaN, and takes the zeros as equal in argmin", function()
    local options = device.options({ length = inputs.long_length })
    local holed = pp.lazy("i % 9000 == 0 and 0 / 0 or i", nil, options)
    local zeros = pp.lazy("i < 1500 and 1 or i < 9000 and 0.0 or -0.0", nil, options)
    sweep.setups("floats", function(setup)
      assert.same({ 9000, 9000, 1500 }, { holed:argmin(), holed:argmax(), zeros:argmin() })
      expect.list({ dtypes.NAN, dtypes.NEGATIVE_ZERO }, { holed:max(), zeros:min() }, setup)
    end)
  end)

  it("takes nothing, and empty segments, as it does in an array", function()
    local none = pp.lazy("x + 1", { x = device.zeros(0) })
    assert.same({ 0, 1, 7 }, { none:sum(), none:reduce("product"), none:min({ empty = 7 }) })
    assert.same({}, { none:max(), (none:argmax()) })
    expect.array("int64", { 0, 0 }, none:argmin({ offsets = { 0, 0, 0 } }))
    local some = pp.lazy("x + 1", { x = device.zeros(3) })
    refusal.of("min")({ "segment 2", "empty" }, some, { offsets = { 0, 1, 1, 3, 3 } })
    refusal.of("sum")({ "offsets", "3" }, some, { offsets = { 0, 2 } })
  end)

  it("takes whole floats in a bit operation", function()
    local halves = pp.lazy("x / 2", { x = device.array({ 2, 4, 16 }) })
    assert.equal(11, halves:reduce("or"))
    refusal.of("reduce")("0.25", pp.lazy("h / 4", { h = halves }), "xor")
  end)

  it("may have other segments than the expression has", function()
    local lazy = pp.lazy("row * 10 + col", nil, { offsets = offsets_of({ 1, 0, 3, 2 }) })
    expect.array("int64", { 11 + 31 + 32, 33 + 41 + 42 }, lazy:sum({ width = 3 }))
  end)

  it("refuses its own offsets once they have gone wrong", function()
    local offsets = offsets_of(list.repeated(200, 2))
    local lazy = pp.lazy("row", nil, { offsets = offsets })
    offsets[100] = 0
    refusal.of("sum")({ "never decrease", "offsets[100]" }, lazy, { offsets = offsets })
    offsets[100], offsets[201] = 198, 401
    refusal.of("sum")({ "offsets[201]", "401" }, lazy, { offsets = offsets })
  end)

  it("reports the first fault", function()
    local offsets = mixed_offsets()
    local n = offsets[#offsets]
    for _, first in ipairs({ 1, 1025, math.floor(n / 3), math.floor(n / 2), n }) do
      local source = "i >= first and (i - first) % 1000 == 0 and i // 0 or i"
      local lazy = pp.lazy(source, { first = first }, device.options({ length = n }))
      sweep.setups("from " .. first, function()
        for _, name in ipairs({ "sum", "min", "argmax" }) do
          refusal.of(name)({ "position " .. first, "column 46" }, lazy)
          -- The CPU reports it even before an empty segment, whichever its threads meet first.
          local empty = name == "min" and not device.is_cpu and 0 or nil
          refusal.of(name)("position " .. first, lazy, { offsets = offsets, empty = empty })
        end
      end)
    end
  end)
end)

describe("a reduction of a long lazy array", function()
  it("adds floats as it does in the stored result, however they are computed", function()
    local sources = {
      "x * y",
      "(x - y)^2 + (x + y) * (x > 0 and y or 2)",
      "exp(x)",
      "sin(x) * y",
      "i > 3 and i < #x - 9 and x[i - 3] * x[i + 9] or y",
      "(i < 5000 or i > 5100) and x or i % 2 == 1 and 2^127 or -2^127", -- lanes overflow
      "i == 5000 and huge or x",
    }
    for _, dtype in ipairs({ "float32", "float64" }) do
      local n = 3 * CHUNK + 2100
      local variables = { x = elements(n, dtype), y = elements(n + 1, dtype):slice(2) }
      for _, source in ipairs(sources) do
        local lazy, options = pp.lazy(source, variables), { offsets = { 0, 7, 2 * CHUNK, n } }
        local expected = pp.eval(source, variables):sum(options)
        sweep.setups(source, function(setup)
          expect.bytes(dtype, expected:tobytes(), lazy:sum(options), setup)
        end)
      end
      local faulty = pp.lazy("x * float32(1 // (i - 20000))", variables)
      refusal.of("sum")("position 20000", faulty)
    end
  end)

  it("takes whole floats in a bit operation as it goes", function()
    local lazy = pp.lazy("i < 5000 and i or 0.5", nil, { length = 2 ^ 40 })
    refusal.of("reduce")({ "position 5000", "0.5" }, lazy, "xor")
  end)

  it("stops at a fault, though no memory could hold the elements", function()
    local lazy = pp.lazy("1 // (i - 5000)", nil, { length = 2 ^ 40 })
    sweep.setups("2^40", function()
      refusal.of("sum")("position 5000", lazy)
      refusal.of("argmin")("position 5000", lazy, { width = 2 ^ 30 })
    end)
  end)

  it("goes on over several rounds", function()
    local n = inputs.ROUND + CHUNK + 3
    local lazy = pp.lazy("min(i, n - 1)", { n = n }, { length = n })
    sweep.with_threads(3, function()
      assert.same({ n * (n + 1) / 2 - 1, n - 1 }, { lazy:sum(), lazy:argmax() })
    end)
  end)
end)
