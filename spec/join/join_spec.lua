-- The model names each row's key by a string, and collects the right rows in a Lua table.
local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local fixtures = require("spec.join.fixtures")
local list = require("spec.support.list")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local runtime = require("spec.support.runtime")
local sortable = require("spec.sort.inputs")
local sweep = require("spec.support.sweep")

local NAN, NEGATIVE_ZERO = dtypes.NAN, dtypes.NEGATIVE_ZERO

local LENGTHS = { { 0, 0 }, { 0, 5 }, { 5, 0 }, { 1, 1 }, { 9, 300 }, { 300, 60 } }

local refuses = refusal.of("join")

local function name_of(value)
  if type(value) ~= "number" then
    return tostring(value)
  end
  return value ~= value and "nan" or value == 0 and "0" or ("%.17g"):format(value)
end

--- `columns` are lists of values.
local function row_names(columns)
  return list.build(#columns[1], function(row)
    local name = ""
    for _, column in ipairs(columns) do
      name = name .. name_of(column[row]) .. " "
    end
    return name
  end)
end

local function model(left, right, how)
  local rows_of, is, js = {}, {}, {}
  for j, name in ipairs(row_names(right)) do
    rows_of[name] = rows_of[name] or {}
    table.insert(rows_of[name], j)
  end
  for i, name in ipairs(row_names(left)) do
    for _, j in ipairs(rows_of[name] or how == "left" and { 0 } or {}) do
      is[#is + 1], js[#js + 1] = i, j
    end
  end
  return is, js
end

local function check_pairs(context, left, right, how, is, js)
  sweep.check(
    context .. ", " .. how,
    { sortable.integers(is), sortable.integers(js) },
    function(out)
      return pp.join(left, right, { how = how, out = out })
    end
  )
end

--- Each side is a list of columns from spec/sort/inputs.lua. One column is passed as itself.
local function check(context, left, right)
  local function arrays(columns)
    local made = sortable.arrays(columns)
    return #made == 1 and made[1] or made
  end
  local values = sortable.values
  for _, how in ipairs({ "inner", "left" }) do
    check_pairs(context, arrays(left), arrays(right), how, model(values(left), values(right), how))
  end
end

local function times(values, factor)
  return sortable.of(
    list.map(values, function(value)
      return value * factor
    end),
    "int64"
  )
end

local function expect_pairs(is, js, i, j)
  expect.array("int64", is, i)
  expect.array("int64", js, j)
end

describe("pp.join #device", function()
  for seed, dtype in ipairs(dtypes.all) do
    it("matches the model on " .. dtype, function()
      local random = prng.new(seed)
      for _, lengths in ipairs(LENGTHS) do
        local left = sortable.draw(random, lengths[1], dtype, 150)
        local right = sortable.draw(random, lengths[2], dtype, 150)
        check(("%d and %d %s"):format(lengths[1], lengths[2], dtype), { left }, { right })
      end
    end)
  end

  it("gives the pairs that pandas gives", function()
    local arrays = device.recorded_columns
    for number, case in ipairs(fixtures) do
      for _, how in ipairs({ "inner", "left" }) do
        local is, js = list.unpack(case[how .. "_pairs"])
        check_pairs("case " .. number, arrays(case.left), arrays(case.right), how, is, js)
      end
    end
  end)

  for _, spacing in ipairs({ 1, -2 ^ 32 }) do
    it(("pairs keys that are %d apart, where threads and batches meet"):format(spacing), function()
      local random = prng.new(4)
      local left = { times(random:ints(2 * sweep.CHUNK + 37, -100, 1100), spacing) }
      local distinct = list.build(1000, function(row)
        return row * 77 % 1000
      end)
      check("distinct right keys", left, { times(distinct, spacing) })
      check("repeated right keys", left, { times(random:ints(1500, 0, 999), spacing) })
      local few = { times({ 1, 9, 2, 1 }, spacing) }
      check("long groups", few, { times(random:ints(2 * sweep.CHUNK, 0, 2), spacing) })
    end)
  end

  it("keeps columns apart that would overflow one word", function()
    local random, ends = prng.new(5), { 0, 1, 2 ^ 31 - 1 }
    local function columns(rows, count)
      return list.build(count, function(nth)
        if nth % 4 == 0 then
          return sortable.draw(random, rows, nth == 4 and "float64" or "uint64", 3)
        end
        local picks = list.map(random:ints(rows, 1, 3), function(pick)
          return ends[pick]
        end)
        return sortable.of(picks, nth % 2 == 0 and "int64" or "uint32")
      end)
    end
    for _, shape in ipairs({ { 40, 30, 2 }, { 300, 200, 5 }, { 30, 900, 5 }, { 900, 900, 8 } }) do
      local count = shape[3]
      check(count .. " columns", columns(shape[1], count), columns(shape[2], count))
    end
  end)

  it("takes any number of columns, of which the first and the last still count", function()
    local function columns(first, last)
      return list.build(100, function(nth)
        return device.array(nth == 1 and first or nth == 100 and last or { 5, 5, 5 }, "float32")
      end)
    end
    local left, right = columns({ 1, 1, 2 }, { 1, 2, 2 }), columns({ 2, 1, 2 }, { 1, 2, 2 })
    expect_pairs({ 2, 3 }, { 2, 3 }, pp.join(left, right))
  end)

  it("matches different dtypes by exact value", function()
    local function joined(left, left_dtype, right, right_dtype)
      local a, b = device.array(left, left_dtype), device.array(right, right_dtype)
      return select(2, a:join(b, { how = "left" })):totable()
    end
    local above, top = "9007199254740993", "18446744073709551615"
    assert.same({ 0, 1 }, joined({ above, 2 ^ 53 }, "int64", { 2 ^ 53 }, "float64"))
    assert.same({ 2, 0 }, joined({ 2 ^ 53, 0.5 }, "float64", { above, 2 ^ 53, 0 }, "int64"))
    assert.same({ 0, 2 }, joined({ -1, 3 }, "int8", { top, 3 }, "uint64"))
    assert.same({ 0, 2 }, joined({ top, 0 }, "uint64", { -1, 0 }, "int64"))
    assert.same({ 0, 2, 0 }, joined({ 255, 1, 257 }, "uint16", { -1, 1 }, "int8"))
    assert.same({ 0, 2 }, joined({ 0.1, NAN }, "float32", { 0.1, NAN }, "float64"))
    assert.same({ 1, 0 }, joined({ NEGATIVE_ZERO, NAN }, "float16", { 0 }, "uint8"))
  end)

  it("finds a narrow span at either end of 64 bits", function()
    local lowest, highest = "-9223372036854775808", "9223372036854775807"
    local signed = device.array({ highest, lowest, 0 }, "int64")
    expect_pairs({ 1 }, { 1 }, signed:join(device.array({ highest }, "int64")))
    expect_pairs({ 2 }, { 1 }, signed:join(device.array({ lowest }, "int64")))
    local unsigned = device.array({ highest, "9223372036854775808" }, "uint64")
    expect_pairs({ 1, 2 }, { 2, 1 }, unsigned:join(unsigned:gather({ 2, 1 })))
  end)

  it("takes any nonzero bool byte as true", function()
    local bytes = device.frombytes("\2\0\255\0\7", "uint8")
    local both = pp.wrap(bytes:pointer(), 5, "bool", device.options({ owner = bytes }))
    expect_pairs({ 1, 2, 3 }, { 2, 1, 2 }, pp.join(both:slice(1, 3), both:slice(4, 5)))
  end)

  it("reads a list on either side as a set would", function()
    local tenths, bytes = device.array({ 0.1, 0 }, "float32"), device.array({ 44, 0 }, "uint8")
    expect_pairs({ 1 }, { 2 }, pp.join(tenths, { 1e-60, 0.1 }))
    expect_pairs({ 2 }, { 1 }, pp.join({ 1e-60, 0.1 }, tenths))
    expect_pairs({ 1 }, { 3 }, pp.join(bytes, { 300, 0.5, 44 }))
    expect_pairs({ 1 }, { 2 }, pp.join({ { "b", "b" }, { 0, 1 } }, { { "a", "b" }, bytes }))
  end)

  if runtime.has_int64 then
    it("matches nothing to a list's number that the other side's dtype lacks", function()
      local id = runtime.int64("9007199254740993")
      local mixed, ids = { 0.5, id, 0, 2 ^ 53 }, device.array({ 0, id }, "int64")
      expect_pairs({ 1, 2, 3, 4 }, { 0, 2, 1, 0 }, pp.join(mixed, ids, { how = "left" }))
      expect_pairs({ 1, 2 }, { 3, 2 }, pp.join(ids, mixed))
    end)
  end

  it("counts from the base, into a longer out of any dtype for positions", function()
    local left, right = device.array({ 4, 5, 6 }), device.array({ 6, 4, 6 })
    local out = { device.full(5, 9, "uint32"), device.full(6, 9, "int32") }
    local i, j = pp.join(left, right, { how = "left", base = 0, out = out })
    expect.array("uint32", { 0, 1, 2, 2 }, i)
    expect.array("int32", { 1, -1, 0, 2, 9, 9 }, out[2])
    assert.equal(4, #j)
    out = { out[2], out[1] }
    local _, message = pcall(pp.join, left, right, { how = "left", base = 0, out = out })
    expect.mentions({ "out[2]", "-1", "uint32" }, message)
    pp.join(left, { 4, 5, 6 }, { how = "left", base = 0, out = out })
    expect.array("uint32", { 0, 1, 2, 2, 9 }, out[2])
  end)

  it("refuses more than 2^40 pairs before it makes any", function()
    local out = device.full(3, 9, "int64")
    local left, right = device.zeros(2 ^ 20 + 1, "uint8"), device.zeros(2 ^ 20, "uint8")
    refuses({ "1099512676352 pairs", "2^40" }, left, right)
    refuses({ "out", "1099511627776" }, right, right, { out = out })
    expect.array("int64", { 9, 9, 9 }, out)
  end)

  it("refuses sides that cannot be compared, and names the column", function()
    local two, three = device.range(1, 2), device.range(1, 3)
    refuses({ "number of columns", "2", "1" }, { two, two }, two)
    refuses({ "right[2]", "2", "3" }, { two, two }, { two, three })
    refuses({ "left[2]", "right[2]", "booleans" }, { two, { true, false } }, { two, two })
    refuses({ "left", "right", "strings" }, two, { "1" })
    refuses({ "left[2]", "list" }, { two, 5 }, { two, two })
    refuses({ "right[1][2]", "not a number" }, { two }, { { 1, "2" } })
    refuses({ "how", "outer" }, two, two, { how = "outer" })
    refuses({ "out", "right[2]", "overlap" }, { two, two }, { { 1, 2, 3 }, three }, { out = three })
  end)
end)

describe("pp.join of lists", function()
  it("gives lists", function()
    assert.same({ { 1, 1, 3 }, { 1, 3, 2 } }, { pp.join({ 2.5, 7, NAN }, { 2.5, NAN, 2.5 }) })
    assert.same({ { 1, 2 }, { 0, 1 } }, { pp.join({ false, true }, { true }, { how = "left" }) })
    assert.same({ { 1 }, { 2 } }, { pp.join({ { 3 } }, { 1, 3 }) })
  end)

  it("takes an empty side as being of any kind", function()
    for _, keys in ipairs({ { 1 }, { true }, { "a" } }) do
      assert.same({ { 1 }, { 0 } }, { pp.join(keys, {}, { how = "left" }) })
      assert.same({ {}, {} }, { pp.join({}, keys) })
    end
  end)

  it("matches strings byte for byte", function()
    local random = prng.new(3)
    local function words(n)
      return list.build(n, function()
        return ("a\200"):rep(random:int(0, 40)) .. ("\0"):rep(random:int(0, 1))
      end)
    end
    for _, lengths in ipairs({ { 200, 30 }, { 10, 300 } }) do
      local left = { words(lengths[1]), random:ints(lengths[1], 1, 2) }
      local right = { words(lengths[2]), random:ints(lengths[2], 1, 2) }
      assert.same({ model(left, right, "left") }, { pp.join(left, right, { how = "left" }) })
      assert.same({ model({ left[1] }, { right[1] }) }, { pp.join(left[1], right[1]) })
    end
  end)

  it("refuses more pairs than a list can hold", function()
    local same = pp.zeros(2 ^ 17):totable()
    refuses({ "17179869184", "list" }, same, same)
  end)
end)

describe("pp.join on the CPU", function()
  it("writes a result that is too large for the cache", function()
    local is = pp.eval("i // 1001", nil, { length = 1001 * 900, base = 0 }):tobytes()
    local js = pp.eval("i % 1001", nil, { length = 1001 * 900, base = 0 }):tobytes()
    sweep.setups("all pairs", function(setup)
      local i, j = pp.join(pp.zeros(900), pp.zeros(1001), { base = 0 })
      assert(i:tobytes() == is and j:tobytes() == js, setup)
    end)
  end)
end)
