-- aggregate's skip_nan, and its ops "first" and "last".
local checks = require("spec.keys.checks")
local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local model = require("spec.keys.model")
local near = require("spec.support.near")
local plain = require("spec.reduce.plain")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local sortable = require("spec.sort.inputs")
local sweep = require("spec.support.sweep")

local NAN = dtypes.NAN
local refuses = refusal.of("aggregate")

local CASES =
  { { "quantile", { q = 0.3 } }, { "first", { empty = 9 } }, { "last", { empty = -9 } } }
for nth = 1, 6 do
  CASES[#CASES + 1] = plain.CASES[nth]
end

-- One key has the first rows to itself, and the others are rare enough to be sorted.
local function skewed_codes()
  local common, rare = device.is_cpu and 2500 or 100, 1100
  local codes = prng.new(1):ints(common + 2 * rare, 1, rare)
  for row = 1, common do
    codes[row] = 1
  end
  local groups = model.groups({ codes })
  return device.array(groups.codes, "int64"), groups
end

describe("pp.aggregate's skip_nan #device", function()
  for _, dtype in ipairs({ "float16", "float32", "float64" }) do
    it("matches plain loops in " .. dtype .. ", and leaves the count alone", function()
      local codes, groups = skewed_codes()
      local wanted, expected = { n = "count" }, {}
      for _, case in ipairs(CASES) do
        local op, options = case[1], list.merge(case[2], { skip_nan = true })
        local a, values = plain.with_gaps(#codes, dtype, op, 0.4, 2)
        wanted[op] = list.merge(options, { op, a })
        expected[op] = plain.expected(op, values, groups.rows, options)
      end
      sweep.setups(dtype, function(setup)
        for _, by in ipairs({
          pp.aggregate(codes, wanted, { bins = #groups.rows }),
          (pp.aggregate(codes * 1000000007, wanted)),
        }) do
          expect.array("int64", groups.counts, by.n, setup)
          for op, results in pairs(expected) do
            local actual = by[op]:totable()
            for at, result in ipairs(results) do
              near.number(result[1], result[2], actual[at], op)
            end
          end
        end
      end)
    end)
  end

  it("is each entry's own, also where entries share their values", function()
    local keys, x = device.array({ 1, 2, 1, 2, 1 }), device.array({ NAN, 6, 3, 5, 7 })
    local by = pp.aggregate(keys, {
      a = { "quantile", x, q = 0 },
      b = { "quantile", x, q = 0, skip_nan = true },
      c = { "quantile", x, q = 1, skip_nan = false },
      d = { "quantile", x, q = 1, skip_nan = true },
      first = { "first", x },
      bits = { "and", x, skip_nan = true },
      keys = { "sum", keys:astype("int8"), skip_nan = true },
      numbers = { "sum", pp.lazy("not isnan(x)", { x = x }) },
    })
    for name, values in pairs({
      a = { NAN, 5 },
      b = { 3, 5 },
      c = { NAN, 6 },
      d = { 7, 6 },
      first = { NAN, 6 },
      bits = { 3, 4 },
      keys = { 3, 4 },
      numbers = { 2, 2 },
    }) do
      expect.list(values, by[name]:totable(), name)
    end
    refuses({ "wanted.x.skip_nan", "true or false" }, keys, { x = { "sum", x, skip_nan = 1 } })
  end)

  it("refuses a key of only NaNs that has no `empty`", function()
    local keys, x = device.array({ 1, 2, 1 }, "int32"), device.array({ 4, NAN, NAN })
    for _, op in ipairs({ "min", "max", "first", "last" }) do
      local wanted = { x = { op, x, skip_nan = true } }
      refuses({ "group 2", "NaNs", op, "wanted.x" }, keys, wanted)
      refuses({ "bin 2", "NaNs", op, "wanted.x" }, keys, wanted, { bins = 2 })
    end
  end)
end)

describe("pp.aggregate's first and last #device", function()
  local function lasts_of(groups)
    return list.map(groups.rows, function(rows)
      return rows[#rows]
    end)
  end

  for seed, dtype in ipairs(dtypes.all) do
    it("keep the bits of " .. dtype, function()
      local random = prng.new(seed)
      local keys, input = random:ints(300, -9, 9), sortable.draw(random, 300, dtype, 40)
      local a, groups = sweep.guarded(table.concat(input.elements), dtype), model.groups({ keys })
      sweep.setups(dtype, function(setup)
        local by = pp.aggregate(keys, { first = { "first", a }, last = { "last", a } })
        checks.result(sortable.result(input, groups.firsts), by.first, setup)
        checks.result(sortable.result(input, lasts_of(groups)), by.last, setup)
      end)
    end)
  end

  it("go by the order of the rows, when threads share those", function()
    local n = device.is_cpu and 3 * sweep.CHUNK or 3000
    local keys = prng.new(3):ints(n, 1, 50)
    local groups, rows = model.of_bins(keys, 50), device.range(1, n, "int32")
    sweep.setups("long", function(setup)
      local by = pp.aggregate(keys, { a = { "first", rows }, z = { "last", rows } }, { bins = 50 })
      expect.array("int32", groups.firsts, by.a, setup)
      expect.array("int32", lasts_of(groups), by.z, setup)
    end)
  end)

  it("give an empty bin `empty`, or else an error", function()
    local keys, a, bins = device.array({ 3, 1, 3 }), device.array({ 4, 5, 6 }, "int8"), { bins = 3 }
    expect.array(
      "int8",
      { 5, -1, 6 },
      pp.aggregate(keys, { x = { "last", a, empty = -1 } }, bins).x
    )
    refuses({ "bin 2", "first", "wanted.x" }, keys, { x = { "first", a } }, bins)
    refuses({ "wanted.x.empty", "300" }, keys, { x = { "first", a, empty = 300 } }, bins)
    refuses({ "ddof", "first", "empty and skip_nan" }, keys, { x = { "first", a, ddof = 1 } })
    refuses({ "keys[1]" }, keys, { x = { "last", a } }, { bins = 2 })
  end)

  it("take lists, and give strings as lists", function()
    local keys, pages = { 3, 1, 3 }, { "/a", "/b\0", "/c" }
    local wanted = {
      entry = { "first", pages, empty = "-" },
      exit = { "last", pages, empty = false, skip_nan = true },
      flag = { "last", { true, true, false }, empty = true },
    }
    local by = pp.aggregate(keys, wanted, { bins = 3 })
    assert.same({ "/b\0", "-", "/a" }, by.entry)
    assert.same({ "/b\0", false, "/c" }, by.exit)
    assert.same({ true, true, false }, by.flag)
    by = pp.aggregate(device.array(keys), wanted)
    assert.same({ "/b\0", "/a" }, by.entry)
    expect.array("bool", { true, false }, by.flag)
    for _, empty in ipairs({ "-", false, { "none" }, 7 }) do
      by = pp.aggregate({}, { x = { "last", {}, empty = empty } }, { bins = 1 })
      assert.same({ x = { empty } }, by)
    end
    by = pp.aggregate(keys, { a = { "sum", keys }, z = { "last", pp.split("x,y,z", ",") } })
    assert.same({ "y", "z" }, by.z)
    expect.list({ 1, 6 }, by.a:totable())
    refuses({ "wanted.x[2]", "3", "2" }, keys, { x = { "first", { "a", "b" } } })
    refuses({ "bin 2", "last" }, keys, { x = { "last", pages } }, { bins = 3 })
  end)
end)
