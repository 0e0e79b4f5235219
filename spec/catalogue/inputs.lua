-- Generators of arguments: functions of a length and a Setting. Those of arrays make them on the
-- CPU, with no loop in Lua over the elements; the Setting then gives them their form and device.
local dtypes = require("spec.support.dtypes")
local list = require("spec.support.list")
local pp = require("parprim")

local inputs = {}

local seeds = 0

local function new_seed()
  seeds = seeds + 1
  return seeds
end

local function uniform(n, dtype, seed, min, max)
  if dtype == "bool" then
    return uniform(n, "int8", seed):transform("<", 0)
  end
  return pp.random(n, dtype, { seed = seed, min = min, max = max })
end

function inputs.random(dtype, min, max)
  local seed = new_seed()
  return function(n)
    return uniform(n, dtype, seed, min, max)
  end
end

--- Elements of the setting's dtype and values, if it has a dtype; else those of `usual`.
function inputs.any(usual)
  local seed = new_seed()
  return function(n, setting)
    setting.is_generic = true
    return setting.dtype and (setting.values or uniform)(n, setting.dtype, seed)
      or usual(n, setting)
  end
end

--- The name of the setting's dtype, or `usual`.
function inputs.dtype(usual)
  return function(_, setting)
    setting.is_generic = true
    return setting.dtype or usual
  end
end

inputs.NIL = {}

--- The first value, or another as the setting chooses. `inputs.NIL` leaves an option out.
function inputs.one_of(...)
  local values = { ... }
  return function(_, setting)
    local value = setting:choose(values)
    return value ~= inputs.NIL and value or nil
  end
end

--- One of the operators in `names` that the setting's dtype has.
function inputs.operator(names)
  return function(_, setting)
    local dtype = setting.dtype or "int32"
    local lacked = dtypes.is_float(dtype) and " and or xor " or ""
    local operators = {}
    for name in names:gmatch("%S+") do
      operators[#operators + 1] = not lacked:find(" " .. name .. " ", 1, true) and name or nil
    end
    return setting:choose(operators)
  end
end

--- A function, a table or an array that is passed as it is.
function inputs.constant(value)
  return function(_, setting)
    setting.kept[value] = true
    return value
  end
end

--- An array even in the form "lists".
function inputs.array(generate)
  return function(n, setting)
    return setting:keep(generate(n, setting))
  end
end

--- The lazy array of a source in `x`, which stays an array in every form.
function inputs.lazy(source, generate)
  return function(n, setting)
    return pp.lazy(source, { x = setting:keep(generate(n, setting)) })
  end
end

--- `change` of what `generate` gives.
function inputs.map(generate, change)
  return function(n, setting)
    return change(generate(n, setting))
  end
end

--- With another length: a number, or a function of the setting's.
function inputs.sized(generate, length)
  return function(n, setting)
    return generate(type(length) == "number" and length or length(n), setting)
  end
end

--- As many whole rows as fit in the length.
function inputs.rows(generate, width)
  return inputs.sized(generate, function(n)
    return n - n % width
  end)
end

function inputs.element(generate)
  return inputs.map(inputs.sized(generate, 1), function(a)
    return a[1]
  end)
end

function inputs.length(n)
  return n
end

inputs.digits = inputs.random("int32", 1, 9)
inputs.grades = inputs.random("uint8", 0, 3)
inputs.wide = inputs.random("int64", -2 ^ 53, 2 ^ 53)
inputs.floats = inputs.random("float32", -1, 1)
inputs.doubles = inputs.random("float64", 0, 9)
inputs.mask = inputs.random("bool")
inputs.data = inputs.any(inputs.random("int32"))
inputs.other_data = inputs.any(inputs.random("int32"))

--- Floats of which some are NaN.
inputs.gappy = inputs.any(inputs.map(inputs.doubles, function(a)
  return pp.where(a:transform("<", 2), dtypes.NAN, a)
end))

--- A hundred values, too far apart to be counted in a table.
inputs.few_apart = inputs.map(inputs.random("int64", 0, 99), function(few)
  return few * 1000003
end)

function inputs.ascending(n)
  return pp.range(1, n, "int32")
end

--- Positions in the rows of `width` elements that `n` elements make.
function inputs.positions(dtype, width)
  local seed = new_seed()
  return function(n)
    return uniform(n, dtype, seed, 1, math.floor(n / (width or 1)))
  end
end

--- Offsets of segments of one length; the last may be shorter.
function inputs.every(length)
  return function(n)
    local offsets = pp.range(0, n + length - 1, "int64", { step = length })
    offsets[#offsets] = n
    return offsets
  end
end

local SHORT_SEGMENTS = { 2, 0, 1, 8, 0, 31, 33, 70, 257, 16 }

--- Empty and short segments, around one that is long enough for threads to share.
function inputs.offsets(n)
  local offsets, has_long = { 0 }, false
  while offsets[#offsets] < n do
    local last, length = offsets[#offsets], SHORT_SEGMENTS[(#offsets - 1) % #SHORT_SEGMENTS + 1]
    if not has_long and last > n / 6 then
      length, has_long = math.floor(0.6 * n), true
    end
    offsets[#offsets + 1] = math.min(n, last + length)
  end
  return pp.array(offsets, "int32")
end

--- One element for each segment of `inputs.offsets`.
function inputs.per_segment(generate)
  return inputs.sized(generate, function(n)
    return #inputs.offsets(n) - 1
  end)
end

--- Strings, with repeats. Some are too long for Lua 5.2 and later to keep only one copy of. Bytes
--- from 128 up are negative as x86-64's chars, and positive as Arm's.
function inputs.words(n)
  local bytes = uniform(3 * n, "uint8", 1, 125, 131):tobytes()
  return list.build(n, function(i)
    local stem = i % 3 == 0 and "" or "word " .. i * 7 % 11
    return stem .. bytes:sub(3 * i - 2, 3 * i - i % 4) .. (i % 8 == 0 and ("!"):rep(50) or "")
  end)
end

return inputs
