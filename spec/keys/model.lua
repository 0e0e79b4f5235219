-- Rows with equal keys, found by comparing them one pair at a time; and statistics of each group.
local dtypes = require("spec.support.dtypes")
local folds = require("spec.reduce.model")
local list = require("spec.support.list")
local orderings = require("spec.sort.model")

local model = { take = orderings.take }

local function differ(columns, i, j)
  for _, column in ipairs(columns) do
    local a, b = column[i], column[j]
    if a ~= b and (a == a or b == b) then
      return true
    end
  end
  return false
end

--- From each row's bin, 1 to `count`: the `codes`, each bin's `rows`, and their `order`, `offsets`,
--- `counts` and `firsts`.
function model.of_bins(codes, count)
  local rows = list.build(count, function()
    return {}
  end)
  for row, code in ipairs(codes) do
    rows[code][#rows[code] + 1] = row
  end
  local order, offsets, counts, firsts = {}, { 0 }, {}, {}
  for code, members in ipairs(rows) do
    for place = 1, #members do
      order[offsets[code] + place] = members[place]
    end
    offsets[code + 1], counts[code], firsts[code] = #order, #members, members[1]
  end
  return {
    codes = codes,
    rows = rows,
    order = order,
    offsets = offsets,
    counts = counts,
    firsts = firsts,
  }
end

--- The same for the distinct keys of columns of numbers, booleans or strings.
function model.groups(columns)
  local order, codes, count = orderings.order_by(#columns[1], columns, {}), {}, 0
  for place, row in ipairs(order) do
    count = count + ((place == 1 or differ(columns, order[place - 1], row)) and 1 or 0)
    codes[row] = count
  end
  return model.of_bins(codes, count)
end

--- Each group's fold of values in the form of spec/reduce/model.lua, as an expected result.
function model.fold(groups, op, values, dtype)
  local folded = folds.folded_dtype(op, dtype)
  local _, _, totals = folds.scan(op, model.take(values, groups.order), groups.offsets, folded)
  return folds.result(totals, folded)
end

local statistics = {}

function statistics.sum(values)
  local sum = 0.0
  for _, value in ipairs(values) do
    sum = sum + value
  end
  return sum
end

function statistics.mean(values)
  return statistics.sum(values) / #values
end

function statistics.variance(values, options)
  local mean, freedom = statistics.mean(values), #values - (options.ddof or 0)
  local squares = list.map(values, function(value)
    return (value - mean) ^ 2
  end)
  return freedom > 0 and statistics.mean(squares) * #values / freedom or dtypes.NAN
end

function statistics.quantile(values, options)
  if #values == 0 then
    return dtypes.NAN
  end
  table.sort(values)
  local place = 1 + options.q * (#values - 1)
  local low, high = values[math.floor(place)], values[math.ceil(place)]
  return low + (high - low) * (place % 1)
end

--- Each group's "sum", "mean", "variance" or "quantile" of finite numbers of no great size.
function model.statistic(groups, op, values, options)
  return list.map(groups.rows, function(rows)
    return statistics[op](model.take(values, rows), options)
  end)
end

return model
