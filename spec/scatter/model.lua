-- Scatters on plain lists, in the most obvious way.
local dtypes = require("spec.support.dtypes")
local list = require("spec.support.list")

local model = {}

local function is_below(a, b)
  if type(a) == "boolean" then
    return b and not a
  end
  return a < b or (a == 0 and b == 0 and 1 / a < 1 / b)
end

local function combine(op, held, value)
  if op == "set" then
    return value
  elseif op == "sum" then
    return held + value
  elseif held ~= held or value ~= value then
    return dtypes.NAN
  elseif (op == "min" and is_below(value, held)) or (op == "max" and is_below(held, value)) then
    return value
  end
  return held
end

--- Gives a changed copy of `target`, and passes over none. Totals do not wrap.
function model.scatter(target, dtype, positions, values, op, base)
  local result = list.sub(target, 1, #target)
  for i, position in ipairs(positions) do
    if position >= base then
      local at = position - base + 1
      result[at] = combine(op, result[at], values[i])
    end
  end
  for at = 1, op == "sum" and dtypes.is_float(dtype) and #result or 0 do
    result[at] = dtypes.round(result[at], dtype)
  end
  return result
end

return model
