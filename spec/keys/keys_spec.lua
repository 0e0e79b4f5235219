-- factorize, group and unique, and argsort of columns. methods_spec.lua has the long inputs.
local checks = require("spec.keys.checks")
local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local model = require("spec.keys.model")
local orderings = require("spec.sort.model")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local runtime = require("spec.support.runtime")
local sortable = require("spec.sort.inputs")
local sweep = require("spec.support.sweep")

local integers, NAN, NEGATIVE_ZERO = sortable.integers, dtypes.NAN, dtypes.NEGATIVE_ZERO

local function array_of(input)
  return (sweep.guarded(table.concat(input.elements), input.dtype))
end

local function from_0(positions)
  return list.map(positions, function(position)
    return position - 1
  end)
end

local function check_column(input)
  local a, groups = array_of(input), model.groups({ input.values })
  local context = ("%d %s"):format(#a, input.dtype)
  local distinct = sortable.result(input, groups.firsts)
  for _, case in ipairs({
    { "factorize", { integers(groups.codes), distinct } },
    { "group", { integers(groups.order), integers(groups.offsets), distinct } },
    { "unique", { distinct, integers(groups.counts) } },
  }) do
    sweep.check(case[1] .. " of " .. context, case[2], function(out)
      return pp[case[1]](a, { out = out })
    end)
  end
end

describe("one column of keys #device", function()
  for seed, dtype in ipairs(dtypes.all) do
    it("matches the model in " .. dtype, function()
      check_column(sortable.draw(prng.new(seed), 700, dtype))
      if device.is_cpu then
        check_column(sortable.draw(prng.new(seed), 5000, dtype, 9))
      end
    end)
  end

  it("may be empty, or one element", function()
    check_column(sortable.of({}, "float32"))
    check_column(sortable.of({ 7 }, "uint8"))
  end)

  it("may lie in a small range at either end of its dtype", function()
    local random = prng.new(1)
    for _, dtype in ipairs(device.is_cpu and dtypes.integers or { "int32", "uint64" }) do
      for _, extreme in ipairs({ dtypes.extremes(dtype) }) do
        local bytes, values = dtypes.encode(extreme, dtype), random:ints(300, 0, 40)
        local lowest = bytes:byte() % 2 == 0 and bytes:byte() or bytes:byte() - 40
        local elements = list.map(values, function(value)
          return string.char(lowest + value) .. bytes:sub(2)
        end)
        check_column({ dtype = dtype, values = values, elements = elements })
      end
    end
  end)

  it("may have few values that are spread evenly over all 64 bits", function()
    check_column(sortable.of({ 2, -2, 2 }, "float64"))
    check_column(sortable.of({ 2 ^ 62, 0, -2 ^ 63, -2 ^ 62, 0 }, "int64"))
    check_column(sortable.of({ 2 ^ 63, 0, 0 }, "uint64"))
  end)

  it("has all NaNs as one key, and both zeros, and reports the first of each", function()
    for _, zeros in ipairs({ { 0, NEGATIVE_ZERO }, { NEGATIVE_ZERO, 0 } }) do
      for _, dtype in ipairs(dtypes.floats) do
        local odd_nan = ("\255"):rep(dtypes[dtype].width)
        local elements = list.map({ NAN, zeros[1], NAN, zeros[2] }, function(value, i)
          return i == 1 and odd_nan or dtypes.encode(value, dtype)
        end)
        local a = device.frombytes(table.concat(elements), dtype)
        local codes, keys = a:factorize({ base = 0 })
        local values, counts = a:unique()
        local order, offsets, distinct = a:group({ base = 0 })
        expect.array("int64", { 1, 0, 1, 0 }, codes)
        expect.array("int64", { 2, 2 }, counts)
        expect.array("int64", { 1, 3, 0, 2 }, order)
        expect.array("int64", { 0, 2, 4 }, offsets)
        for _, reported in ipairs({ keys, values, distinct }) do
          expect.array(dtype, { zeros[1], NAN }, reported)
        end
      end
    end
  end)

  it("has all bytes but 0 as one bool", function()
    local bytes = device.array({ 2, 0, 255, 1 }, "uint8")
    local a = pp.wrap(bytes:pointer(), 4, "bool", device.options({ owner = bytes }))
    expect.array("int64", { 2, 1, 2, 2 }, (a:factorize()))
    expect.array("int64", { 1, 3 }, (select(2, a:unique())))
    expect.array("int64", { 2, 1, 3, 4 }, pp.argsort({ a, a }))
  end)

  it("keeps ids above 2^53 apart", function()
    local a = device.array({ "9007199254740993", "9007199254740992", "9007199254740993" }, "int64")
    local values, counts = a:unique()
    assert.same({ "9007199254740992", "9007199254740993" }, values:tostrings())
    expect.array("int64", { 1, 2 }, counts)
    expect.array("int64", { 0, 1, 3 }, (select(2, a:group())))
    expect.array("int64", { 2, 1, 2 }, (a:factorize()))
    expect.array("int64", { 2, 1, 3 }, pp.argsort({ a, device.array({ 0.5, 1.5, 0.5 }) }))
  end)
end)

local function check_columns(inputs, random)
  local arrays = list.map(inputs, array_of)
  local columns = list.map(inputs, function(input)
    return input.values
  end)
  local directions = random:picks(#inputs, { false, true })
  local groups, n = model.groups(columns), #columns[1]
  local mixed = orderings.order_by(n, columns, directions)
  local reversed = orderings.order_by(n, columns, list.repeated(#inputs, true))
  local name = table.concat(
    list.map(inputs, function(input)
      return input.dtype
    end),
    " "
  )
  sweep.setups(name, function(setup)
    local codes, keys = pp.factorize(arrays)
    local order, offsets, distinct = pp.group(arrays, { base = 0 })
    checks.result(integers(groups.codes), codes, setup)
    checks.result(integers(from_0(groups.order)), order, setup)
    checks.result(integers(groups.offsets), offsets, setup)
    assert.same({ #inputs, #inputs }, { #keys, #distinct })
    for nth, input in ipairs(inputs) do
      checks.result(sortable.result(input, groups.firsts), keys[nth], setup)
      checks.result(sortable.result(input, groups.firsts), distinct[nth], setup)
    end
    checks.result(integers(groups.order), pp.argsort(arrays), setup)
    checks.result(integers(mixed), pp.argsort(arrays, { descending = directions }), setup)
    checks.result(integers(reversed), pp.argsort(arrays, { descending = true }), setup)
  end)
end

describe("columns of keys #device", function()
  for seed, dtype in ipairs(dtypes.all) do
    it("match the model with a first column of " .. dtype, function()
      local random = prng.new(seed)
      for _ = 1, device.is_cpu and 4 or 1 do
        local inputs = list.build(random:int(2, 4), function(nth)
          local kinds = random:pick({ 2, 3, 6, 30, 400 })
          return sortable.draw(random, 300, nth == 1 and dtype or random:pick(dtypes.all), kinds)
        end)
        check_columns(inputs, random)
      end
    end)
  end

  it("may be one, be empty, or have one row", function()
    local random = prng.new(1)
    check_columns({ sortable.draw(random, 50, "float16") }, random)
    check_columns({ sortable.of({}, "int8"), sortable.of({}, "float64") }, random)
    check_columns({ sortable.of({ 1 }, "int8"), sortable.of({ NAN }, "float64") }, random)
  end)

  it("may be 40, of which only the last tells some rows apart", function()
    local random = prng.new(2)
    local rows = random:ints(90, 1, 12)
    local inputs = list.build(40, function(nth)
      local dtype = dtypes.all[nth % #dtypes.all + 1]
      local few = sortable.draw(random, 12, dtype, nth < 20 and 1 + nth % 2 or 5)
      local picks = nth < 40 and rows or random:ints(90, 1, 12)
      local values, elements = model.take(few.values, picks), model.take(few.elements, picks)
      return { dtype = dtype, values = values, elements = elements }
    end)
    check_columns(inputs, random)
  end)

  -- Each column's ends are that many bits apart. Packed with no care, the first would lose its top.
  for _, widths in ipairs({
    { 31, 32 },
    { 32, 32 },
    { 33, 32 },
    { 1, 53, 10 },
    { 1, 53, 11 },
    { 28, 28 },
    { 16, 16, 16, 16, 1 },
    { 53, 0, 53, 53 },
  }) do
    it("do not overflow with spans of " .. table.concat(widths, ", ") .. " bits", function()
      local random = prng.new(#widths + widths[1])
      local inputs = list.map(widths, function(bits)
        local low, half = random:pick({ 0, -2 ^ bits }), math.floor(2 ^ (bits - 1))
        return sortable.of(random:picks(200, { low, low + half, low + 2 ^ bits - 1 }), "int64")
      end)
      check_columns(inputs, random)
    end)
  end

  it("may be lazy, lists and arrays side by side", function()
    local a = device.array({ 7, 12, 5, 2 }, "int32")
    local keys = { pp.lazy("x % 5 > 0", { x = a }), { "b", "a", "b", "a" }, { 0.5, 1, 0.5, 1 } }
    local codes, distinct = pp.factorize(keys)
    expect.array("int64", { 3, 2, 1, 2 }, codes)
    expect.array("bool", { false, true, true }, distinct[1])
    expect.list({ "b", "a", "b" }, distinct[2])
    expect.array("float64", { 0.5, 1, 0.5 }, distinct[3])
    expect.array("int64", { 3, 2, 4, 1 }, (pp.group(keys)))
    expect.array("int64", { 3, 1, 2, 4 }, pp.argsort(keys, { descending = { false, true, true } }))
    local fields = { pp.column_view(a, 2, 2), pp.column_view(a, 1, 2) }
    expect.array("int64", { 2, 1 }, pp.argsort(fields))
  end)

  it("are refused where one is wrong, which is named", function()
    local a, freed = device.range(1, 3), device.range(1, 3)
    freed:free()
    for _, name in ipairs({ "factorize", "group", "argsort" }) do
      local refuses = refusal.of(name)
      refuses({ "[2]", "2", "3" }, { a, a:slice(2) })
      refuses({ "[3]", "0", "3" }, { a, { "a", "b", "c" }, {} })
      refuses({ "[2]", "freed" }, { a, freed })
      refuses({ "[2]", "7" }, { a, 7 })
      refuses({ "[2]", "hole" }, { a, nil, a })
      refuses({ "stray", "hour" }, { a, hour = a })
      refuses({ "[2][3]" }, { a, { 1, 2, "x" } })
      refuses({ "[1][1]", "table" }, { { { 1 } } })
      if not device.is_cpu then
        refuses({ "cpu", device.full_name }, { a, pp.range(1, 3) })
      end
    end
  end)

  it("take one direction, or one each", function()
    local keys, refuses = { device.range(1, 3), device.range(1, 3) }, refusal.of("argsort")
    refuses({ "descending", "1", "2" }, keys, { descending = { true } })
    refuses({ "descending", "3", "2" }, keys, { descending = { true, true, true } })
    refuses({ "descending[2]", "0" }, keys, { descending = { true, 0 } })
    refuses({ "descending" }, keys, { descending = "yes" })
  end)

  it("are sorted within segments", function()
    local keys = { device.array({ 2, 1, 1, 0, 0, 0 }, "int8"), { 0, 5, 4, 3, 9, 3 } }
    expect.array("int64", { 3, 2, 1, 4, 6, 5 }, pp.argsort(keys, { width = 3 }))
    local options = { offsets = { 0, 2, 2, 6 }, descending = { true, false }, base = 0 }
    expect.array("int64", { 0, 1, 2, 3, 5, 4 }, pp.argsort(keys, options))
  end)
end)

describe("bins #device", function()
  local function check(positions, bins, dtype)
    local groups = model.of_bins(positions, bins)
    for base = 0, 1 do
      local keys = array_of(sortable.of(base == 0 and from_0(positions) or positions, dtype))
      local expected = { integers(base == 0 and from_0(groups.order) or groups.order) }
      expected[2] = integers(groups.offsets)
      sweep.check(("%d bins of %s"):format(bins, dtype), expected, function(out)
        local results = { pp.group(keys, { bins = bins, base = base, out = out }) }
        assert.equal(2, #results)
        return results[1], results[2]
      end)
    end
  end

  for seed, dtype in ipairs(dtypes.numbers) do
    it("each get a group, present or not, with keys of " .. dtype, function()
      check(prng.new(seed):ints(300, 3, 120), 125, dtype)
    end)
  end

  it("may be none, one, or far more than the rows or than the keys' dtype holds", function()
    check({}, 0, "int32")
    check({}, 3, "int32")
    check({ 1, 1 }, 1, "int64")
    check({ 70000, 1, 65537, 70000 }, 70000, "uint32")
    check({ 255, 1, 128, 255 }, 300, "uint8")
  end)

  it("refuse a key outside, and name the first", function()
    local refuses, bins = refusal.of("group"), { bins = 4 }
    refuses({ "keys[2]", "5", "4" }, device.array({ 4, 5, 0 }, "int32"), bins)
    refuses({ "keys[3]", "0" }, device.array({ 4, 1, 0 }, "uint8"), bins)
    refuses({ "keys[1]", "4" }, device.array({ 4, 1, 0 }, "int64"), { bins = 4, base = 0 })
    refuses({ "keys[1]", "-1" }, device.array({ -1 }, "int8"), { bins = 300, base = 0 })
    refuses({ "keys[1]", "4294967297" }, device.array({ 2 ^ 32 + 1 }, "int64"), bins)
    refuses({ "keys[1]" }, device.array({ "18446744073709551615" }, "uint64"), bins)
    refuses({ "keys[1]", "1" }, device.array({ 1 }, "int32"), { bins = 0 })
    refuses({ "keys[2]", "1.5" }, device.array({ 1, 1.5 }), bins)
    refuses({ "keys[1]", "nan" }, device.array({ NAN }), bins)
  end)

  it("are a whole number, for one column of numbers", function()
    local refuses, a = refusal.of("group"), device.range(1, 2)
    for _, bins in ipairs({ -1, 2.5, 2 ^ 41, true }) do
      refuses("bins", a, { bins = bins })
    end
    refuses("bins", { a, a }, { bins = 2 })
    refuses("keys", { "a" }, { bins = 2 })
    refuses("keys", device.array({ true }), { bins = 2 })
  end)
end)

describe("out for keys #device", function()
  local a

  before_each(function()
    a = device.array({ 4, 2, 4 }, "int8")
  end)

  it("may be longer where the keys decide the length", function()
    local out = { device.full(3, 9, "int8"), device.full(5, 9, "int64") }
    local values, counts = a:unique({ out = out })
    expect.array("int8", { 2, 4 }, values)
    expect.array("int64", { 1, 2 }, counts)
    expect.array("int8", { 2, 4, 9 }, out[1])

    out = { device.zeros(3, "int32"), device.full(4, 9, "int8") }
    local codes, keys = a:factorize({ out = out })
    assert.is_true(rawequal(codes, out[1]))
    expect.array("int32", { 2, 1, 2 }, codes)
    expect.array("int8", { 2, 4 }, keys)
    expect.array("int8", { 2, 4, 9, 9 }, out[2])

    out = { device.zeros(3, "uint32"), device.full(5, 9, "int64"), device.full(3, 9, "int8") }
    local order, offsets, distinct = a:group({ out = out })
    expect.array("uint32", { 2, 1, 3 }, order)
    expect.array("int64", { 0, 1, 3 }, offsets)
    expect.array("int8", { 2, 4 }, distinct)
    expect.array("int64", { 0, 1, 3, 9, 9 }, out[2])
  end)

  it("is left alone if any is too short, or is too long where the length is known", function()
    local three, short = device.zeros(3, "int64"), device.zeros(1, "int8")
    refusal.of("unique")({ "out", "2", "1" }, a, { out = short })
    refusal.of("factorize")({ "out[2]", "2", "1" }, a, { out = { three, short } })
    refusal.of("factorize")({ "out", "3", "4" }, a, { out = device.zeros(4, "int64") })
    local refuses = refusal.of("group")
    refuses({ "out[2]", "3", "2" }, a, { out = { three, device.zeros(2, "int64") } })
    refuses({ "out[3]", "2", "1" }, a, { out = { three, device.zeros(3, "int64"), short } })
    refuses({ "out[2]", "5", "6" }, a, { bins = 4, out = { three, device.zeros(6, "int64") } })
    refuses({ "out" }, a, { bins = 4, out = { three, device.zeros(5, "int64"), short } })
  end)

  it("takes all but the distinct keys of columns, and overlaps none", function()
    local b, out = device.array({ 1, 1, 0 }, "int64"), device.zeros(3, "int32")
    expect.array("int32", { 3, 1, 2 }, (pp.factorize({ a, b }, { out = out })))
    expect.array("int32", { 2, 3, 1 }, pp.argsort({ a, b }, { out = out }))
    local _, offsets = pp.group({ a, b }, { out = { out, device.zeros(9, "int64") } })
    expect.array("int64", { 0, 1, 2, 3 }, offsets)
    refusal.of("factorize")("out", { a, b }, { out = { out, device.zeros(3, "int8") } })
    for _, name in ipairs({ "factorize", "group", "argsort" }) do
      refusal.of(name)("overlap", { a, b }, { out = b })
      refusal.of(name)("overlap", { a, pp.lazy("x + 1", { x = b }) }, { out = b })
    end
  end)
end)

describe("lists of keys", function()
  local PIECES = { "", "\0", "a", "B", "\128", "abcdefgh", ("x"):rep(45) }

  local function columns_of(random, n)
    local strings = list.build(n, function()
      return table.concat(random:picks(random:int(0, 2), PIECES))
    end)
    local numbers = sortable.draw(random, n, "float64", 9).values
    return { random:picks(n, { false, true }), strings, numbers }
  end

  for _, n in ipairs({ 0, 1, 31, 32, 900 }) do
    it(("give lists, for %d booleans, strings and numbers"):format(n), function()
      local columns = columns_of(prng.new(n + 1), n)
      for _, column in ipairs(columns) do
        local groups = model.groups({ column })
        local distinct = model.take(column, groups.firsts)
        for _, case in ipairs({
          { { pp.factorize(column) }, groups.codes, distinct },
          { { pp.group(column) }, groups.order, groups.offsets, distinct },
          { { pp.unique(column) }, distinct, groups.counts },
        }) do
          for nth = 2, #case do
            expect.list(case[nth], case[1][nth - 1])
          end
        end
      end

      local groups, directions = model.groups(columns), { true, true, false }
      local codes, distinct = pp.factorize(columns)
      expect.list(groups.codes, codes)
      expect.list(groups.order, (pp.group(columns)))
      for nth, column in ipairs(columns) do
        expect.list(model.take(column, groups.firsts), distinct[nth])
        expect.list(distinct[nth], select(3, pp.group(columns))[nth])
      end
      local order = pp.argsort(columns, { descending = directions })
      expect.list(orderings.order_by(n, columns, directions), order)
    end)
  end

  it("take {} as one empty column, and a list of one column as columns", function()
    assert.same({ {}, {} }, { pp.factorize({}) })
    assert.same({ {}, { 0 }, {} }, { pp.group({}) })
    assert.same({ {}, { 0, 0, 0 } }, { pp.group({}, { bins = 2 }) })
    assert.same({ {}, { {} } }, { pp.factorize({ {} }) })
    assert.same({ { 2, 1 }, { { "a", "b" } } }, { pp.factorize({ { "b", "a" } }) })
    assert.same({ { 2, 1, 3 }, { 0, 1, 1, 3 } }, { pp.group({ 3, 1, 3 }, { bins = 3 }) })
  end)

  it("refuse more bins than a list can hold, before they take any memory", function()
    refusal.of("group")({ "549755813889", "list" }, { 1 }, { bins = 2 ^ 39 })
    refusal.of("aggregate")({ "549755813888", "list" }, { 1 }, { n = "count" }, { bins = 2 ^ 39 })
  end)

  it("give integers for integers, column by column", function()
    local _, distinct = pp.factorize({ { 3, 1 }, { 0.5, 2.5 } })
    assert.equal("1 3", table.concat(distinct[1], " "))
    assert.equal("2.5 0.5", table.concat(distinct[2], " "))
  end)

  if runtime.has_int64 then
    it("keep ids above 2^53 apart, beside a column of fractions too", function()
      local low, high = runtime.int64("9007199254740992"), runtime.int64("9007199254740993")
      local codes, distinct = pp.factorize({ { high, low, high }, { 0.5, 0.5, 0.5 } })
      expect.list({ 2, 1, 2 }, codes)
      assert.is_true(distinct[1][1] == low and distinct[1][2] == high)
    end)
  end
end)
