-- `a[i]`, `a[i] = v` and `#a` in Lua, which the compiler turns into plain loads and stores. Errors,
-- arrays on a GPU and a few rare values go on to the C metamethods.
--
-- - C is reached only by a tail call. After any other call of C, LuaJIT may compile the caller as a
--   trace that goes on behind it, and every later loop would jump there and not inline the caller.
-- - Nothing else is a tail call, as one trace may hold only 15.
-- - A finaliser may run at any allocation, and at any branch where compiled code ends. So there is
--   neither between `is_live` and the use of an array's memory.
local core = require("parprim.core")
local ffi = require("ffi")
local floats = require("parprim.ffi.floats")
local layout = require("parprim.ffi.layout")
local unbox = require("parprim.ffi.boxed").unbox

local abs, floor, huge, tonumber, type = math.abs, math.floor, math.huge, tonumber, type
local cast, fill, typeof = ffi.cast, ffi.fill, ffi.typeof
local is_live, open, DTYPE_NAMES = layout.is_live, layout.open, layout.DTYPE_NAMES
local load_float32, load_float64 = floats.load_float32, floats.load_float64
local from_half, to_half = floats.from_half, floats.to_half
local metatable, methods, settings = core.array_metatable, core.array_methods, core.settings

-- Kept in the settings, since a reload of this module finds its own functions in the metatable.
settings.c_metamethods = settings.c_metamethods
  or { metatable.__index, metatable.__newindex, metatable.__len }
---@type function, function, function
local c_get, c_set, c_length = unpack(settings.c_metamethods)

local int8s, uint8s = typeof("int8_t *"), typeof("uint8_t *")
local int16s, uint16s = typeof("int16_t *"), typeof("uint16_t *")
local int32s, uint32s = typeof("int32_t *"), typeof("uint32_t *")
local int64s, uint64s = typeof("int64_t *"), typeof("uint64_t *")
local float32s, float64s = typeof("float *"), typeof("double *")
local int64, uint64 = typeof("int64_t"), typeof("uint64_t")

local BOOL, INT8, UINT8, INT16 = layout.BOOL, layout.INT8, layout.UINT8, layout.INT16
local UINT16, INT32, UINT32, INT64 = layout.UINT16, layout.INT32, layout.UINT32, layout.INT64
local UINT64, FLOAT16, FLOAT32, FLOAT64 =
  layout.UINT64, layout.FLOAT16, layout.FLOAT32, layout.FLOAT64

local any_byte = ffi.new("uint8_t[1]")

---The compiler assumes that two types never share memory, which a wrap may do. It moves no load or
---store across `ffi.fill`, so such a wrap has one before each load and after each store.
---@param box any
local function fence_if_aliased(box)
  if box.may_alias then
    fill(any_byte, 1)
  end
end

---@param box any
---@param root any
---@param index number from 0
---@return any value nil if the array was freed meanwhile
local function load(box, root, index)
  local dtype, data, value = box.dtype, box.data, nil
  fence_if_aliased(box)
  if dtype == FLOAT64 then
    value = load_float64(box, root, data, index)
  elseif dtype == FLOAT32 then
    value = load_float32(box, root, data, index)
  elseif dtype == INT64 or dtype == UINT64 then
    local values = cast(int64s, data)
    if is_live(box, root) then
      value = values[index]
      if dtype == UINT64 and cast(uint64, value) > 2 ^ 53 then
        value = cast(uint64, value)
      elseif cast(uint64, value + 2 ^ 53) <= 2 ^ 54 then -- one branch for both signs
        value = tonumber(value)
      end
    end
  elseif dtype == BOOL then
    local values = cast(uint8s, data)
    if is_live(box, root) then
      value = values[index] ~= 0
    end
  else
    local pointer = dtype == INT32 and int32s
      or dtype == UINT8 and uint8s
      or dtype == UINT32 and uint32s
      or dtype == INT8 and int8s
      or dtype == INT16 and int16s
      or uint16s
    local values = cast(pointer, data)
    if is_live(box, root) then
      value = values[index]
      if dtype == FLOAT16 then
        value = from_half(value)
      end
    end
  end
  return value
end

