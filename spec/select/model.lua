-- Selections on plain lists, in the most obvious way.
local list = require("spec.support.list")

local model = {}

function model.select(values, mask)
  local kept = {}
  for i = 1, #values do
    if mask[i] then
      kept[#kept + 1] = values[i]
    end
  end
  return kept
end

--- Also how many come first.
function model.partition(values, mask)
  local parted = model.select(values, mask)
  local count = #parted
  for i = 1, #values do
    if not mask[i] then
      parted[#parted + 1] = values[i]
    end
  end
  return parted, count
end

function model.nonzero(values, base)
  local mask = list.map(values, function(value)
    return value ~= 0 and value ~= false
  end)
  return model.select(list.range(base, #values - 1 + base), mask)
end

function model.run_lengths(values)
  local firsts, lengths = {}, {}
  for i, value in ipairs(values) do
    local before = values[i - 1]
    if value == before or (value ~= value and before ~= before) then
      lengths[#lengths] = lengths[#lengths] + 1
    else
      firsts[#firsts + 1], lengths[#lengths + 1] = value, 1
    end
  end
  return firsts, lengths
end

return model
