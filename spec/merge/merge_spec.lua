-- The model is a stable sort of both inputs end to end.
local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local model = require("spec.sort.model")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local runtime = require("spec.support.runtime")
local sortable = require("spec.sort.inputs")
local sweep = require("spec.support.sweep")

local LENGTHS = { { 0, 0 }, { 0, 9 }, { 9, 0 }, { 1, 1 }, { 3, 600 }, { 333, 410 } }

local refuses = refusal.of("merge")

--- Merges the first `split` elements with the rest, once each part is in order.
local function check(input, split)
  local n, dtype = #input.values, input.dtype
  local parts_sorted = model.order(input.values, false, { 0, split, n })
  local values = model.take(input.values, parts_sorted)
  local elements = model.take(input.elements, parts_sorted)
  local a = sweep.guarded(table.concat(elements, "", 1, split), dtype)
  local b = sweep.guarded(table.concat(elements, "", split + 1, n), dtype)
  local order = model.order(values)
  local merged = sortable.result({ dtype = dtype, elements = elements }, order)
  local context = ("%d and %d %s"):format(split, n - split, dtype)
  sweep.check(context, { merged }, function(out)
    return pp.merge(a, b, { out = out })
  end)
  sweep.check(context .. " with positions", { merged, sortable.integers(order) }, function(out)
    return a:merge(b, { positions = true, out = out })
  end)
end

describe("pp.merge #device", function()
  for seed, dtype in ipairs(dtypes.all) do
    it("matches the model on " .. dtype, function()
      local random = prng.new(seed)
      for _, lengths in ipairs(LENGTHS) do
        check(sortable.draw(random, lengths[1] + lengths[2], dtype), lengths[1])
      end
    end)
  end

  it("keeps ties in order where threads and blocks meet", function()
    local n = 2 * sweep.CHUNK + 37
    check(sortable.draw(prng.new(1), n, "float32", 4), sweep.CHUNK + 5)
    check(sortable.draw(prng.new(2), n, "int64"), 100)
  end)

  it("takes inputs that do not interleave, in either order", function()
    local low, high = device.range(1, 5000), device.range(5001, 9000)
    expect.array("int64", list.range(1, 9000), low:merge(high))
    expect.array("int64", list.range(1, 9000), high:merge(low))
  end)

  it("counts positions from the base, in any dtype for positions", function()
    local a, b = device.array({ 1, 3 }, "uint8"), device.array({ 1, 2 }, "uint8")
    local out = { device.zeros(4, "uint8"), device.zeros(4, "int32") }
    pp.merge(a, b, { positions = true, base = 0, out = out })
    expect.array("int32", { 0, 2, 3, 1 }, out[2])
    assert.equal(1, select("#", pp.merge(a, b)))
    refuses({ "out", "one array" }, a, b, { out = out })
  end)

  it("reads a list in the dtype of the array beside it, or of out", function()
    local a = device.array({ 1, 3 }, "int16")
    expect.array("int16", { 1, 2, 3 }, pp.merge(a, { 2 }))
    expect.array("int16", { 1, 2, 3 }, pp.merge({ 2 }, a))
    expect.array("int8", { 1, 2 }, pp.merge({ 2 }, { 1 }, { out = device.zeros(2, "int8") }))
    refuses({ "b[1]", "2.5", "int16" }, a, { 2.5 })
  end)

  it("names the first place that is not ascending, and leaves out alone", function()
    local sorted, long = device.range(1, 2, "float64"), device.range(1, 50000, "float64")
    local out = device.full(5, 7)
    refuses({ "a[3]", "2", "5" }, device.array({ 1, 5, 2 }), sorted, { out = out })
    refuses({ "b[2]", "1", "nan" }, sorted, device.array({ dtypes.NAN, 1 }))
    long[40000], long[45000] = 0, 0
    refuses({ "b[40000]", "ascending" }, sorted, long)
  end)

  it("refuses two dtypes, a single value, and an out that is an input", function()
    local a = device.range(1, 2, "int32")
    refuses({ "int32", "int64" }, a, device.range(1, 2))
    refuses({ "b", "list" }, a, 3)
    refuses("overlap", a, device.zeros(0, "int32"), { out = a })
  end)
end)

describe("pp.merge of lists", function()
  it("gives lists", function()
    local results = { pp.merge({ 1, 2.5, 4 }, { 2.5, 3 }, { positions = true }) }
    assert.same({ { 1, 2.5, 2.5, 3, 4 }, { 1, 2, 4, 5, 3 } }, results)
    assert.same({ false, true, true }, pp.merge({ true }, { false, true }))
    assert.same({ false }, pp.merge({}, { false }))
    assert.same({}, pp.merge({}, {}))
  end)

  if runtime.has_int64 then
    it("keeps ids above 2^53 apart, if only one side has them", function()
      local id = runtime.int64("9007199254740993")
      assert.same({ 1, 2 ^ 53, id }, pp.merge({ 1, 2 ^ 53 }, { id }))
    end)
  end

  if runtime.has_integers then
    it("gives integers only if both sides hold only those", function()
      assert.equal("integer", math.type(pp.merge({ 1 }, { 2 })[1]))
      assert.equal("float", math.type(pp.merge({ 1 }, { 2.0 })[1]))
    end)
  end

  it("orders strings by their bytes", function()
    local random = prng.new(3)
    local function words(n)
      local drawn = list.build(n, function()
        return ("ab"):rep(random:int(0, 5)) .. random:bytes(random:int(0, 1))
      end)
      return model.take(drawn, model.order(drawn))
    end
    for _, lengths in ipairs({ { 0, 3 }, { 3, 0 }, { 150, 200 } }) do
      local a, b = words(lengths[1]), words(lengths[2])
      local both = list.build(#a + #b, function(i)
        return a[i] or b[i - #a]
      end)
      local order = model.order(both)
      assert.same({ model.take(both, order), order }, { pp.merge(a, b, { positions = true }) })
      assert.equal(lengths[1], #a)
    end
  end)

  it("shows the strings that are out of order, and takes no other kind beside them", function()
    refuses({ "b[3]", '"fig"', '"pear"' }, { "a" }, { "date", "pear", "fig" })
    refuses({ "b[1]", "string" }, { "a" }, { 1 })
    refuses({ "a", "strings" }, pp.range(1, 2), { "1" })
    refuses({ "out", "list" }, { "a" }, { "b" }, { out = pp.zeros(2) })
  end)
end)
