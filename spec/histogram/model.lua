-- Histograms on plain lists, in the most obvious way.
local dtypes = require("spec.support.dtypes")
local list = require("spec.support.list")

local model = {}

--- Finds each value's bin by walking the edges, and not by division.
function model.histogram(values, bins, low, high)
  local step = (high - low) / bins
  local counts, edges = list.repeated(bins, 0), {}
  for i = 1, bins do
    edges[i] = dtypes.product(i - 1, step) + low
  end
  edges[bins + 1] = high
  for _, value in ipairs(values) do
    if value >= low and value <= high then
      local bin = bins
      while value < edges[bin] do
        bin = bin - 1
      end
      counts[bin] = counts[bin] + 1
    end
  end
  return counts, edges
end

return model
