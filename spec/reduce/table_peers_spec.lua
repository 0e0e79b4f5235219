local device = require("spec.support.device")
local fixtures = require("spec.reduce.table_fixtures")
local list = require("spec.support.list")
local near = require("spec.support.near")
local pp = require("parprim")

local NO_VALUE = { empty = 0 / 0 }
local OPTIONS = { variance = { ddof = 1 }, first = NO_VALUE, last = NO_VALUE }
OPTIONS.min, OPTIONS.max = NO_VALUE, NO_VALUE

local function check(answers, common, call)
  local a = device.array(fixtures.values)
  for op, numbers in pairs(answers) do
    local expected = list.map(numbers, function(value)
      return { value, 1e-13 * math.abs(value) }
    end)
    near.everywhere(op, expected, function()
      return call(a, op, list.merge(common, OPTIONS[op] or {}))
    end)
  end
end

local function reduce(a, op, options)
  return op == "quantile" and a:quantile(fixtures.q, options) or a:reduce(op, options)
end

describe("a table with gaps #device", function()
  local width = fixtures.width

  it("has NumPy's answers for axis 0", function()
    check(fixtures.columns, { width = width, across = true }, reduce)
  end)

  it("has those of its nansum, nanmean and the rest", function()
    check(fixtures.numbers, { skip_nan = true }, reduce)
    check(fixtures.numbers_of_rows, { skip_nan = true, width = width }, reduce)
    check(fixtures.numbers_of_columns, { skip_nan = true, width = width, across = true }, reduce)
  end)

  it("has those of pandas's groupby", function()
    check(fixtures.numbers_by_key, { skip_nan = true }, function(a, op, options)
      local entry = list.merge(options, { op, a, q = op == "quantile" and fixtures.q or nil })
      return pp.aggregate(fixtures.keys, { x = entry }).x
    end)
  end)
end)
