-- Membership by way of a Lua table.
local list = require("spec.support.list")

local membership = {}

--- Each value's first position among the keys, or 0; whether it has one; and how many keys differ.
function membership.look_up(values, keys)
  local function slot(value)
    return value ~= value and true or value == 0 and 0 or value
  end
  local first, distinct = {}, 0
  for position, key in ipairs(keys) do
    if not first[slot(key)] then
      first[slot(key)], distinct = position, distinct + 1
    end
  end
  local positions = list.map(values, function(value)
    return first[slot(value)] or 0
  end)
  local found = list.map(positions, function(position)
    return position > 0
  end)
  return positions, found, distinct
end

--- The keys that a scan up to each first match looks at.
function membership.linear_comparisons(values, keys)
  local total = 0
  for _, position in ipairs((membership.look_up(values, keys))) do
    total = total + (position > 0 and position or #keys)
  end
  return total
end

return membership
