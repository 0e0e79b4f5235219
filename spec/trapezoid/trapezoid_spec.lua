local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local model = require("spec.trapezoid.model")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local runtime = require("spec.support.runtime")
local sweep = require("spec.support.sweep")

local trapezoid = pp.trapezoid

-- Near 47,453,134 and 94,906,266 the discriminant of the usual square-root formula, and then n^2,
-- pass 2^53; near 2^27 the pairs' numbers do.
local LARGE = sweep.around({ 65536, 47453134, 94906266, 2 ^ 27, 2 ^ 31, 3037000500, 2 ^ 32 - 1 })

local function int64s(values)
  return (sweep.guarded(dtypes.pack(values, "int64"), "int64"))
end

local function results(...)
  return list.map({ ... }, function(values)
    return sweep.result(values, "int64")
  end)
end

local function offsets_of(sizes)
  local offsets = { 0 }
  for i, size in ipairs(sizes) do
    offsets[i + 1] = offsets[i] + size
  end
  return offsets
end

describe("pp.trapezoid on XGBoost's cases #device", function()
  for _, case in ipairs({ { h = 1, each = 7 }, { h = 2, each = 13 }, { h = 7, each = 28 } }) do
    it(
      ("gives three groups of eight %d pairs each at height %d"):format(case.each, case.h),
      function()
        local totals, total = trapezoid.segmented_threads(int64s({ 0, 8, 16, 24 }), case.h)
        expect.array("int64", { 0, case.each, 2 * case.each, 3 * case.each }, totals)
        assert.equal(3 * case.each, total)
      end
    )
  end

  it("unravels six pairs of eight items, counting from 0", function()
    local ks, is, js = { 6, 12, 15, 21, 25, 27 }, { 0, 1, 2, 3, 5, 6 }, { 7, 7, 5, 7, 6, 7 }
    for index, k in ipairs(ks) do
      assert.same({ is[index], js[index] }, { trapezoid.unravel(k, 8, { base = 0 }) })
      assert.same({ is[index] + 1, js[index] + 1 }, { trapezoid.unravel(k + 1, 8) })
    end
    local i, j = trapezoid.unravel(int64s(ks), 8, { base = 0 })
    expect.array("int64", is, i)
    expect.array("int64", js, j)
  end)
end)

