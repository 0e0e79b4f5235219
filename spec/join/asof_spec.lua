-- The model goes through all the right rows of a left row's key, and keeps the best.
local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local fixtures = require("spec.join.asof_fixtures")
local list = require("spec.support.list")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local runtime = require("spec.support.runtime")
local sort_model = require("spec.sort.model")
local sortable = require("spec.sort.inputs")
local sweep = require("spec.support.sweep")

local NAN, NEGATIVE_ZERO, ASOF = dtypes.NAN, dtypes.NEGATIVE_ZERO, { how = "asof" }

local refuses = refusal.of("join")

local function key_of(columns, row)
  local key = ""
  for nth = 1, #columns - 1 do
    local value = columns[nth][row]
    key = key .. (value ~= value and "nan" or value == 0 and "0" or tostring(value)) .. " "
  end
  return key
end

local function times_of(columns)
  return list.map(columns[#columns], function(time)
    return time == true and 1 or time or 0
  end)
end

--- Each side is a list of columns, which are lists of values.
local function model(left, right)
  local rows_of, right_times = {}, times_of(right)
  for j = 1, #right_times do
    local key = key_of(right, j)
    rows_of[key] = rows_of[key] or {}
    table.insert(rows_of[key], j)
  end
  return list.map(times_of(left), function(time, i)
    local best = 0
    for _, j in ipairs(rows_of[key_of(left, i)] or {}) do
      if right_times[j] <= time and (best == 0 or right_times[j] >= right_times[best]) then
        best = j
      end
    end
    return best
  end)
end

local function check_matches(context, left, right, js, base)
  base = base or 1
  local function from_base(positions)
    return sortable.integers(list.map(positions, function(position)
      return position - 1 + base
    end))
  end
  sweep.check(context, { from_base(list.range(1, #js)), from_base(js) }, function(out)
    return pp.join(left, right, { how = "asof", base = base, out = out })
  end)
end

--- Each side is a list of columns from spec/sort/inputs.lua.
local function check(context, left, right, base)
  local arrays, values = sortable.arrays, sortable.values
  check_matches(context, arrays(left), arrays(right), model(values(left), values(right)), base)
end

--- The rows in the order of these columns, of which the last counts most.
local function sorted_by(columns, ...)
  for _, nth in ipairs({ ... }) do
    local order = sort_model.order(columns[nth].values)
    columns = list.map(columns, function(column)
      return {
        dtype = column.dtype,
        values = sort_model.take(column.values, order),
        elements = sort_model.take(column.elements, order),
      }
    end)
  end
  return columns
end

-- Of a key and a time.
local ORDERS = { ["no order"] = {}, ["by time"] = { 2 }, ["by key and time"] = { 2, 1 } }

local function check_orders(context, left, right)
  for nth, name in ipairs(list.keys(ORDERS)) do
    local a, b =
      sorted_by(left, list.unpack(ORDERS[name])), sorted_by(right, list.unpack(ORDERS[name]))
    check(context .. ", " .. name, a, b, nth % 2)
  end
end

local function matches(left, right)
  local j = select(2, pp.join(left, right, ASOF))
  return pp.isarray(j) and j:totable() or j
end

describe("pp.join as of a time #device", function()
  for seed, dtype in ipairs(dtypes.all) do
    it("matches the model on " .. dtype .. ", as the time and as a key", function()
      local random = prng.new(seed)
      local function side(rows)
        return { sortable.draw(random, rows, dtype, 3), sortable.draw(random, rows, dtype, 60) }
      end
      local left, right = side(150), side(200)
      check(dtype .. " alone", { left[2] }, { right[2] })
      check(dtype .. " alone, sorted", { sorted_by(left, 2)[2] }, { sorted_by(right, 2)[2] }, 0)
      check_orders(dtype, left, right)
    end)
  end

  it("gives the rows that pandas gives", function()
    local arrays = device.recorded_columns
    for number, case in ipairs(fixtures) do
      check_matches("case " .. number, arrays(case.left), arrays(case.right), case.j)
    end
  end)

  for _, shape in ipairs({
    { left = 0, right = 5, keys = 2 },
    { left = 5, right = 0, keys = 2 },
    { left = 1, right = 1, keys = 1 },
    { left = 4500, right = 200, keys = 5 },
    { left = 100, right = 3000, keys = 7, spacing = 2 ^ 40 },
    { left = 2100, right = 2000, keys = 30, spacing = -1000003 },
    { left = 900, right = 900, keys = 700 },
  }) do
    local name = ("%d rows to %d, with %d keys"):format(shape.left, shape.right, shape.keys)
    it("joins " .. name, function()
      local random = prng.new(shape.keys)
      local function side(rows, lowest_key, dtype)
        local keys = list.map(random:ints(rows, lowest_key, shape.keys), function(key)
          return key * (shape.spacing or 1)
        end)
        return { sortable.of(keys, "int64"), sortable.of(random:ints(rows, 1, 2000), dtype) }
      end
      local left, right = side(shape.left, 0, "float64"), side(shape.right, 1, "float64")
      check_orders(name, left, right)
      check(name .. ", only the right by time", left, sorted_by(right, 2))
      check_orders(
        name .. ", two dtypes",
        side(shape.left, 1, "int32"),
        side(shape.right, 0, "float32")
      )
    end)
  end

  it("takes several leading columns", function()
    local random = prng.new(3)
    local function side(rows)
      return list.map({ "bool", "float32", "uint64", "int16" }, function(dtype, nth)
        return sortable.draw(random, rows, dtype, nth == 4 and 50 or 4)
      end)
    end
    local left, right = side(300), side(400)
    check("no order", left, right)
    check("by time", sorted_by(left, 4), sorted_by(right, 4))
  end)

  it("compares times of different dtypes by exact value", function()
    local function joined(left, left_dtype, right, right_dtype)
      local a, b = device.array(left, left_dtype), device.array(right, right_dtype)
      local js = matches(a, b)
      assert.same(js, matches({ device.zeros(#a), a }, { device.zeros(#b, "int8"), b }))
      return js
    end
    local above, top = "9007199254740993", "18446744073709551615"
    assert.same({ 0, 1 }, joined({ 2 ^ 53, 2 ^ 53 + 2 }, "float64", { above }, "int64"))
    assert.same({ 2 }, joined({ above }, "int64", { 2 ^ 53 + 2, 2 ^ 53 }, "float64"))
    assert.same({ 0, 2 }, joined({ -1, 3 }, "int8", { top, 0 }, "uint64"))
    assert.same({ 1, 2 }, joined({ top, 0 }, "uint64", { 5, -1 }, "int64"))
    assert.same({ 0, 1, 2, 0 }, joined({ -0.5, 2.5, 300, NAN }, "float32", { 0, 3 }, "uint8"))
    assert.same({ 0, 1, 0 }, joined({ 0.1, 0.11, NAN }, "float64", { 0.1 }, "float32"))
  end)

  it("takes a NaN as no time, and the zeros as one", function()
    local left = device.array({ NAN, math.huge, NEGATIVE_ZERO, -math.huge })
    assert.same({ 0, 3, 3, 0 }, matches(left, { 0, NAN, NEGATIVE_ZERO, NAN }))
    assert.same({ 0, 2, 2, 3 }, matches(left, { NEGATIVE_ZERO, 0, -math.huge }))
  end)

  it("reads a list of times as searchsorted does", function()
    local tenths, bytes = device.array({ 0.1, 0 }, "float32"), device.array({ 44, 0 }, "uint8")
    assert.same({ 1, 2 }, matches({ 0.1, 1e-60 }, tenths))
    assert.same({ 2, 0 }, matches(tenths, { 1e-60, 0.1 }))
    assert.same({ 1, 2, 0 }, matches({ 300, 43.5, -0.5 }, bytes))
    assert.same({ 3, 1 }, matches(bytes, { -1, 300, 43.5, 43.25 }))
    assert.same({ 0, 1 }, matches({ -1, 5 }, device.array({ 5 }, "uint64")))
    assert.same({ 1, 2 }, matches({ { "b", "a" }, { 50, 50 } }, { { "b", "a" }, bytes }))
    assert.same({ 1, 0 }, matches({ bytes, { "b", "b" } }, { bytes, { "a", "c" } }))
    if runtime.has_int64 then
      local id = runtime.int64("9007199254740993")
      local ids = device.array({ id, 2 ^ 53 }, "int64")
      assert.same({ 2, 1 }, matches({ 2 ^ 53, id }, ids))
      refuses({ "left[1]", "0.5" }, { 0.5, id }, ids, ASOF)
    end
  end)

  it("fills a longer out of any dtype for positions", function()
    local left, right = device.array({ 4, 1, 6 }), device.array({ 6, 2 })
    local out = { device.full(4, 9, "uint32"), device.full(5, 9, "int32") }
    local i, j = pp.join(left, right, { how = "asof", base = 0, out = out })
    expect.array("uint32", { 0, 1, 2 }, i)
    expect.array("int32", { 1, -1, 0, 9, 9 }, out[2])
    assert.equal(3, #j)
    out = { device.full(3, 9, "int32"), device.full(3, 9, "uint32") }
    refuses({ "out[2]", "-1", "uint32" }, left, right, { how = "asof", base = 0, out = out })
    local keys = device.array({ 1, 0, 0 }, "int8")
    pp.join({ keys, left }, { keys:slice(1, 2), right }, { how = "asof", out = out })
    expect.array("uint32", { 0, 0, 2 }, out[2])
  end)

  it("refuses times that cannot be compared, and names the column", function()
    local two, three = device.range(1, 2), device.range(1, 3)
    refuses({ "left[2]", "2", "3" }, { two, three }, { two, two }, ASOF)
    refuses({ "left", "right", "booleans" }, two, { true }, ASOF)
    refuses({ "left[2]", "right[2]", "strings" }, { two, { "a", "b" } }, { two, two }, ASOF)
    refuses({ "out", "right", "overlap" }, two, three, { how = "asof", out = three })
  end)
end)

describe("pp.join of lists, as of a time", function()
  it("gives lists, and takes an empty side as being of any kind", function()
    assert.same({ { 1, 2, 3 }, { 3, 0, 1 } }, { pp.join({ 2.5, 1, 7 }, { 3, 2, 2 }, ASOF) })
    for _, times in ipairs({ { 1 }, { true }, { "a" } }) do
      assert.same({ { 1 }, { 0 } }, { pp.join(times, {}, ASOF) })
      assert.same({ {}, {} }, { pp.join({}, times, ASOF) })
    end
  end)

  it("orders strings by their bytes", function()
    local random = prng.new(3)
    local ladder = { "", "\0", "B", "a", "a\0", "a\0b", "ab", "z", "\195\169", "\255" }
    local left = { random:picks(200, { "x", "y", "z" }), random:ints(200, 1, #ladder) }
    local right = { random:picks(12, { "x", "y" }), random:ints(12, 2, #ladder) }
    local function spelled(side)
      return { side[1], sort_model.take(ladder, side[2]) }
    end
    assert.same(model(left, right), matches(spelled(left), spelled(right)))
    assert.same(model({ left[2] }, { right[2] }), matches(spelled(left)[2], spelled(right)[2]))
  end)
end)
