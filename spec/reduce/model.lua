-- Reductions, scans and element-wise operators, one element at a time. Integers are `wide` ones,
-- extended from their dtype; floats and booleans are Lua's own.
local dtypes = require("spec.support.dtypes")
local list = require("spec.support.list")
local wide = require("spec.support.wide")

local model = {}

local function is_integer(dtype)
  return dtypes[dtype].limit ~= nil
end

--- The model's form of a number, a boolean or a decimal string.
function model.value(value, dtype)
  return is_integer(dtype) and wide.new(value) or value
end

--- What `dtypes.pack` and `pp.array` take.
function model.plain(value, dtype)
  return is_integer(dtype) and wide.decimal(value, dtypes[dtype].signed) or value
end

--- An expected result, as `sweep.check` takes it.
function model.result(values, dtype)
  if not is_integer(dtype) then
    return { dtype = dtype, bytes = dtypes.pack(values, dtype) }
  end
  local parts = list.map(values, function(value)
    return wide.bytes(value):sub(1, dtypes[dtype].width)
  end)
  return { dtype = dtype, bytes = table.concat(parts) }
end

local function wrapped(a, dtype)
  local info = dtypes[dtype]
  if info.width == 8 then
    return a
  end
  return wide.new((wide.words(a) - info.min) % (info.limit - info.min) + info.min)
end

local SIGN = wide.new(2 ^ 63)

local function less(a, b, dtype)
  if dtype == "bool" then
    return b and not a
  elseif not is_integer(dtype) then
    return a < b
  elseif dtypes[dtype].signed then
    return wide.less(wide.add(a, SIGN), wide.add(b, SIGN))
  end
  return wide.less(a, b)
end

local function is_nan(value)
  return value ~= value
end

local function extreme(op, a, b, dtype)
  if is_nan(a) or is_nan(b) then
    return dtypes.NAN
  end
  local a_is_less = less(a, b, dtype) or (a == 0 and b == 0 and 1 / a < 1 / b)
  if a_is_less == (op == "min") then
    return a
  end
  return b
end

-- The result's bit, by how many of the two bits are set.
local BIT = { ["and"] = { 0, 0, 1 }, ["or"] = { 0, 1, 1 }, xor = { 0, 1, 0 } }

local function bitwise(op, a, b, dtype)
  if dtype == "bool" then
    return BIT[op][1 + (a and 1 or 0) + (b and 1 or 0)] == 1
  end
  return list.map(a, function(x, limb)
    local y, result, place = b[limb], 0, 1
    while x + y > 0 do
      result = result + place * BIT[op][1 + x % 2 + y % 2]
      x, y, place = math.floor(x / 2), math.floor(y / 2), 2 * place
    end
    return result
  end)
end

local function to_double(a, dtype)
  local low, high = wide.words(a)
  return (dtypes[dtype].signed and high >= 2 ^ 31 and high - 2 ^ 32 or high) * 2 ^ 32 + low
end

local WRAPPING = { ["+"] = wide.add, ["-"] = wide.subtract, ["*"] = wide.multiply }

local function arithmetic(op, a, b, dtype)
  if is_integer(dtype) and op == "/" then
    return to_double(a, dtype) / to_double(b, dtype)
  elseif is_integer(dtype) then
    return wrapped(WRAPPING[op](a, b), dtype)
  end
  a, b = a * 1.0, b * 1.0 -- Lua 5.3's integers have no -0, and wrap
  local exact = op == "+" and a + b
    or op == "-" and a - b
    or op == "*" and dtypes.product(a, b)
    or a / b
  return dtypes.round(exact, dtype)
end

-- stylua: ignore
local HOLDS_WHEN = {
  ["<"] = { below = true }, ["<="] = { below = true, equal = true },
  [">"] = { above = true }, [">="] = { above = true, equal = true },
  ["=="] = { equal = true }, ["~="] = { below = true, above = true, unordered = true },
}

--- Whether a comparison holds where `a` is "below", "equal" to, "above" or "unordered" with `b`.
function model.holds(op, order)
  return HOLDS_WHEN[op][order] == true
end

function model.apply(op, a, b, dtype)
  if HOLDS_WHEN[op] then
    local order = less(a, b, dtype) and "below" or less(b, a, dtype) and "above" or "equal"
    return model.holds(op, (is_nan(a) or is_nan(b)) and "unordered" or order)
  elseif op == "min" or op == "max" then
    return extreme(op, a, b, dtype)
  end
  return (BIT[op] and bitwise or arithmetic)(op, a, b, dtype)
end

function model.applied_dtype(op, dtype)
  return HOLDS_WHEN[op] and "bool" or op == "/" and is_integer(dtype) and "float64" or dtype
end

local OPERATOR_OF = { sum = "+", product = "*" }

function model.folded_dtype(op, dtype)
  if not OPERATOR_OF[op] then
    return dtype
  elseif dtypes.is_float(dtype) then
    return dtype == "float16" and "float32" or dtype
  end
  return dtypes[dtype].signed == false and "uint64" or "int64"
end

function model.identity(op, dtype)
  if dtype == "bool" then
    return op == "min" or op == "and"
  elseif dtypes.is_float(dtype) then
    return ({ sum = 0, product = 1, min = math.huge, max = -math.huge })[op]
  end
  local least, greatest = dtypes.extremes(dtype)
  local identities = { product = 1, min = greatest, max = least, ["and"] = -1 }
  return wrapped(wide.new(identities[op] or 0), dtype)
end

--- The inclusive and the exclusive scan in `dtype`, and each segment's total.
function model.scan(op, values, offsets, dtype, init)
  local inclusive, exclusive, totals = {}, {}, {}
  for segment = 1, #offsets - 1 do
    local running = init
    if init == nil then
      running = model.identity(op, dtype)
    end
    for i = offsets[segment] + 1, offsets[segment + 1] do
      local value = values[i]
      if type(value) == "boolean" and dtype ~= "bool" then
        value = wide.new(value and 1 or 0)
      end
      exclusive[i] = running
      running = model.apply(OPERATOR_OF[op] or op, running, value, dtype)
      inclusive[i] = running
    end
    totals[segment] = running
  end
  return inclusive, exclusive, totals
end

--- Each segment's first extreme or first NaN, from 1; 0 for an empty segment.
function model.locate(op, values, offsets, dtype)
  return list.build(#offsets - 1, function(segment)
    local best = 0
    for i = offsets[segment] + 1, offsets[segment + 1] do
      if is_nan(values[i]) then
        return i
      elseif
        best == 0 or model.apply(op == "min" and "<" or ">", values[i], values[best], dtype)
      then
        best = i
      end
    end
    return best
  end)
end

return model
