-- Inputs for the sorting specs. Each has `values` for the model to compare, and `elements`, their
-- bytes. Integers are compared as big-endian strings, so 64 bits are exact on every Lua.
local dtypes = require("spec.support.dtypes")
local list = require("spec.support.list")
local model = require("spec.sort.model")
local pp = require("parprim")
local prng = require("spec.support.prng")
local sweep = require("spec.support.sweep")

local sortable = {}

local function float_pool(random, dtype)
  local fraction_bits = dtypes[dtype].fraction_bits
  local values = { dtypes.NAN, 0, dtypes.NEGATIVE_ZERO, list.unpack(dtypes.samples(dtype)) }
  for _ = 1, 100 do
    local value = dtypes.round(random:int(-1e9, 1e9) / 1e9 * 2 ^ random:int(-14, 14), dtype)
    values[#values + 1] = value
    for _ = 1, 3 do -- neighbours that differ only in their last bits
      local nudge = 1 + random:int(1, 99) * 2 ^ -fraction_bits
      values[#values + 1] = dtypes.round(value * nudge, dtype)
    end
  end
  return values, list.map(values, function(value)
    return dtypes.encode(value, dtype)
  end)
end

local function integer_pool(random, dtype)
  local width = dtypes[dtype].width
  local least, greatest = dtypes.extremes(dtype)
  local elements = list.map({ least, greatest, 0, 1 }, function(value)
    return dtypes.encode(value, dtype)
  end)
  for _ = 1, 100 do
    local element = random:bytes(width)
    for kept = width, width - 3, -1 do -- neighbours that share their top bytes
      local changed = width - math.max(kept, 1)
      elements[#elements + 1] = random:bytes(changed) .. element:sub(changed + 1)
    end
  end
  local function comparable(element)
    local top = (element:byte(-1) + (dtypes[dtype].signed and 128 or 0)) % 256
    return string.char(top) .. element:reverse():sub(2)
  end
  -- Then numbered, as the model is much quicker on numbers.
  local _, offsets = model.group(list.map(elements, comparable))
  local order, values = model.order(list.map(elements, comparable)), {}
  for group = 2, #offsets do
    for place = offsets[group - 1] + 1, offsets[group] do
      values[order[place]] = group
    end
  end
  return values, elements
end

local pools = { bool = { { false, true }, { "\0", "\1" } } }

local function pool_of(dtype)
  local make = dtypes.is_float(dtype) and float_pool or integer_pool
  pools[dtype] = pools[dtype] or { make(prng.new(7), dtype) }
  return pools[dtype][1], pools[dtype][2]
end

--- `n` elements with ties, extremes, both zeros and NaNs; of only `distinct` kinds, if given.
function sortable.draw(random, n, dtype, distinct)
  local values, elements = pool_of(dtype)
  local picks = random:ints(n, 1, math.min(distinct or #values, #values))
  return {
    dtype = dtype,
    values = model.take(values, picks),
    elements = model.take(elements, picks),
  }
end

--- The same for numbers that the dtype holds.
function sortable.of(values, dtype)
  local bytes, width = pp.array(values, dtype):tobytes(), dtypes[dtype].width
  local elements = list.build(#values, function(i)
    return bytes:sub((i - 1) * width + 1, i * width)
  end)
  return { dtype = dtype, values = values, elements = elements }
end

--- The elements at these positions, as an expected result.
function sortable.result(input, positions)
  return { dtype = input.dtype, bytes = table.concat(model.take(input.elements, positions)) }
end

function sortable.integers(values)
  return { dtype = "int64", bytes = pp.array(values, "int64"):tobytes() }
end

--- Offsets of segments with these lengths, and their total.
function sortable.offsets(lengths)
  local offsets = { 0 }
  for i, length in ipairs(lengths) do
    offsets[i + 1] = offsets[i] + length
  end
  return offsets, offsets[#offsets]
end

--- Orders of keys that have made quicksorts slow or wrong. Each gives the key `i` of `n`.
sortable.patterns = {
  sorted = function(i)
    return i
  end,
  reversed = function(i)
    return -i
  end,
  sawtooth = function(i)
    return i % 64
  end,
  ["organ-pipe"] = function(i, n)
    return math.min(i, n - i)
  end,
  constant = function()
    return 5
  end,
  ["almost constant"] = function(i)
    return i % 997 == 0 and i % 7 or 3
  end,
  ["sorted but for the last"] = function(i, n)
    return i % n
  end,
}

--- Each column as a guarded array.
function sortable.arrays(columns)
  return list.map(columns, function(column)
    return (sweep.guarded(table.concat(column.elements), column.dtype))
  end)
end

--- Each column's values, for a model.
function sortable.values(columns)
  return list.map(columns, function(column)
    return column.values
  end)
end

return sortable
