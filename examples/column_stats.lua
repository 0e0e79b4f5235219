-- Each column of a NumPy table in one line: its mean, its quartiles and a histogram.

local pp = require("parprim")

local USAGE = [[
usage: column_stats.lua FILE.npy
FILE.npy holds one column, or rows of columns. NaN and infinite values are counted and left out.
]]

local BINS = 24
local BARS = { ".", ":", "-", "=", "+", "*", "#", "@" }

local function fail(message)
  io.stderr:write("column_stats: ", message, "\n")
  os.exit(1)
end

---Bins each value's share of the way from min to max, as the values themselves may lie too close
---together to have edges between them.
local function histogram_text(values, min, max)
  -- In this unit, differences of the largest floats do not overflow.
  local unit = max - min == math.huge and 2 or 1
  local span = max / unit - min / unit
  local shares = (values / unit - min / unit) / (span > 0 and span or 1)
  local counts = pp.histogram(shares, BINS):totable()
  local tallest, bars = pp.max(counts), {}
  for bin, count in ipairs(counts) do
    bars[bin] = BARS[math.ceil(count / tallest * #BARS)] or " "
  end
  return "|" .. table.concat(bars) .. "|"
end

local function describe(column)
  local values = column:astype("float64")
  local is_finite = pp.lazy("abs(x) < huge", { x = values })
  local finite = values:select(is_finite)
  if #finite == 0 then
    return " no finite values"
  end
  local min, lower, median, upper, max = finite:quantile({ 0, 0.25, 0.5, 0.75, 1 })
  local cells = (" %10.4g"):rep(6):format(finite:mean(), min, lower, median, upper, max)
  local note = #finite < #values and (" %.0f left out"):format(#values - #finite) or ""
  return cells .. "  " .. histogram_text(finite, min, max) .. note
end

if #arg ~= 1 or arg[1] == "-h" or arg[1] == "--help" then
  io.stderr:write(USAGE)
  os.exit(2)
end

local path = arg[1]
local data, shape = pp.load(path)
if not data then
  fail(shape)
elseif #shape < 1 or #shape > 2 then
  fail(("%s: a table has one or two dimensions, but this array has %d"):format(path, #shape))
elseif #data == 0 then
  fail(path .. ": the table is empty")
end

local width = shape[2] or 1
print(("%.0f rows, %.0f columns of %s"):format(shape[1], width, data.dtype))
local heading = "%6s" .. ("%11s"):rep(6) .. "  %s"
print(heading:format("column", "mean", "min", "25%", "median", "75%", "max", "from min to max"))
for j = 1, width do
  print(("%6d%s"):format(j, describe(data:column(j, width))))
end
