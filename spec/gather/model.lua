-- Gathers on plain lists, in the most obvious way.
local model = {}

function model.gather(values, positions, base, width, default)
  local result = {}
  for _, position in ipairs(positions) do
    for place = 1, width do
      result[#result + 1] = position < base and default or values[(position - base) * width + place]
    end
  end
  return result
end

function model.expand(values, offsets)
  local result = {}
  for segment, value in ipairs(values) do
    for position = offsets[segment] + 1, offsets[segment + 1] do
      result[position] = value
    end
  end
  return result
end

return model
