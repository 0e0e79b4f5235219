-- Windows as lists of positions, and what each one reduces to, in plain loops.
local dtypes = require("spec.support.dtypes")
local list = require("spec.support.list")

local model = {}

local NAN = dtypes.NAN

--- For each of `n` positions, its window's first and last; and the step between its elements.
function model.windows(n, w, options)
  local step = options.across and options.width or 1
  local width = not options.across and options.width or math.max(n / step, 1)
  local offsets = options.offsets
    or list.build(n / step / width + 1, function(nth)
      return (nth - 1) * width
    end)
  local firsts, lasts = {}, {}
  for nth = 1, #offsets - 1 do
    for row = offsets[nth] + 1, offsets[nth + 1] do
      local last = row + (options.center and math.floor((w - 1) / 2) or 0)
      local first = type(w) == "table" and w[row] + 1 - (options.base or 1) or last - w + 1
      first, last = math.max(first, offsets[nth] + 1), math.min(last, offsets[nth + 1])
      for column = 1, step do
        firsts[#firsts + 1] = (first - 1) * step + column
        lasts[#lasts + 1] = (last - 1) * step + column
      end
    end
  end
  return firsts, lasts, step
end

local function is_beyond(sign, value, best)
  return sign * value > sign * best or value == best and sign / value > sign / best
end

--- Of one window, with the error that the manual allows.
local function reduce(op, values, ddof)
  local sum, magnitude, best, sign = 0.0, 0.0, values[1] or NAN, op == "min" and -1 or 1
  for _, value in ipairs(values) do
    sum, magnitude = sum + value, magnitude + math.abs(value)
    best = (value ~= value or is_beyond(sign, value, best)) and value or best
  end
  if op == "min" or op == "max" then
    return best, 0
  elseif op == "sum" then
    return sum, 1e-12 * magnitude
  elseif op == "mean" then
    return sum / #values, 1e-12 * magnitude / #values
  end
  local shift, squares = 0.0, 0.0
  for _, value in ipairs(values) do
    shift = shift + (value - values[1])
  end
  for _, value in ipairs(values) do
    squares = squares + (value - values[1] - shift / #values) ^ 2
  end
  local variance = #values > ddof and squares / (#values - ddof) or NAN
  return variance, 1e-9 * variance
end

--- A `{value, slack}` for each position.
function model.rolling(values, w, op, options)
  local firsts, lasts, step = model.windows(#values, w, options)
  return list.map(firsts, function(first, at)
    local window = {}
    for from = first, lasts[at], step do
      local value = values[from]
      window[#window + 1] = (value == value or not options.skip_nan) and value or nil
    end
    return { reduce(op, window, options.ddof or 0) }
  end)
end

--- The same for small whole numbers and NaNs, in a time that does not grow with `w`: it counts how
--- often each occurs in a window. Gives a list of results for each op.
function model.by_counting(values, w, options)
  local firsts, lasts, step = model.windows(#values, w, options)
  local results = { sum = {}, mean = {}, variance = {}, min = {}, max = {} }
  for column = 1, step do
    local counts, first, last = {}, column, column - step
    local n, sum, squares, nans, least, most = 0, 0.0, 0.0, 0, math.huge, -math.huge
    local function count(value, by)
      if value ~= value then
        nans = nans + by
      else
        counts[value] = (counts[value] or 0) + by
        n, sum, squares = n + by, sum + by * value, squares + by * value * value
        least, most = math.min(least, value), math.max(most, value)
      end
    end
    for at = column, #values, step do
      for entering = last + step, lasts[at], step do
        count(values[entering], 1)
      end
      for leaving = first, firsts[at] - step, step do
        count(values[leaving], -1)
      end
      first, last = firsts[at], lasts[at]
      while n > 0 and (counts[least] or 0) == 0 do
        least = least + 1
      end
      while n > 0 and (counts[most] or 0) == 0 do
        most = most - 1
      end
      local spoilt = nans > 0 and not options.skip_nan and NAN or 0
      results.sum[at], results.mean[at] = sum + spoilt, sum / n + spoilt
      results.variance[at] = (n * squares - sum * sum) / (n * n) + spoilt
      results.min[at] = n > 0 and least + spoilt or NAN
      results.max[at] = n > 0 and most + spoilt or NAN
    end
  end
  return results
end

return model
