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

local function check(values, offsets)
  local before = list.sub(values, 1, #values)
  for _, descending in ipairs({ false, true }) do
    local order = model.order(values, descending, offsets)
    local options = { descending = descending, offsets = offsets }
    expect.list(order, pp.argsort(values, options))
    expect.list(model.take(values, order), pp.sort(values, options))
    local own = list.sub(values, 1, #values)
    assert.is_true(rawequal(own, pp.sort(own, list.merge(options, { out = own }))))
    expect.list(model.take(values, order), own)

    local best, bounds = model.top(values, 3, descending, offsets)
    local results = { pp.topk(values, 3, { smallest = not descending, offsets = offsets }) }
    expect.list(model.take(values, best), results[1])
    expect.list(best, results[2])
    assert.same(offsets and bounds, results[3])
  end
  local order, group_offsets, counts, firsts = model.group(values)
  local unique, groups = { pp.unique(values) }, { pp.group(values) }
  expect.list(model.take(values, firsts), unique[1])
  expect.list(counts, unique[2])
  expect.list(order, groups[1])
  expect.list(group_offsets, groups[2])
  expect.list(model.take(values, firsts), groups[3])
  expect.list(before, values)
end

-- Many share a long start, end in zero bytes, or are the start of another.
local function tricky_strings(random, n)
  local pieces = { "", "\0", "a", "B", "\127", "\128", "\255", "abcde", ("x"):rep(37) }
  return list.build(n, function()
    return table.concat(random:picks(random:int(0, 5), pieces))
  end)
end

describe("sorting lists", function()
  for _, n in ipairs({ 0, 1, 2, 31, 32, 400 }) do
    it(("gives lists for %d numbers, booleans or strings"):format(n), function()
      local random = prng.new(n + 1)
      for _, offsets in ipairs({ false, { 0, 0, math.floor(n / 3), n, n } }) do
        check(sortable.draw(random, n, "float64").values, offsets or nil)
        check(sortable.draw(random, n, "bool").values, offsets or nil)
        check(tricky_strings(random, n), offsets or nil)
      end
    end)
  end

  it("orders strings by bytes in every setup", function()
    local strings = tricky_strings(prng.new(5), 3000)
    local order = model.order(strings)
    sweep.setups("strings", function(setup)
      expect.list(order, pp.argsort(strings), setup)
    end)
    assert.same({ "10", "9", "B", "a", "\195\169" }, pp.sort({ "a", "\195\169", "9", "B", "10" }))
  end)

  it("takes very long strings that differ only at their end", function()
    local start = ("z"):rep(2 ^ 20)
    expect.list({ 3, 2, 4, 1 }, pp.argsort({ start .. "b", start .. "a", start, start .. "a" }))
  end)

  it("gives integers for integers", function()
    local function shown(values)
      return table.concat(values, " ")
    end
    assert.equal("1 2 3", shown(pp.sort({ 3, 1, 2 })))
    assert.equal("3 2", shown((pp.topk({ 3, 1, 2 }, 2))))
    assert.equal("1 3", shown((pp.unique({ 3, 1, 3 }))))
    assert.equal("1 3", shown(select(3, pp.group({ 3, 1, 3 }))))
  end)

  if runtime.has_int64 then
    it("keeps ids above 2^53 apart", function()
      local low, high = runtime.int64("9007199254740992"), runtime.int64("9007199254740993")
      expect.list({ 3, 2, 1 }, pp.argsort({ high, low, 5 }))
      assert.is_true(pp.sort({ high, low })[2] == high)
    end)
  end

  it("names the item at fault, and leaves a list that is sorted in place alone", function()
    for _, name in ipairs({ "sort", "argsort", "unique" }) do
      local refuses = refusal.of(name)
      refuses({ "a[3]", "7", "a[1]", "string" }, { "b", "a", 7 })
      refuses({ "a[2]", '"x"' }, { 1, "x" })
      refuses({ "a[2]", "table" }, { "b", {} })
      refuses({ "a[2]", "hole" }, { "b", nil, "a" })
      refuses({ "a", "list", '"abc"' }, "abc")
    end
    refusal.of("group")("keys[2]", { "b", true })
    local values = { 3, 2, 1 }
    refusal.of("sort")("offsets", values, { out = values, offsets = { 0, 2 } })
    refusal.of("sort")({ "out", "one array" }, values, { out = { 1, 2, 3 } })
    refusal.of("sort")({ "out", "list" }, { "b", "a" }, { out = pp.zeros(2) })
  end)
end)

describe("a list of offsets", function()
  it("is read alike by sorts, reductions and expand", function()
    local offsets = { "0", "2" }
    expect.list({ 1, 2 }, pp.sort({ 2, 1 }, { offsets = offsets }))
    expect.list({ 3 }, pp.sum({ 2, 1 }, { offsets = offsets }))
    expect.list({ 7, 7 }, pp.expand({ 7 }, offsets))
  end)
end)

describe("sorting lists beside arrays #device", function()
  it("gives arrays, except for strings and for a list that is sorted in place", function()
    local offsets, numbers = device.array({ 0, 2, 3 }, "int64"), { 2, dtypes.NEGATIVE_ZERO, 1 }
    expect.array("float64", { dtypes.NEGATIVE_ZERO, 2, 1 }, pp.sort(numbers, { offsets = offsets }))
    expect.array("int8", { 0, 1, 2 }, pp.sort(numbers, { out = device.zeros(3, "int8") }))
    pp.sort(numbers, { offsets = offsets, out = numbers })
    expect.list({ dtypes.NEGATIVE_ZERO, 2, 1 }, numbers)

    local strings = { "c", "b", "a" }
    expect.list({ "b", "c", "a" }, pp.sort(strings, { offsets = offsets }))
    local best, positions = pp.topk(strings, 1, { offsets = offsets })
    expect.list({ "c", "a" }, best)
    expect.array("int64", { 1, 3 }, positions)
  end)
end)
