-- Stable orderings, by comparing values one pair at a time.
local list = require("spec.support.list")

local model = {}

-- Lua's own `<` would follow the locale.
local function bytes_before(a, b)
  for i = 1, math.min(#a, #b) do
    if a:byte(i) ~= b:byte(i) then
      return a:byte(i) < b:byte(i)
    end
  end
  return #a < #b
end

-- Whether `a` comes strictly before `b`. Both are numbers, booleans or strings.
local function comes_before(a, b, descending)
  if a ~= a or b ~= b then
    return a == a
  elseif descending then
    a, b = b, a
  end
  local kind = type(a)
  if kind == "boolean" then
    return b and not a
  elseif kind == "string" then
    return bytes_before(a, b)
  end
  return a < b
end

local function sorted_positions(first, last, before)
  local positions = list.range(first, last)
  table.sort(positions, function(i, j)
    if i < j then
      return not before(j, i) -- a tie keeps its order
    end
    return before(i, j)
  end)
  return positions
end

--- The positions of the first `k` of each sorted segment, and the offsets of those.
function model.top(values, k, descending, offsets)
  offsets = offsets or { 0, #values }
  local order, bounds = {}, { 0 }
  for segment = 2, #offsets do
    local positions = sorted_positions(offsets[segment - 1] + 1, offsets[segment], function(i, j)
      return comes_before(values[i], values[j], descending)
    end)
    for place = 1, math.min(k, #positions) do
      order[#order + 1] = positions[place]
    end
    bounds[segment] = #order
  end
  return order, bounds
end

function model.order(values, descending, offsets)
  return (model.top(values, #values, descending, offsets))
end

--- The order of `count` rows by several columns, each with its own direction.
function model.order_by(count, columns, descending)
  return sorted_positions(1, count, function(i, j)
    for nth, column in ipairs(columns) do
      if comes_before(column[i], column[j], descending[nth]) then
        return true
      elseif comes_before(column[j], column[i], descending[nth]) then
        return false
      end
    end
    return false
  end)
end

--- The order, the groups' offsets in it, their sizes, and the position of each one's first value.
function model.group(values)
  local order, offsets, counts, firsts = model.order(values), { 0 }, {}, {}
  for place, position in ipairs(order) do
    if place == 1 or comes_before(values[order[place - 1]], values[position]) then
      firsts[#firsts + 1] = position
    end
    offsets[#firsts + 1], counts[#firsts] = place, (counts[#firsts] or 0) + 1
  end
  return order, offsets, counts, firsts
end

function model.take(values, positions)
  return list.map(positions, function(position)
    return values[position]
  end)
end

return model