describe("pp.trapezoid.area", function()
  it("counts what nested loops count", function()
    for n = 0, 20 do
      assert.equal(#model.pairs({ 0, n }), trapezoid.area(n))
      for h = 0, n + 2 do
        assert.equal(#model.pairs({ 0, n }, h), trapezoid.area(n, h))
      end
    end
    assert.equal(28, trapezoid.area(8, 2 ^ 40))
  end)

  it("is exact up to 2^53 on every Lua", function()
    assert.equal(tonumber(model.area(2 ^ 27)), trapezoid.area(2 ^ 27))
    assert.equal(3 * 2 ^ 32 - 6, trapezoid.area(2 ^ 32, 3))
  end)

  if runtime.has_int64 then
    it("is exact for every n up to 2^32", function()
      for _, n in ipairs(LARGE) do
        for _, h in ipairs({ 1, math.floor(n / 3), n - 2, n - 1, n }) do
          assert.is_true(runtime.int64(model.area(n, h)) == trapezoid.area(n, h))
        end
      end
    end)
  else
    it("raises rather than round beyond 2^53", function()
      refusal.of("trapezoid.area")({}, 2 ^ 32)
    end)
  end

  it("refuses a bad n or h", function()
    local refuses = refusal.of("trapezoid.area")
    refuses("n")
    refuses("n", "eight")
    refuses({ "n", "-1" }, -1)
    refuses({ "n", "2.5" }, 2.5)
    refuses({ "n", "4294967297" }, 2 ^ 32 + 1, 1)
    refuses({ "h", "-1" }, 8, -1)
    refuses({ "h", "0.5" }, 8, 0.5)
    refuses("h", 8, dtypes.NAN)
  end)
end)

describe("pp.trapezoid.unravel and ravel #device", function()
  local function check_both_ways(n, ks, is, js, base)
    local context, k, i, j = ("n = %.0f"):format(n), int64s(ks), int64s(is), int64s(js)
    sweep.check("unravel, " .. context, results(is, js), function(out)
      return trapezoid.unravel(k, n, { base = base, out = out })
    end)
    sweep.check("ravel, " .. context, results(ks), function(out)
      return trapezoid.ravel(i, j, n, { base = base, out = out })
    end)
  end

  for base = 0, 1 do
    it("number all pairs as nested loops do, from " .. base, function()
      for _, n in ipairs({ 181, 182, 300, list.unpack(list.range(0, 17)) }) do
        local is, js = model.pairs({ 0, n }, nil, base)
        check_both_ways(n, list.range(base, #is - 1 + base), is, js, base)
      end
    end)
  end

  for seed, n in ipairs(LARGE) do
    it(("are exact at both ends of rows, for n = %.0f"):format(n), function()
      local random, ks, is, js = prng.new(seed), {}, {}, {}
      local rows = { 1, 2, 3, n - 3, n - 2, n - 1, list.unpack(random:ints(40, 1, n - 1)) }
      for _, i in ipairs(rows) do
        for _, j in ipairs({ i + 1, random:int(i + 1, n), n }) do
          ks[#ks + 1], is[#is + 1], js[#js + 1] = model.number(i, j, n), i, j
        end
      end
      check_both_ways(n, ks, is, js)
    end)
  end

  it("take positions in any dtype that has whole numbers", function()
    for _, dtype in ipairs(dtypes.numbers) do
      local i, j = trapezoid.unravel(device.array({ 28, 1, 8 }, dtype), 8)
      expect.array("int64", { 7, 1, 2 }, i, dtype)
      expect.array("int64", { 8, 2, 3 }, j, dtype)
      expect.array("int64", { 28, 1, 8 }, trapezoid.ravel(i:astype(dtype), j, 8), dtype)
    end
  end)

  it("ravel pairs one value with each element of the other side", function()
    expect.array("int64", { 8, 13 }, trapezoid.ravel(2, int64s({ 3, 8 }), 8))
    expect.array("int64", { 7, 28 }, trapezoid.ravel(int64s({ 1, 7 }), 8, 8))
  end)

  it("unravel names a number that is no pair's, and its position", function()
    local refuses = refusal.of("trapezoid.unravel")
    refuses({ "k", "3", "29" }, int64s({ 1, 28, 29 }), 8)
    refuses({ "k", "2", "0" }, int64s({ 1, 0 }), 8)
    refuses({ "k", "28" }, int64s({ 28 }), 8, { base = 0 })
    refuses({ "k", "-1" }, int64s({ -1 }), 8, { base = 0 })
    refuses({ "k", "2", "1.5" }, device.array({ 1, 1.5 }), 8)
    refuses("k", int64s({ 1 }), 1)
    refuses("k", device.array({ true }), 8)
    refuses({ "k", "18446744073709551615" }, device.array({ "18446744073709551615" }, "uint64"), 8)
  end)

  it("unravel names the first fault, whichever thread meets it", function()
    local ks = list.repeated(3 * sweep.CHUNK, 1)
    ks[sweep.CHUNK + 7], ks[2 * sweep.CHUNK + 1] = 99, 77
    local k = int64s(ks)
    sweep.setups("unravel", function()
      refusal.of("trapezoid.unravel")({ tostring(sweep.CHUNK + 7), "99" }, k, 8)
    end)
  end)

  it("ravel names what is no pair, and its position", function()
    local refuses = refusal.of("trapezoid.ravel")
    refuses({ "2", "5" }, int64s({ 1, 5 }), int64s({ 3, 5 }), 8)
    refuses({ "6", "4" }, int64s({ 6 }), int64s({ 4 }), 8)
    refuses("9", int64s({ 1 }), int64s({ 9 }), 8)
    refuses("0", int64s({ 0 }), int64s({ 3 }), 8)
    refuses("8", int64s({ 0 }), int64s({ 8 }), 8, { base = 0 })
    refuses({ "2", "3" }, int64s({ 1, 1 }), int64s({ 4, 5, 6 }), 8)
  end)
end)

describe("pp.trapezoid.unravel and ravel of plain values", function()
  it("give numbers for numbers and lists for lists", function()
    assert.same({ 1, 8 }, { trapezoid.unravel(7, 8) })
    assert.same({ { 1, 2 }, { 8, 3 } }, { trapezoid.unravel({ 7, 8 }, 8) })
    assert.equal(7, trapezoid.ravel(1, 8, 8))
    assert.equal(6, trapezoid.ravel(0, 7, 8, { base = 0 }))
    assert.same({ 7, 8 }, trapezoid.ravel({ 1, 2 }, { 8, 3 }, 8))
  end)

  if runtime.has_int64 then
    it("take and give numbers beyond 2^53", function()
      local n = 2 ^ 32
      for _, i in ipairs({ 2 ^ 22, 2 ^ 31 + 1, n - 1 }) do
        local k = runtime.int64(model.number(i, n, n))
        assert.same({ i, n }, { trapezoid.unravel(k, n) })
        assert.is_true(k == trapezoid.ravel(i, n, n))
      end
    end)
  end

  it("refuse what is outside the triangle", function()
    local unravel, ravel = refusal.of("trapezoid.unravel"), refusal.of("trapezoid.ravel")
    unravel({ "k", "0" }, 0, 8)
    unravel({ "k", "29" }, 29, 8)
    unravel({ "k", "1.5" }, 1.5, 8)
    unravel("k", nil, 8)
    unravel("n", 1)
    unravel({ "n", "4294967297" }, 1, 2 ^ 32 + 1)
    ravel("3", 3, 3, 8)
    ravel("9", 1, 9, 8)
    ravel("0", 0, 1, 8)
    ravel("n", 1, 2)
  end)
end)

describe("pp.trapezoid.pairs and segmented_threads #device", function()
  local function check(sizes, h, base)
    local offsets = offsets_of(sizes)
    local is, js, totals = model.pairs(offsets, h, base)
    local input, context = int64s(offsets), ("%d groups, h = %s"):format(#sizes, tostring(h))
    sweep.check("pairs of " .. context, results(is, js), function(out)
      return trapezoid.pairs(input, h, { base = base, out = out })
    end)
    sweep.check("totals of " .. context, results(totals), function(out)
      local running, total = trapezoid.segmented_threads(input, h, { out = out })
      expect.list({ #is }, { total }, context)
      return running
    end)
  end

  it("follow nested loops on ragged groups, empty ones among them", function()
    local random = prng.new(1)
    for groups = 0, 30 do
      check(random:picks(groups, { 0, 0, 1, 2, 3, 5, 8, 9, 17, 33 }), nil, groups % 2)
      check(random:ints(groups, 0, 20), random:int(0, 21), groups % 2)
    end
  end)

  it("write rows of every length around a vector and a chunk", function()
    for _, n in ipairs(sweep.around({ 4, 8, 16, 32, sweep.CHUNK })) do
      check({ n + 1 }, 1)
    end
  end)

  it("split one large group, many small ones and a mixture among threads", function()
    local random = prng.new(2)
    check({ 320 })
    check(random:ints(2 * sweep.CHUNK + 3, 0, 3))
    check({ 0, 2, 9000, 0, 0, 1, 100, 7000, 0 }, 3, 0)
  end)

  it("give nothing at height 0", function()
    check({ 8, 8 }, 0)
  end)

  it("take offsets in any dtype that has whole numbers", function()
    for _, dtype in ipairs(dtypes.numbers) do
      local offsets = device.array({ 0, 2, 2, 5 }, dtype)
      expect.array("int64", { 0, 1, 1, 4 }, (trapezoid.segmented_threads(offsets)), dtype)
      expect.array("int64", { 1, 3, 3, 4 }, (trapezoid.pairs(offsets)), dtype)
    end
  end)

  for base = 0, 1 do
    it("cut any window, counting from " .. base, function()
      local random = prng.new(3)
      local offsets = offsets_of({ 0, 5, 1, 0, 12, 2, 40, 0 })
      local input = int64s(offsets)
      for _, h in ipairs({ 2, 100 }) do
        local is, js = model.pairs(offsets, h, base)
        local function check_window(skipped, count)
          local from = (skipped or 0) + 1
          local to = from + (count or #is) - 1
          local expected = results(list.sub(is, from, to), list.sub(js, from, to))
          sweep.check(("pairs %d to %d"):format(from, to), expected, function(out)
            local first = skipped and skipped + base
            return trapezoid.pairs(
              input,
              h,
              { first = first, count = count, base = base, out = out }
            )
          end)
        end
        local starts = { 0, #is - 1, #is, #is + 50, list.unpack(random:ints(20, 0, #is)) }
        for _, skipped in ipairs(starts) do
          check_window(skipped, random:int(0, 60))
          check_window(skipped, nil)
        end
        check_window(nil, 0)
        check_window(nil, 9)
        check_window(3, 2 ^ 50)
      end
    end)
  end

  it("walk windows far into 10^12 pairs and more", function()
    for _, n in ipairs({ 1500000, 47453134, 2 ^ 27 - 1 }) do
      local row = math.floor(n / 2)
      local first = 3 + tonumber(model.number(row, n - 1, n))
      local i, j = trapezoid.pairs(int64s({ 0, 3, 3 + n }), { first = first, count = 4 })
      expect.array("int64", { row + 3, row + 3, row + 4, row + 4 }, i)
      expect.array("int64", { n + 2, n + 3, row + 5, row + 6 }, j)
    end
  end)

  if runtime.has_int64 then
    it("reach the last pair of 2^32 items", function()
      local n, area = 2 ^ 32, model.area(2 ^ 32)
      local totals, total = trapezoid.segmented_threads(int64s({ 0, n }))
      assert.same({ "0", area }, totals:tostrings())
      assert.is_true(total == runtime.int64(area))
      local i, j = trapezoid.pairs(int64s({ 0, n }), { first = total - 1 })
      expect.array("int64", { n - 2, n - 1 }, i)
      expect.array("int64", { n, n }, j)
    end)
  end

  for _, name in ipairs({ "pairs", "segmented_threads" }) do
    local refuses = refusal.of("trapezoid." .. name)

    it(name .. " refuses bad offsets and heights", function()
      refuses("offsets")
      refuses("offsets", 8)
      refuses("offsets", int64s({}))
      refuses({ "offsets", "0", "1" }, int64s({ 1, 9 }))
      refuses({ "offsets", "-3" }, int64s({ 0, -3 }))
      refuses({ "offsets", "4", "7" }, int64s({ 0, 2, 9, 7, 12 }))
      refuses({ "offsets", "2", "2.5" }, device.array({ 0, 2.5, 4 }))
      refuses("offsets", device.array({ 0, dtypes.NAN }))
      refuses("offsets", device.array({ false, true }))
      refuses({ "h", "-1" }, int64s({ 0, 8 }), -1)
      refuses({ "h", "1.5" }, int64s({ 0, 8 }), 1.5)
    end)

    it(name .. " refuses a group above 2^32, and a total that overflows", function()
      refuses("offsets", int64s({ 0, 2 ^ 32 + 1 }), 1)
      refuses({}, int64s({ 0, 2 ^ 32, 2 ^ 33 }))
      sweep.setups(name, function()
        refuses("offsets[3]", int64s({ 0, 2 ^ 32, 2 ^ 33, 3 * 2 ^ 32, 2 ^ 34, 2 ^ 34, 2 ^ 34 }))
        refuses("offsets[6]", int64s({ 0, 2 ^ 32, 2 ^ 32, 2 ^ 32, 2 ^ 32, 2 ^ 33, 2 ^ 33 + 9 }))
      end)
    end)
  end

  it("pairs refuses at once more pairs than a list can hold", function()
    refusal.of("trapezoid.pairs")("2^27", { 0, 2 ^ 20 })
    refusal.of("trapezoid.pairs")("2^27", { 0, 2 ^ 32 })
    refusal.of("trapezoid.pairs")("2^27", { 0, 2 ^ 20 }, { first = 2 })
    refusal.of("trapezoid.pairs")("2^27", { 0, 2 ^ 20 }, { count = 2 ^ 38 })
    local last = pp.trapezoid.area(2 ^ 20)
    assert.same(
      { { 2 ^ 20 - 1 }, { 2 ^ 20 } },
      { pp.trapezoid.pairs({ 0, 2 ^ 20 }, { first = last }) }
    )
  end)

  it("pairs refuses a bad window, and more than 2^40 pairs at once", function()
    local refuses, offsets = refusal.of("trapezoid.pairs"), int64s({ 0, 8 })
    refuses({ "first", "0" }, offsets, { first = 0 })
    refuses({ "first", "-1" }, offsets, { first = -1, base = 0 })
    refuses({ "first", "1.5" }, offsets, { first = 1.5 })
    refuses({ "count", "-1" }, offsets, { count = -1 })
    refuses(model.area(2 ^ 21), int64s({ 0, 2 ^ 21 }))
  end)
end)
