-- The device that specs tagged #device run on, and constructors that put arrays there.
local pp = require("parprim")

local device = { name = os.getenv("PARPRIM_SPEC_DEVICE") or "cpu" }

--- What `a.device` says of an array there.
device.full_name = device.name == "cuda" and "cuda:0" or device.name
device.is_cpu = device.name == "cpu"

--- A copy of `options` that names the device.
function device.options(options)
  local result = { device = device.name }
  for name, value in pairs(options or {}) do
    result[name] = value
  end
  return result
end

function device.array(values, dtype)
  return pp.array(values, dtype, device.options())
end

function device.zeros(n, dtype)
  return pp.zeros(n, dtype, device.options())
end

function device.full(n, value, dtype)
  return pp.full(n, value, dtype, device.options())
end

function device.range(first, last, dtype, options)
  return pp.range(first, last, dtype, device.options(options))
end

function device.random(n, dtype, options)
  return pp.random(n, dtype, device.options(options))
end

function device.frombytes(bytes, dtype)
  return pp.frombytes(bytes, dtype):to(device.name)
end

--- Arrays of a fixture's columns, each of which has `bytes` and a `dtype`.
function device.recorded_columns(columns)
  local arrays = {}
  for at, column in ipairs(columns) do
    arrays[at] = device.frombytes(column.bytes, column.dtype)
  end
  return arrays
end

return device
