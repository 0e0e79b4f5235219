local catalogue = require("spec.catalogue")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local pp = require("parprim")
local refusal = require("spec.support.refusal")
local runtime = require("spec.support.runtime")
local snapshot = require("spec.support.snapshot")

describe("a list", function()
  it("is float64 if it has numbers, whole or not, or nothing", function()
    expect.array("float64", { 1, 2, 2 ^ 53 }, pp.array({ 1, 2, 9007199254740992 }))
    expect.array("float64", { 0.5, 1e300, 2 ^ 60 }, pp.array({ 0.5, 1e300, 2 ^ 60 }))
    expect.array("float64", {}, pp.array({}))
  end)

  it("is bool if it has booleans", function()
    expect.array("bool", { false, true }, pp.array({ false, true }))
    assert.same({ true, false }, pp.block.rotate({ false, true }, 1))
  end)

  it("gives lists back, unless the call has an array too", function()
    local keys = pp.array({ 2 })
    expect.list({ false, true }, pp.isin({ 1, 2 }, { 2 }))
    expect.array("bool", { false, true }, pp.isin({ 1, 2 }, keys))
    expect.array("bool", { true }, pp.isin(keys, { 1, 2 }))
    expect.array("int64", { 1 }, pp.trapezoid.ravel({ 1 }, keys, 8))
    expect.array("bool", { true }, pp.subgroup.any({ 1 }, { active = pp.array({ true }) }))
    assert.same({ { 0, 3 }, 3 }, { pp.trapezoid.segmented_threads({ 0, 3 }) })
    assert.same({ { 1, 1, 2 }, { 2, 3, 3 } }, { pp.trapezoid.pairs({ 0, 3 }) })
    assert.same({ { 0 }, 0 }, { pp.trapezoid.segmented_threads({ 0 }) })
  end)

  it("is left as it was", function()
    local values = { 1, 2, 3 }
    assert.is_false(rawequal(values, pp.block.rotate(values, 0)))
    pp.block.up(values)
    assert.same({ 1, 2, 3 }, values)
  end)

  it("may come from table.pack", function()
    expect.array("float64", { 4, 5 }, pp.array({ 4, 5, n = 2 }))
    assert.same({ true }, pp.isin({ "a", n = 1 }, { "a", n = 1 }))
    refusal.of("array")("3", { 4, 5, nil, n = 3 })
    refusal.of("array")({ "stray", "n" }, { 4, 5, n = 1 })
  end)

  it("is read without its __index", function()
    local function guarded(values)
      return setmetatable(values, {
        __index = function(_, key)
          error("read the key " .. tostring(key))
        end,
      })
    end
    local values, out = guarded({ 2, 1, 2 }), pp.zeros(2)
    expect.array("float64", { 1, 2 }, (pp.unique(values, { out = guarded({ out }) })))
    refusal.of("expand")("offsets", guarded({}), guarded({}))
    if runtime.has_int64 then
      local sorted = guarded({ 0.5, runtime.int64("9007199254740993") })
      expect.array("int64", { 1, 2 }, pp.searchsorted(sorted, pp.range(0, 1)))
    end
  end)

  it("is converted whole, however late an odd item comes", function()
    local values = list.range(1, 2500)
    assert.same(values, pp.array(values, "int16"):totable())
    values[2049] = "70000"
    assert.equal(70000, pp.array(values, "int64")[2049])
    values[2049] = 70000
    assert.matches("%[2049%] is 70000", select(2, pcall(pp.array, values, "int16")))
  end)

  it("may be longer than a Lua stack", function()
    local values = list.range(1, 300000)
    expect.list(values, pp.block.rotate(values, 0))
  end)

  if runtime.has_integers then
    local function types(values)
      return table.concat(list.map(values, math.type), " ")
    end

    it("of integers gives integers back, and one of floats gives floats", function()
      assert.equal("integer integer", types(pp.block.rotate({ 1, 2 }, 1)))
      assert.equal("integer", types((select(2, pp.block.up({ 1, 2 })))))
      assert.equal("float float", types(pp.block.rotate({ 1.0, 2.0 }, 1)))
      assert.equal("float float", types(pp.array({ 1, 2 }):totable()))
    end)

    it("of floats gives positions and counts as integers", function()
      assert.equal("integer", types((pp.trapezoid.pairs({ 0.0, 2.0 }))))
      assert.equal("integer integer", types({ pp.trapezoid.unravel(1.0, 2.0) }))
      assert.equal("integer integer", types({ pp.trapezoid.area(8.0), #pp.zeros(2.0) }))
      assert.equal("integer integer", types({ pp.set({ 0.5 }):find(0.5), #pp.set({ 0.5 }) }))
      assert.equal("integer", types(pp.subgroup.ballot({ 0.5 })))
    end)
  end
end)

describe("one array among a call's lists", function()
  local function arguments(call, array_at)
    return call:arguments({ n = 12, form = "lists", array_at = array_at })
  end

  --- Results with lists in place of their arrays, which must stand just where `expected` has lists
  --- of numbers or booleans.
  local function as_lists(result, expected, context)
    local first = type(expected) == "table" and list.keys(expected)[1]
    if first and type(expected[first]) == "table" or type(first) == "string" then
      local converted = {}
      for _, key in ipairs(list.keys(result)) do
        converted[key] = as_lists(result[key], expected[key], context)
      end
      return converted
    end
    assert.equal(
      type(expected) == "table" and type(expected[1]) ~= "string",
      pp.isarray(result),
      context
    )
    return pp.isarray(result) and result:totable() or result
  end

  for _, call in ipairs(catalogue.calls) do
    local made = not call.on_files and select(2, arguments(call))
    if made and made.lists > 1 and #made.owners == 0 then
      it("gives the same values as arrays, wherever it stands in " .. call.title, function()
        local expected = { call:run((arguments(call))) }
        for nth = 1, made.lists do
          local results = list.map({ call:run((arguments(call, nth))) }, function(result, at)
            return as_lists(result, expected[at], "list " .. nth)
          end)
          assert.equal(snapshot.text(expected), snapshot.text(results))
        end
      end)
    end
  end
end)

describe("a faulty list", function()
  local function with(n, key, value)
    local values = list.range(0, n - 1)
    values[key] = value
    return values
  end

  local faults = {
    { "a hole", "3", { 0, 1, nil, 3 } },
    { "a hole at the start", "1", { nil, 1, 2 } },
    { "a hole in a long list", "700", with(1000, 700, nil) },
    { "an element far past the end", {}, with(2, 1000, 9) },
    { "an element at 0", "0", with(2, 0, 9) },
    { "a fractional key", "1.5", with(2, 1.5, 9) },
    { "a named field", "size", with(2, "size", 9) },
    { "a named field in a long list", "size", with(1000, "size", 9) },
    { "an element at 0 of a long list", "0", with(1000, 0, 9) },
    { "an element past the end of a long list", "hole", with(1000, 1002, 9) },
    { "a negative key in a long list", "-1", with(1024, -1, 9) },
    { "only named fields", "size", { size = 9 } },
    { "a word among numbers", { "3", "many" }, { 0, 1, "many" } },
    { "a boolean among numbers", "700", with(1000, 700, true) },
    { "a number among booleans", {}, { true, false, 1 } },
    { "a nested list", { "2", "table" }, { 0, { 1 } } },
  }

  for _, fault in ipairs(faults) do
    it("is refused everywhere for " .. fault[1], function()
      local facts, values = fault[2], fault[3]
      refusal.of("array")(facts, values)
      refusal.of("array")(facts, values, "int32")
      refusal.of("block.rotate")(facts, values, 1)
      refusal.of("subgroup.any")(facts, values)
      refusal.of("trapezoid.pairs")(facts, values)
      refusal.of("set")(facts, values)
      refusal.of("isin")(facts, values, { 1 })
      refusal.of("isin")(facts, pp.range(1, 2), values)
      refusal.of_method("contains")(facts, pp.set({ 1 }), values)
    end)
  end

  it("is refused if it is a proxy that hides some of its items", function()
    local function claiming(length)
      return setmetatable({ 1, 2 }, {
        __len = function()
          return length
        end,
      })
    end
    refusal.of("array")("proxy", claiming(3))
    assert.equal(2, #pp.array(claiming(2)))
    refusal.of("select")("proxy", claiming("many"), pp.array({ true, true }))
    refusal.of("gather")("proxy", setmetatable({}, getmetatable(claiming(2 ^ 50))), pp.range(1, 1))
  end)

  if jit then
    it("is refused for a reference to an integer, which holds only its address", function()
      local ffi = require("ffi")
      local target = ffi.new("int64_t[1]", 5)
      refusal.of("array")("cdata", { ffi.new("int64_t &", target) })
    end)
  end

  it("is refused at once when sparse keys make its length look huge", function()
    local sparse = {}
    for power = 36, 0, -1 do
      sparse[2 ^ power] = 1
    end
    refusal.of("array")("values", sparse)
  end)
end)
