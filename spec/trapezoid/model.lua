-- Trapezoids by nested loops, and by exact 64-bit arithmetic where loops would never end.
local wide = require("spec.support.wide")

local trapezoid = {}

--- Lists of `i` and `j` for every group's pairs, and the running totals of pairs.
function trapezoid.pairs(offsets, h, base)
  local is, js, totals, count = {}, {}, { 0 }, 0
  for group = 1, #offsets - 1 do
    local start, n = offsets[group] + (base or 1), offsets[group + 1] - offsets[group]
    for i = 0, math.min(h or n, n) - 1 do
      for j = i + 1, n - 1 do
        count = count + 1
        is[count], js[count] = start + i, start + j
      end
    end
    totals[group + 1] = count
  end
  return is, js, totals
end

-- Rows hold n - 1, n - 2, ..., n - h pairs: an arithmetic series, of which one factor is even.
local function rows_total(n, h)
  local count, ends = h, 2 * n - h - 1
  if count % 2 == 0 then
    count = count / 2
  else
    ends = ends / 2
  end
  return (wide.multiply(wide.new(count), wide.new(ends)))
end

--- As a decimal string.
function trapezoid.area(n, h)
  return wide.decimal(rows_total(n, math.min(h or n, n)))
end

--- The number of the pair (i, j), all from 1, as a decimal string.
function trapezoid.number(i, j, n)
  return wide.decimal(wide.add(rows_total(n, i - 1), wide.new(j - i)))
end

return trapezoid
