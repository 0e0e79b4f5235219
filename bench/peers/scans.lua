-- The scans of bench/rows/scan_options.lua as LuaJIT loops over pointers, which check nothing.
local ffi = require("ffi")
local tobit = require("bit").tobit

local loops = {}

function loops.decay(x, n)
  local a, out, decay, y = x.a, x.out, x.decay, 0
  for i = 0, n - 1 do
    y = decay * y + a[i]
    out[i] = y
  end
end

-- Four at a time shortens the chain of multiplications and additions.
function loops.decay_in_fours(x, n)
  local a, out, decay, y = x.a, x.out, x.decay, 0
  local squared, fourth = decay ^ 2, decay ^ 4
  for i = 0, n - 1, 4 do
    local first, third = a[i], a[i + 2]
    local early, late = decay * first + a[i + 1], decay * third + a[i + 3]
    local middle = squared * y + early
    out[i], out[i + 1], out[i + 2] = decay * y + first, middle, decay * middle + third
    y = fourth * y + (squared * early + late)
    out[i + 3] = y
  end
end

function loops.decays(x, n)
  local a, out, decays, y = x.a, x.out, x.decay, 0
  for i = 0, n - 1 do
    y = decays[i] * y + a[i]
    out[i] = y
  end
end

function loops.decays_in_pairs(x, n)
  local a, out, decays, y = x.a, x.out, x.decay, 0
  for i = 0, n - 1, 2 do
    local first, early, late = a[i], decays[i], decays[i + 1]
    out[i] = early * y + first
    y = early * late * y + (late * first + a[i + 1])
    out[i + 1] = y
  end
end

function loops.reverse(x, n)
  local a, out, sum = x.a, x.out, 0
  for i = n - 1, 0, -1 do
    sum = sum + a[i]
    out[i] = sum
  end
end

function loops.from_row_above(x, n)
  local a, out, width = x.a, x.out, x.width
  for column = 0, width - 1 do
    out[column] = a[column]
  end
  local below, sums = a + width, out + width
  for i = 0, n - width - 1 do
    sums[i] = out[i] + below[i]
  end
end

function loops.from_running_row(x, n)
  local width = x.width
  local running = ffi.new("double[?]", width)
  for first = 0, n - 1, width do
    local row, out = x.a + first, x.out + first
    for column = 0, width - 1 do
      local sum = running[column] + row[column]
      running[column], out[column] = sum, sum
    end
  end
end

function loops.four_columns(x, n)
  local a, out, first, second, third, fourth = x.a, x.out, 0, 0, 0, 0
  for i = 0, n - 1, 4 do
    first, second, third, fourth =
      first + a[i], second + a[i + 1], third + a[i + 2], fourth + a[i + 3]
    out[i], out[i + 1], out[i + 2], out[i + 3] = first, second, third, fourth
  end
end

function loops.integral_image(x, n)
  local width, sum = x.width, 0
  for column = 0, width - 1 do
    sum = tobit(sum + x.a[column])
    x.out[column] = sum
  end
  for first = width, n - 1, width do
    local row, out, above = x.a + first, x.out + first, x.out + (first - width)
    local in_row = 0
    for column = 0, width - 1 do
      in_row = tobit(in_row + row[column])
      out[column] = tobit(in_row + above[column])
    end
  end
end

return loops
