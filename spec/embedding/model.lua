-- Embedding tables in plain Lua, with every float32 rounding spelled out. A table is
-- `{format, dim, rows}`; a row lists its values, or its codes beside a `scale` and a `bias`.
local dtypes = require("spec.support.dtypes")
local list = require("spec.support.list")

local model = {}

local function single(value)
  return dtypes.round(value, "float32")
end

local function half(value)
  return dtypes.round(value, "float16")
end

--- `a * b + c`, rounded once. What the sum of doubles loses matters only where that lands on a tie.
local function fma(a, b, c)
  local product = a * b
  local sum = product + c
  local from_c = sum - product
  local lost = (product - (sum - from_c)) + (c - from_c)
  if lost ~= 0 then
    local down, up =
      dtypes.round(sum, "float32", math.floor), dtypes.round(sum, "float32", math.ceil)
    if sum - down == up - sum then
      return lost > 0 and up or down
    end
  end
  return single(sum)
end

local function nearest_code(value, highest)
  return math.max(0, math.min(highest, (value + 2 ^ 52 + 2 ^ 51) - (2 ^ 52 + 2 ^ 51)))
end

local function quantise(values, format)
  local low, high = math.huge, -math.huge
  for _, value in ipairs(values) do
    low, high = math.min(low, value), math.max(high, value)
  end
  local scale, bias, inverse
  if format == "int8" then
    local range = single(high - low)
    scale, bias, inverse = single(range / 255), low, single(255 / single(range + single(1e-8)))
  else
    bias = half(low)
    scale = half(single(single(high - bias) / 15))
    scale = scale == 0 and 1 or scale
    inverse = single(1 / scale)
  end
  local row = list.map(values, function(value)
    return nearest_code(single(single(value - bias) * inverse), format == "int8" and 255 or 15)
  end)
  row.scale, row.bias = scale, bias
  return row
end

--- `values` are float32s, row after row.
function model.new(values, dim, format, layout)
  local rows = list.build(#values / dim, function(r)
    local row = list.sub(values, (r - 1) * dim + 1, r * dim)
    if format == "float32" or format == "float16" then
      return format == "float16" and list.map(row, half) or row
    end
    row = quantise(row, format)
    if layout == "fbgemm" then
      row.scale, row.bias = half(row.scale), half(row.bias)
    end
    return row
  end)
  return { format = format, layout = layout or "torch", dim = dim, rows = rows }
end

function model.packed(e)
  local is_wide = e.format == "int8" and e.layout == "torch"
  return table.concat(list.map(e.rows, function(row)
    local scaling = dtypes.pack({ row.scale, row.bias }, is_wide and "float32" or "float16")
    local bytes = e.format == "int8" and row
      or list.build(e.dim / 2, function(i)
        return row[2 * i - 1] + 16 * row[2 * i]
      end)
    local codes = dtypes.pack(bytes, "uint8")
    return e.layout == "torch" and codes .. scaling or scaling .. codes
  end))
end

local function value_of(row, column)
  return row.scale and fma(row.scale, row[column], row.bias) or row[column]
end

local function add(row, column, weight, sum)
  if row.scale then
    return fma(single(weight * row.scale), row[column], single(sum + single(weight * row.bias)))
  end
  return fma(weight, row[column], sum)
end

local function pool_column(e, indices, first, last, column, options)
  local pooled, count = 0.0, 0
  for at = first, last do
    local row = e.rows[indices[at] + 1 - (options.base or 1)]
    if row and options.mode == "max" then
      pooled = count == 0 and value_of(row, column) or math.max(pooled, value_of(row, column))
    elseif row then
      pooled = add(row, column, options.weights and options.weights[at] or 1, pooled)
    end
    count = count + ((row or options.count_skipped) and 1 or 0)
  end
  return options.mode == "mean" and count > 0 and single(pooled / count) or pooled
end

--- A look-up in a list of tables.
function model.lookup(tables, indices, offsets, options)
  local result, bags = {}, math.floor((#offsets - 1) / #tables)
  for bag = 1, bags do
    for t, e in ipairs(tables) do
      local at = (t - 1) * bags + bag
      for column = 1, e.dim do
        result[#result + 1] =
          pool_column(e, indices, offsets[at] + 1, offsets[at + 1], column, options)
      end
    end
  end
  return result
end

function model.gather(e, indices)
  local result = {}
  for _, index in ipairs(indices) do
    for column = 1, e.dim do
      result[#result + 1] = e.rows[index] and value_of(e.rows[index], column) or 0
    end
  end
  return result
end

--- A row's dot product in float64, and the sum of its terms' magnitudes.
function model.dot(e, index, query)
  local sum, magnitude = 0, 0
  for column = 1, e.dim do
    local term = value_of(e.rows[index], column) * query[column]
    sum, magnitude = sum + term, magnitude + math.abs(term)
  end
  return sum, magnitude
end

--- The float64 score of a row of values for the query that starts after `skipped`, and the size of
--- which a search may be off by 1e-5.
function model.score(metric, row, queries, skipped)
  local product, distance, row_square, query_square = 0, 0, 0, 0
  for column = 1, #row do
    local a, b = row[column], queries[skipped + column]
    product, distance = product + a * b, distance + (a - b) ^ 2
    row_square, query_square = row_square + a * a, query_square + b * b
  end
  local lengths = math.sqrt(row_square) * math.sqrt(query_square)
  if metric == "l2" then
    return distance, row_square + query_square
  elseif metric == "cosine" then
    return (row_square == 0 or query_square == 0) and 0 or product / lengths, 1
  end
  return product, lengths
end

return model
