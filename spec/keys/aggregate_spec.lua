local checks = require("spec.keys.checks")
local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local foldable = require("spec.reduce.inputs")
local list = require("spec.support.list")
local model = require("spec.keys.model")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local runtime = require("spec.support.runtime")
local sortable = require("spec.sort.inputs")
local sweep = require("spec.support.sweep")

local HUGE, NAN, NEGATIVE_ZERO = math.huge, dtypes.NAN, dtypes.NEGATIVE_ZERO

local refuses = refusal.of("aggregate")

--- Calls `body(result, setup)` with one entry's result for groups that are given as lists. Their
--- rows are interleaved, and reach each method: bins, a small range, and ids far apart.
local function each_way(groups, dtype, entry, body)
  local codes, values, longest = {}, {}, 0
  for _, group in ipairs(groups) do
    longest = math.max(longest, #group)
  end
  for place = 1, longest do
    for code = #groups, 1, -1 do
      if place <= #groups[code] then
        codes[#codes + 1], values[#values + 1] = code, groups[code][place]
      end
    end
  end
  local keys = device.array(codes, "int64")
  local wanted = { x = list.merge(entry, { [2] = device.array(values, dtype) }) }
  sweep.setups(entry[1], function(setup)
    body(pp.aggregate(keys, wanted, { bins = #groups }).x, setup .. ", bins")
    body(pp.aggregate(keys, wanted).x, setup .. ", a small range")
    body(pp.aggregate(keys * 1000000007, wanted).x, setup .. ", ids")
  end)
end

local function gives(expected, tolerance, groups, dtype, entry)
  each_way(groups, dtype, entry, function(result, setup)
    checks.near(expected, result, tolerance, setup)
  end)
end

describe("pp.aggregate #device", function()
  for seed, dtype in ipairs(dtypes.all) do
    it("folds values of " .. dtype .. " as the model does", function()
      local random = prng.new(seed)
      local input = sortable.draw(random, 500, dtype, 40)
      local keys = sweep.guarded(table.concat(input.elements), dtype)
      local groups, wanted, expected = model.groups({ input.values }), { n = "count" }, {}
      for _, op in ipairs(foldable.ops(dtype)) do
        local values = foldable.values(random, #keys, op, dtype)
        wanted[op] = { op, foldable.array(values, dtype) }
        expected[op] = model.fold(groups, op, values, dtype)
      end
      sweep.setups(dtype, function(setup)
        local by, distinct = pp.aggregate(keys, wanted)
        assert.same(list.keys(wanted), list.keys(by))
        checks.result(sortable.result(input, groups.firsts), distinct, setup)
        checks.result(sortable.integers(groups.counts), by.n, setup)
        for _, op in ipairs(foldable.ops(dtype)) do
          checks.result(expected[op], foldable.tidied(by[op]), setup .. ", " .. op)
        end
      end)
    end)

    it("has the model's statistics of " .. dtype .. ", in bins of which some are empty", function()
      local random = prng.new(seed)
      local codes, values =
        random:ints(200, 2, 60), random:ints(200, 0, dtype == "bool" and 1 or 99)
      local groups, keys = model.of_bins(codes, 61), device.array(codes, "uint8")
      local a = device.array(values, "int64"):astype(dtype)
      local wanted = {
        { "mean", a },
        { "variance", a },
        { "variance", a, ddof = 2 },
        { "quantile", a, q = 0.3 },
        { "quantile", a, q = 1 },
      }
      sweep.setups(dtype, function(setup)
        local by = pp.aggregate(
          keys,
          { a = wanted[1], b = wanted[2], c = wanted[3], d = wanted[4], e = wanted[5] },
          { bins = 61 }
        )
        for nth, entry in ipairs(wanted) do
          local expected = model.statistic(groups, entry[1], values, entry)
          checks.near(expected, by[("abcde"):sub(nth, nth)], 1e-12, setup .. ", " .. entry[1])
        end
      end)
    end)
  end

  it("takes 40 entries, which may share their values, by 40 columns", function()
    local random = prng.new(1)
    local columns = list.build(40, function(nth)
      return random:ints(120, 0, nth % 13 == 1 and 1 or 0)
    end)
    local groups, wanted, expected = model.groups(columns), {}, {}
    local values, a
    for nth = 1, 40 do
      if nth % 5 == 1 then
        values = random:ints(120, 1, 99)
        a = device.array(values, "float32")
      end
      local entry = { ({ "quantile", "mean", "quantile", "variance" })[nth % 4 + 1], a }
      entry.q = entry[1] == "quantile" and nth / 40 or nil
      wanted["x" .. nth], expected[nth] = entry, model.statistic(groups, entry[1], values, entry)
    end
    local by, distinct = pp.aggregate(columns, wanted)
    for nth = 1, 40 do
      checks.near(expected[nth], by["x" .. nth], 1e-12, "x" .. nth)
      expect.array("float64", model.take(columns[nth], groups.firsts), distinct[nth])
    end
  end)

  it("gives an empty bin what an empty segment gets", function()
    local keys, a = device.array({ 2, 0, 2 }, "int32"), device.array({ 6, 5, 3 }, "int8")
    local results = {
      pp.aggregate(keys, {
        n = "count",
        sum = { "sum", a },
        product = { "product", a },
        low = { "min", a, empty = -7 },
        high = { "max", a, empty = 100 },
        all = { "and", a },
        any = { "or", a },
      }, { bins = 4, base = 0 }),
    }
    local by = results[1]
    assert.equal(1, #results)
    expect.array("int64", { 1, 0, 2, 0 }, by.n)
    expect.array("int64", { 5, 0, 9, 0 }, by.sum)
    expect.array("int64", { 5, 1, 18, 1 }, by.product)
    expect.array("int8", { 5, -7, 3, -7 }, by.low)
    expect.array("int8", { 5, 100, 6, 100 }, by.high)
    expect.array("int8", { 5, -1, 2, -1 }, by.all)
    expect.array("int8", { 5, 0, 7, 0 }, by.any)
    refuses({ "low", "empty" }, keys, { low = { "min", a } }, { bins = 4, base = 0 })
    refuses({ "low", "300" }, keys, { low = { "min", a, empty = 300 } }, { bins = 4, base = 0 })
  end)

  it("does not take a dtype's extreme for an empty bin", function()
    local keys = device.array({ 1, 3 }, "int32")
    local by = pp.aggregate(keys, {
      low = { "min", device.array({ 127, 0 }, "int8"), empty = 1 },
      high = { "max", device.array({ -HUGE, 0 }), empty = 1 },
    }, { bins = 3 })
    expect.array("int8", { 127, 1, 0 }, by.low)
    expect.array("float64", { -HUGE, 1, 0 }, by.high)
  end)

  it("takes no rows, and wants nothing", function()
    local none = device.zeros(0, "float16")
    local wanted = { n = "count", top = { "max", none }, p = { "quantile", none, q = 0 } }
    local by, distinct = pp.aggregate(none, wanted)
    expect.array("int64", {}, by.n)
    expect.array("float16", {}, by.top)
    expect.array("float64", {}, by.p)
    expect.array("float16", {}, distinct)
    wanted.top.empty = 3
    by = pp.aggregate(none, wanted, { bins = 1 })
    expect.array("int64", { 0 }, by.n)
    expect.array("float16", { 3 }, by.top)
    expect.array("float64", { NAN }, by.p)
    by, distinct = device.array({ 2, 1, 2 }):aggregate({})
    assert.same({}, by)
    expect.array("float64", { 1, 2 }, distinct)
  end)

  it("takes whole floats in a bit operation", function()
    local keys = device.array({ 1, 1, 2 }, "int32")
    local by = pp.aggregate(keys, { x = { "xor", device.array({ 6, 3, -1 }, "float32") } })
    expect.array("int64", { 5, -1 }, by.x)
    refuses({ "x", "0.5" }, keys, { x = { "xor", device.array({ 6, 0.5, -1 }) } })
  end)

  it("takes lazy keys and values, and lists beside arrays", function()
    local a = device.array({ 7, 12, 5, 2 }, "int32")
    local squares = pp.lazy("x * x", { x = a })
    local wanted = { squares = { "sum", squares }, top = { "max", { 0.5, 1, 2, 4 } } }
    local by, distinct = pp.lazy("x % 5", { x = a }):aggregate(wanted)
    expect.array("int64", { 25, 197 }, by.squares)
    expect.array("float64", { 2, 4 }, by.top)
    expect.array("int64", { 0, 2 }, distinct)
    by, distinct = pp.aggregate({ "b", "b", "a", "b" }, wanted)
    expect.array("int64", { 25, 197 }, by.squares)
    expect.list({ "a", "b" }, distinct)
    refuses("zero", a, { x = { "sum", pp.lazy("1 // (x - 5)", { x = a }) } })
  end)

  it("keeps a NaN or an infinity to its own group's sum and mean", function()
    local groups = { { 1, HUGE, 2 }, { 1, 2 }, { -HUGE, 5 }, { HUGE, -HUGE }, { NAN, 1 } }
    gives({ HUGE, 3, -HUGE, NAN, NAN }, 0, groups, "float64", { "sum" })
    gives({ HUGE, 1.5, -HUGE, NAN, NAN }, 0, groups, "float64", { "mean" })
    gives({ HUGE, 1.5, -HUGE, NAN, NAN }, 0, groups, "float32", { "mean" })
    gives({ NAN, 0.25, NAN, NAN, NAN }, 0, groups, "float64", { "variance" })
  end)

  it("has NaN for an extreme beside a NaN, -0 below +0, and +0 for a sum of -0", function()
    local groups = { { 1, NAN, 2 }, { NAN, 3 }, { 0, NEGATIVE_ZERO }, { NEGATIVE_ZERO, 0 } }
    for _, dtype in ipairs(dtypes.floats) do
      each_way(groups, dtype, { "min" }, function(result, setup)
        expect.array(dtype, { NAN, NAN, NEGATIVE_ZERO, NEGATIVE_ZERO }, result, setup)
      end)
      each_way(groups, dtype, { "max" }, function(result, setup)
        expect.array(dtype, { NAN, NAN, 0, 0 }, result, setup)
      end)
    end
    each_way({ { NEGATIVE_ZERO } }, "float64", { "sum" }, function(result, setup)
      expect.array("float64", { 0 }, result, setup)
    end)
  end)

  it("lets a product overflow only where its result does", function()
    local groups = { { 2 ^ 900, 2 ^ 900, 2 ^ -1000 }, { 2 ^ -900, 2 ^ -900, 2 ^ 1000 } }
    gives({ 2 ^ 800, 2 ^ -800 }, 0, groups, "float64", { "product" })
  end)

  it("has quantiles beside an infinity that are no NaN", function()
    local groups = { { 1, HUGE, 2 }, { 1, HUGE }, { -HUGE, 1 }, { HUGE, HUGE }, { 1, 2, NAN } }
    gives({ 2, HUGE, -HUGE, HUGE, NAN }, 0, groups, "float64", { "quantile", q = 0.5 })
    gives({ 1, 1, -HUGE, HUGE, NAN }, 0, groups, "float32", { "quantile", q = 0 })
  end)

  it("has a finite sum where only a running total overflows, on the CPU", function()
    local a = pp.array({ 1e308, 1e308, -1e308, 1e308, 1e308, 5 })
    local by = pp.aggregate({ 1, 1, 1, 2, 2, 3 }, { sum = { "sum", a } })
    expect.list({ 1e308, math.huge, 5 }, by.sum:totable())
  end)

  it("has quantiles that never fall as q rises", function()
    local random, wanted = prng.new(3), {}
    local pool = { 0.1, 0.1 + 2 ^ -56, 0.3, -1e308, 1e308, 1e-300, 7 }
    local keys, a = device.array(random:ints(60, 1, 20)), device.array(random:picks(60, pool))
    for step = 0, 24 do
      wanted["q" .. step] = { "quantile", a, q = step / 24 }
    end
    local by = pp.aggregate(keys, wanted)
    for step = 1, 24 do
      assert.is_true(by["q" .. step]:transform(">=", by["q" .. step - 1]):min(), step)
    end
  end)

  it("has variances that an offset does not cancel, and that are never negative", function()
    local groups = { { 1e9 + 1, 1e9 + 2, 1e9 + 6 }, { 1, 2, 6 }, { -1e15, 1 - 1e15, 5 - 1e15 } }
    gives({ 7, 7, 7 }, 1e-9, groups, "float64", { "variance", ddof = 1 })
    gives({ 7, 7, 7 }, 1e-9, groups, "int64", { "variance", ddof = 1 })
    gives(
      { 0, 0 },
      0,
      { list.repeated(7, 0.1), list.repeated(99, 1e9 + 0.1) },
      "float64",
      { "variance" }
    )
    local ids = { "9223372036854775807", "9223372036854775805" }
    gives({ 1, 0 }, 1e-9, { ids, { 5 } }, "int64", { "variance" })
  end)

  it("has means that neither wrap nor overflow", function()
    local least, greatest = dtypes.extremes("int64")
    local groups = { list.repeated(5, greatest), list.repeated(3, least), { 1, 2 } }
    gives({ 2 ^ 63, -2 ^ 63, 1.5 }, 1e-12, groups, "int64", { "mean" })
    groups = { list.repeated(3, (select(2, dtypes.extremes("uint64")))) }
    gives({ 2 ^ 64 }, 1e-12, groups, "uint64", { "mean" })
    gives({ 1.5e308, 2 }, 1e-12, { { 1.5e308, 1.5e308 }, { 1, 3 } }, "float64", { "mean" })
  end)

  it("names the entry at fault", function()
    local keys, freed = device.array({ 1, 2, 1 }, "int32"), device.zeros(3)
    freed:free()
    for _, case in ipairs({
      { "sum", "sum" },
      { 7, "7" },
      { keys, "array" },
      { {} },
      { { "sum" } },
      { { "total", keys }, "total" },
      { { "sum", keys, keys } },
      { { "sum", 1 }, "1" },
      { { "sum", keys:slice(2) }, "2", "3" },
      { { "sum", freed }, "freed" },
      { { "sum", { 1, "a", 2 } }, '"a"' },
      { { "sum", keys, ddof = 1 }, "ddof" },
      { { "sum", keys, empty = 1 }, "empty" },
      { { "mean", keys, q = 0.5 }, "q" },
      { { "min", keys, emtpy = 1 }, "emtpy" },
      { { "variance", keys, ddof = 0.5 }, "ddof", "0.5" },
      { { "quantile", keys }, "q" },
      { { "quantile", keys, q = 1.5 }, "q", "1.5" },
      { { "quantile", keys, q = NAN }, "q", "nan" },
      { { "quantile", keys, q = { 0.5 } }, "q" },
      not device.is_cpu and { { "sum", pp.zeros(3) }, "cpu" } or nil,
    }) do
      refuses({ "bytes", list.unpack(case, 2) }, keys, { hits = "count", bytes = case[1] })
    end
    refuses("%s%d", keys, { ["%s%d"] = "sum" })
  end)

  it("refuses wrong keys, and a wanted that is no table", function()
    local keys, wanted = device.array({ 1, 5, 0 }, "int32"), { n = "count" }
    refuses({ "keys[2]", "5" }, keys, wanted, { bins = 4 })
    refuses({ "keys[2]", "5" }, keys, { sum = { "sum", keys } }, { bins = 4 })
    refuses({ "keys[2]", "5" }, keys, { p = { "quantile", keys, q = 0 } }, { bins = 4 })
    refuses({ "keys[2]", "5" }, keys, {}, { bins = 4 })
    refuses({ "keys[2]", "2", "3" }, { keys, keys:slice(2) }, wanted)
    refuses("bins", { keys, keys }, wanted, { bins = 9 })
    refuses("wanted", keys)
    refuses("wanted", keys, "count")
    refuses("wanted", keys, { "sum", keys })
  end)
end)

describe("pp.aggregate of lists", function()
  it("gives lists", function()
    local by, keys = pp.aggregate({ { "/b", "/a", "/b", "/b" }, { 9, 9, 10, 9 } }, {
      hits = "count",
      bytes = { "sum", { 1, 2, 4, 8 } },
      failed = { "or", { false, false, false, true } },
      share = { "mean", { false, false, false, true } },
      p50 = { "quantile", { 1, 2, 4, 8 }, q = 0.5 },
    })
    assert.same({ { "/a", "/b", "/b" }, { 9, 9, 10 } }, keys)
    assert.same({
      hits = { 1, 2, 1 },
      bytes = { 2, 9, 4 },
      failed = { false, true, false },
      share = { 0, 0.5, 0 },
      p50 = { 2, 4.5, 4 },
    }, by)
    assert.equal("2 9 4", table.concat(by.bytes, " "))
    assert.same(
      { { n = {}, sum = {} }, {} },
      { pp.aggregate({}, { n = "count", sum = { "sum", {} } }) }
    )
    assert.same({ { n = { 0, 2 } } }, { pp.aggregate({ 2, 2 }, { n = "count" }, { bins = 2 }) })
  end)

  it("gives each of many quantiles its own values, however their names interleave", function()
    local wanted, expected, columns = {}, {}, { { 0, 64 }, { 100, 164 }, { 200, 264 } }
    for nth = 0, 64 do
      local values = columns[nth % 3 + 1]
      wanted["q" .. nth] = { "quantile", values, q = nth / 64 }
      expected["q" .. nth] = { values[1] + nth }
    end
    assert.same(expected, (pp.aggregate({ 7, 7 }, wanted)))
  end)

  it("reads each as reduce does", function()
    local lists = { { 1, 2, 3 }, { 1, 2.0, 0.5 }, { 2 ^ 53, 1, 1 }, { true, false, true } }
    lists[#lists + 1] = runtime.has_int64 and { runtime.int64("9007199254740993"), 2, 1 } or nil
    for _, values in ipairs(lists) do
      for _, op in ipairs({ "sum", "product", "min", "max", "mean" }) do
        local empty = (op == "min" or op == "max") and values[3] or nil
        local expected = pp.reduce(values, op, { offsets = { 0, 2, 2, 3 }, empty = empty })
        local by = pp.aggregate({ 1, 1, 3 }, { x = { op, values, empty = empty } }, { bins = 3 })
        if op == "mean" then -- which may round in another way
          checks.near(expected, by.x, 1e-12, op)
        else
          expect.list(expected, by.x, op)
          assert.same(list.map(expected, tostring), list.map(by.x, tostring), op)
        end
      end
    end
  end)

  it("names the same one of several wrong entries, whatever the table's order", function()
    local messages = {}
    for seed = 1, 8 do
      local wanted = {}
      for _, nth in ipairs(pp.argsort(prng.new(seed):ints(30, 1, 1e6))) do
        wanted["entry " .. nth] = { "sum", { 1, 2 } }
      end
      messages[refuses("entry", { 1 }, wanted)] = true
    end
    assert.equal(1, #list.keys(messages))
  end)
end)
