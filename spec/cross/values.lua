-- Seeded values on which CPUs and compilers are likeliest to differ.
local dtypes = require("spec.support.dtypes")
local pp = require("parprim")

local values = {}

local function random(n, dtype, seed, min, max)
  return pp.random(n, dtype, { seed = seed, min = min, max = max })
end

--- True for about `percent` in a hundred.
local function mask(n, seed, percent)
  return pp.transform(random(n, "uint8", seed, 0, 99), "<", percent)
end

--- Any bits: for floats, every magnitude, with subnormals and NaNs of both signs and kinds.
function values.any_bits(n, dtype, seed)
  if dtype == "bool" then
    return mask(n, seed, 50)
  end
  return pp.frombytes(random(n * dtypes[dtype].width, "uint8", seed):tobytes(), dtype)
end

local EDGES = {}
for _, dtype in ipairs(dtypes.all) do
  local edges = dtypes.samples(dtype)
  if dtypes.is_float(dtype) then
    edges[#edges + 1] = dtypes.NAN
  elseif dtype ~= "bool" then
    edges[#edges + 1], edges[#edges + 2] = dtypes.extremes(dtype)
  end
  EDGES[dtype] = pp.frombytes(dtypes.pack(edges, dtype), dtype)
end

--- Few values, so many ties: both zeros, both infinities, NaN and the ends of each range.
function values.edges(n, dtype, seed)
  return pp.gather(EDGES[dtype], random(n, "int32", seed, 1, #EDGES[dtype]))
end

--- Finite and of both signs, so that sums and products keep every trace of their rounding.
function values.finite(n, dtype, seed)
  if dtypes.is_float(dtype) then
    local near_one = random(n, dtype, seed, 0.97, 1.03)
    return pp.where(mask(n, seed + 1000, 50), near_one, -near_one)
  end
  return dtype == "bool" and mask(n, seed, 3) or random(n, dtype, seed, 0, 100)
end

-- Under qemu, making the values would take most of the time.
for _, kind in ipairs({ "any_bits", "edges", "finite" }) do
  local make, made = values[kind], {}
  values[kind] = function(n, dtype, seed)
    local key = ("%s %d %d"):format(dtype, n, seed)
    made[key] = made[key] or make(n, dtype, seed)
    return made[key]:copy()
  end
end

return values
