-- Random embedding tables, each with its model, and bags for them.
local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local list = require("spec.support.list")
local model = require("spec.embedding.model")
local pp = require("parprim")

local embeddings = { ROWS = 9 }

embeddings.kinds = {
  { name = "float32", format = "float32" },
  { name = "float16", format = "float16" },
  { name = "int8", format = "int8", layout = "torch" },
  { name = "int4", format = "int4", layout = "torch" },
  { name = "int8 as FBGEMM has it", format = "int8", layout = "fbgemm" },
  { name = "int4 as FBGEMM has it", format = "int4", layout = "fbgemm" },
}

--- Float32s with all their bits in use, so that each rounding shows.
function embeddings.floats(random, n)
  return list.build(n, function()
    return random:int(-2 ^ 24, 2 ^ 24) * 2 ^ random:int(-26, -22)
  end)
end

--- Those of `dims` that the format can have.
function embeddings.dims(kind, dims)
  return list.filter(dims, function(dim)
    return kind.format ~= "int4" or dim % 2 == 0
  end)
end

--- A table and its model. With `is_shifted`, its array starts one element off any alignment.
function embeddings.table(random, kind, dim, is_shifted, rows)
  local values = embeddings.floats(random, (rows or embeddings.ROWS) * dim)
  local modelled = model.new(values, dim, kind.format, kind.layout)
  local dtype = kind.layout and "uint8" or kind.format
  local bytes = kind.layout and model.packed(modelled) or dtypes.pack(values, dtype)
  local padding = is_shifted and dtypes.encode(1, dtype) or ""
  local array = device.frombytes(padding .. bytes, dtype):slice(is_shifted and 2 or 1)
  if kind.layout then
    return pp.embedding.from_packed(array, dim, kind.format, { layout = kind.layout }), modelled
  end
  return pp.embedding.new(array, dim), modelled
end

--- Indices from `lowest` to `highest`, offsets and weights, for bags of these lengths.
function embeddings.bags(random, lengths, lowest, highest)
  local offsets = { 0 }
  for bag, length in ipairs(lengths) do
    offsets[bag + 1] = offsets[bag] + length
  end
  local count = offsets[#offsets]
  local indices = random:ints(count, lowest or 1, highest or embeddings.ROWS)
  return indices, offsets, embeddings.floats(random, count)
end

return embeddings
