-- Inputs for the specs of reductions, scans and transform.
local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local list = require("spec.support.list")
local model = require("spec.reduce.model")
local pp = require("parprim")
local sweep = require("spec.support.sweep")

local inputs = {}

function inputs.ops(dtype)
  if dtypes.is_float(dtype) then
    return { "sum", "product", "min", "max" }
  end
  return { "sum", "product", "min", "max", "and", "or", "xor" }
end

--- The dtype's edges and some plain values, in the model's form.
function inputs.edges(dtype)
  local values = dtypes.samples(dtype)
  if dtypes.is_float(dtype) then
    values[#values + 1] = dtypes.NAN
  elseif dtype ~= "bool" then
    local least, greatest = dtypes.extremes(dtype)
    values = { least, greatest, list.unpack(values) }
  end
  return list.map(values, function(value)
    return model.value(value, dtype)
  end)
end

local EXACT_IN_ANY_ORDER = {
  sum = { 0, 1, -1, 3, -2.75, 0.5, 100, -100, dtypes.NEGATIVE_ZERO },
  product = { 1, 1, 1, -1, 1, 1, 1, -1, 2, 0.5 },
}

--- `n` values that keep a fold lively: one common value, and others that are rare enough to matter.
function inputs.values(random, n, op, dtype)
  if dtypes.is_float(dtype) and EXACT_IN_ANY_ORDER[op] then
    return random:picks(n, EXACT_IN_ANY_ORDER[op])
  end
  local edges = inputs.edges(dtype)
  if op == "sum" or op == "xor" then
    return random:picks(n, edges)
  end
  local values = list.repeated(n, random:pick(edges))
  if op == "product" and dtype ~= "bool" then
    values = list.map(random:ints(n, 0, 60), function(half)
      return model.value(2 * half + 1, dtype)
    end)
  end
  for _ = 1, math.min(n, random:int(0, 5)) do
    values[random:int(1, n)] = random:pick(edges)
  end
  return values
end

--- Segments around every vector's size, with empty ones first, last and between; their offsets.
function inputs.segments(random, op, dtype)
  local lengths = { 0, 0, 3, 7, 0, 100, list.unpack(sweep.short_lengths(dtype)) }
  lengths[#lengths + 1] = 0
  local values, offsets = {}, { 0 }
  for _, length in ipairs(lengths) do
    for _, value in ipairs(inputs.values(random, length, op, dtype)) do
      values[#values + 1] = value
    end
    offsets[#offsets + 1] = #values
  end
  return values, offsets
end

--- A view on the device under test, off a vector's alignment.
function inputs.array(values, dtype)
  return (sweep.guarded(model.result(values, dtype).bytes, dtype))
end

--- Gives floats' NaNs the bits that `dtypes.pack` does, in place. All NaNs count as the same.
function inputs.tidied(array)
  if dtypes.is_float(array.dtype) then
    local nan = device.frombytes(dtypes.encode(dtypes.NAN, array.dtype):rep(#array), array.dtype)
    pp.where(pp.transform(array, "==", array), array, nan, { out = array })
  end
  return array
end

local CHUNK = sweep.CHUNK

--- Segments of several chunks among short and empty ones, and one that threads must share.
inputs.long_offsets = { 0, 0, 5, CHUNK + 5, 2 * CHUNK + 6, 2 * CHUNK + 6, 5 * CHUNK + 43 }
if not device.is_cpu then -- several blocks, and few enough for an emulator
  inputs.long_offsets = { 0, 0, 5, 4101, 4101, 4200, 21000 }
end
inputs.long_length = inputs.long_offsets[#inputs.long_offsets]

--- The CPU takes this many elements in one round: PP_CHUNKS_A_ROUND chunks.
inputs.ROUND = 512 * CHUNK

return inputs
