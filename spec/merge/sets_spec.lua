-- The model counts each value's copies, and says which of them each operation keeps.
local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local fixtures = require("spec.merge.fixtures")
local list = require("spec.support.list")
local model = require("spec.sort.model")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local runtime = require("spec.support.runtime")
local sortable = require("spec.sort.inputs")
local sweep = require("spec.support.sweep")

local OPERATIONS = { "union", "intersection", "difference", "symmetric_difference" }

local LENGTHS = { { 0, 0 }, { 0, 9 }, { 9, 0 }, { 1, 1 }, { 3, 600 }, { 600, 3 }, { 333, 410 } }

--- Whether a copy is kept, by its side and by whether the other side has as many copies.
local KEEPS = {
  union = { a_paired = true, a_alone = true, b_alone = true },
  intersection = { a_paired = true },
  difference = { a_alone = true },
  symmetric_difference = { a_alone = true, b_alone = true },
}

--- For each operation, the positions that it keeps of `values`, whose first `split` are `a`.
local function kept_positions(values, split)
  local order, offsets = model.group(values)
  local kept = { union = {}, intersection = {}, difference = {}, symmetric_difference = {} }
  for group = 2, #offsets do
    local before, m = offsets[group - 1], 0
    for place = before + 1, offsets[group] do
      m = m + (order[place] <= split and 1 or 0)
    end
    local n = offsets[group] - before - m
    for nth = 1, m + n do
      local role = nth <= m and (nth <= n and "a_paired" or "a_alone")
        or (nth - m <= m and "b_paired" or "b_alone")
      for _, name in ipairs(OPERATIONS) do
        kept[name][#kept[name] + 1] = KEEPS[name][role] and order[before + nth] or nil
      end
    end
  end
  return kept
end

--- The first `split` elements are `a` and the rest `b`, once each part is in order.
local function check(input, split)
  local n, dtype = #input.values, input.dtype
  local parts_sorted = model.order(input.values, false, { 0, split, n })
  local elements = model.take(input.elements, parts_sorted)
  local a = sweep.guarded(table.concat(elements, "", 1, split), dtype)
  local b = sweep.guarded(table.concat(elements, "", split + 1, n), dtype)
  local kept = kept_positions(model.take(input.values, parts_sorted), split)
  for _, name in ipairs(OPERATIONS) do
    local expected = sortable.result({ dtype = dtype, elements = elements }, kept[name])
    sweep.check(
      ("%s of %d and %d %s"):format(name, split, n - split, dtype),
      { expected },
      function(out)
        return pp[name](a, b, { out = out })
      end
    )
  end
end

local SPECIAL =
  { nan = dtypes.NAN, inf = math.huge, ["-inf"] = -math.huge, ["-0"] = dtypes.NEGATIVE_ZERO }

local function recorded(text)
  local values = {}
  for word in text:gmatch("%S+") do
    values[#values + 1] = SPECIAL[word] or tonumber(word)
  end
  return values
end

describe("the set operations #device", function()
  for seed, dtype in ipairs(dtypes.all) do
    it("match the model on " .. dtype, function()
      local random = prng.new(seed)
      for _, lengths in ipairs(LENGTHS) do
        check(sortable.draw(random, lengths[1] + lengths[2], dtype), lengths[1])
      end
    end)
  end

  it("keep the copies that the C++ standard library keeps, as does merge", function()
    for number, case in ipairs(fixtures) do
      for _, dtype in ipairs({ "float16", "float32", "float64" }) do
        local a, b = device.array(recorded(case.a), dtype), device.array(recorded(case.b), dtype)
        for _, name in ipairs({ "merge", list.unpack(OPERATIONS) }) do
          sweep.setups(("%s, case %d"):format(name, number), function(setup)
            expect.array(dtype, recorded(case[name]), a[name](a, b), setup)
          end)
        end
      end
    end
  end)

  it("neither lose nor double repeated values where threads meet", function()
    local n = 2 * sweep.CHUNK + 4037
    check(sortable.draw(prng.new(1), n, "float32", 4), sweep.CHUNK + 1500)
    check(sortable.of(prng.new(2):ints(n, 1, sweep.CHUNK), "int64"), sweep.CHUNK + 2500)
  end)

  it("take inputs that do not interleave, or are the same", function()
    local low, high = device.range(1, 500), device.range(501, 900)
    expect.array("int64", list.range(1, 900), high:union(low))
    expect.array("int64", {}, low:intersection(high))
    expect.array("int64", list.range(501, 900), high:difference(low))
    expect.array("int64", list.range(1, 500), low:intersection(low))
    expect.array("int64", {}, low:symmetric_difference(low))
  end)

  for _, name in ipairs(OPERATIONS) do
    local refuses = refusal.of(name)

    it("refuse in " .. name .. " what is not ascending, two dtypes and a short out", function()
      local sorted, out = device.array({ 1, 2, 3, 4 }), device.full(1, 7)
      refuses({ "a[3]", "2", "5" }, device.array({ 1, 5, 2 }), sorted)
      refuses({ "b[2]", "1", "nan" }, sorted, device.array({ dtypes.NAN, 1 }))
      refuses({ "float64", "int64" }, sorted, device.range(1, 2))
      refuses({ "out", "at least" }, sorted, { 1, 2 }, { out = out })
      expect.array("float64", { 7 }, out)
    end)
  end
end)

describe("the set operations on lists", function()
  it("give lists", function()
    assert.same({ 1, 2, 2, 2.5 }, pp.union({ 1, 2, 2 }, { 2, 2.5 }))
    assert.same({ true }, pp.intersection({ true, true }, { false, true }))
    assert.same({}, pp.difference({}, {}))
  end)

  if runtime.has_int64 then
    it("keep ids above 2^53 apart", function()
      local id = runtime.int64("9007199254740993")
      assert.same({ 2 ^ 53, id }, pp.symmetric_difference({ 1, 2 ^ 53 }, { 1, id }))
    end)
  end

  it("compare strings by their bytes", function()
    local random = prng.new(3)
    local function words(n)
      local drawn = list.build(n, function()
        return ("a\200"):rep(random:int(0, 30)) .. ("\0"):rep(random:int(0, 1))
      end)
      return model.take(drawn, model.order(drawn))
    end
    for _, lengths in ipairs({ { 0, 3 }, { 3, 0 }, { 150, 200 } }) do
      local a, b = words(lengths[1]), words(lengths[2])
      local both = list.build(#a + #b, function(i)
        return a[i] or b[i - #a]
      end)
      local kept = kept_positions(both, #a)
      for _, name in ipairs(OPERATIONS) do
        assert.same(model.take(both, kept[name]), pp[name](a, b))
      end
    end
  end)

  it("show the strings that are out of order", function()
    refusal.of("union")({ "a[3]", '"fig"', '"pear"' }, { "date", "pear", "fig" }, { "a" })
  end)
end)
