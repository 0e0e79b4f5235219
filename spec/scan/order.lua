-- The order in which a scan goes through its elements.
local list = require("spec.support.list")

local order = {}

--- The positions in turn, and the offsets at which the scan starts afresh among them.
function order.of(n, options)
  local positions, offsets, width = {}, { 0 }, options.width
  local function visit(first, last, step)
    if options.reverse then
      first, last, step = last, first, -step
    end
    for position = first, last, step do
      positions[#positions + 1] = position
    end
    offsets[#offsets + 1] = #positions
  end
  if options.across then
    for column = 1, width do
      visit(column, n - width + column, width)
    end
  elseif width then
    for first = 1, n, width do
      visit(first, first + width - 1, 1)
    end
  else
    local given = options.offsets or { 0, n }
    for segment = 1, #given - 1 do
      visit(given[segment] + 1, given[segment + 1], 1)
    end
  end
  return positions, offsets
end

function order.take(values, positions)
  return list.map(positions, function(position)
    return values[position]
  end)
end

--- Undoes `take`.
function order.put(values, positions)
  local placed = list.repeated(#positions, 0)
  for turn, position in ipairs(positions) do
    placed[position] = values[turn]
  end
  return placed
end

--- For messages.
function order.describe(options)
  local words = {}
  for _, name in ipairs(list.keys(options)) do
    local value = options[name]
    local is_plain = type(value) ~= "table" and type(value) ~= "userdata"
    words[#words + 1] = is_plain and name .. " = " .. tostring(value) or name
  end
  return table.concat(words, ", ")
end

return order