-- The pointer type, and the lowest and highest Lua number, of each integer dtype.
local INTEGERS = {
  [INT8] = { int8s, -2 ^ 7, 2 ^ 7 - 1 },
  [UINT8] = { uint8s, 0, 2 ^ 8 - 1 },
  [INT16] = { int16s, -2 ^ 15, 2 ^ 15 - 1 },
  [UINT16] = { uint16s, 0, 2 ^ 16 - 1 },
  [INT32] = { int32s, -2 ^ 31, 2 ^ 31 - 1 },
  [UINT32] = { uint32s, 0, 2 ^ 32 - 1 },
  [INT64] = { int64s, -2 ^ 63, 2 ^ 63 - 2 ^ 10 },
  [UINT64] = { uint64s, 0, 2 ^ 64 - 2 ^ 11 },
}

-- The least magnitudes that round to infinity: half a unit above the largest finite value.
local FLOAT16_OVERFLOW, FLOAT32_OVERFLOW = 2 ^ 16 - 2 ^ 4, 2 ^ 128 - 2 ^ 103

---@param number number
---@param overflow number
---@return boolean
local function overflows(number, overflow)
  return abs(number) >= overflow and abs(number) < huge
end

---@param dtype integer
---@param value any
---@return ffi.ctype*|false|nil pointer the type to store through; none if it needs C
---@return any element
local function to_element(dtype, value)
  local kind = type(value)
  if kind == "cdata" then
    local nearest, is_unsigned = unbox(value)
    if not nearest then
      return nil
    elseif dtype == INT64 or dtype == UINT64 then
      local fits = is_unsigned == (dtype == UINT64) or cast(int64, value) >= 0
      return fits and int64s, value
    elseif nearest <= -2 ^ 53 or nearest >= 2 ^ 53 then -- a float may not hold it
      return nil
    end
    value = nearest
  elseif kind ~= "number" then
    return kind == "boolean" and dtype == BOOL and uint8s, value
  end
  local integers = INTEGERS[dtype]
  if integers then
    local fits = value >= integers[2] and value <= integers[3] and floor(value) == value
    return fits and integers[1], value
  elseif dtype == FLOAT16 then
    return not overflows(value, FLOAT16_OVERFLOW) and uint16s, to_half(value)
  elseif dtype == FLOAT32 then
    return not overflows(value, FLOAT32_OVERFLOW) and float32s, value
  end
  return dtype == FLOAT64 and float64s, value
end

---@param box any
---@param number number
---@return boolean
local function is_position(box, number)
  return number >= 1 and number <= tonumber(box.length) and floor(number) == number
end

---@param array any
---@param key any
---@return any
local function get(array, key)
  local kind = type(key)
  if kind == "string" then
    local method = methods[key]
    if method ~= nil then
      return method
    end
  end
  local box, root = open(array)
  if box then
    local number = kind == "number" and key or kind == "cdata" and unbox(key)
    local value
    if number and is_position(box, number) then
      value = load(box, root, number - 1)
    elseif kind == "string" then
      value = key == "dtype" and DTYPE_NAMES[box.dtype] or key == "device" and "cpu" or nil
    end
    if (number or kind == "string") and is_live(box, root) then
      return value
    end
  end
  return c_get(array, key)
end

---@param array any
---@param key any
---@param value any
local function set(array, key, value)
  local box, root = open(array)
  local number = type(key) == "number" and key or type(key) == "cdata" and unbox(key)
  if box and number and is_position(box, number) and not box.read_only then
    local pointer, element = to_element(box.dtype, value)
    if pointer then
      local values, index = cast(pointer, box.data), number - 1
      if is_live(box, root) then
        values[index] = element
        fence_if_aliased(box)
        return
      end
    end
  end
  return c_set(array, key, value)
end

---@param array any
---@return number?
local function length(array)
  local box, root = open(array)
  if box then
    local count = tonumber(box.length)
    if is_live(box, root) then
      return count
    end
  end
  return c_length(array)
end

local elements = {}

---@param in_lua boolean or else in C
function elements.install(in_lua)
  metatable.__index = in_lua and get or c_get
  metatable.__newindex = in_lua and set or c_set
  metatable.__len = in_lua and length or c_length
end

return elements
