-- Loops over long lists, which the compiler makes several times faster than Lua's C API. The core
-- calls them as hooks, on memory of its own that no finaliser can free. A loop that copies gives up
-- at an item that it does not expect, and C then does the work or names the fault.
--
-- There is one loop for each type, so that each is compiled for that type alone.
local ffi = require("ffi")
local hooks = require("parprim.core").settings
local is_unsigned = require("parprim.ffi.boxed").is_unsigned

local abs, cast, floor = math.abs, ffi.cast, math.floor
local rawequal, rawget, rawset, tonumber, type = rawequal, rawget, rawset, tonumber, type

local bytes, doubles = ffi.typeof("uint8_t *"), ffi.typeof("double *")
local int32s, int64s = ffi.typeof("int32_t *"), ffi.typeof("int64_t *")
local strings, uint64 = ffi.typeof("const char **"), ffi.typeof("uint64_t")
local ranges = ffi.typeof("struct { const char *bytes; size_t length; } *") -- pp_byte_string

---@alias parprim.CopyHook fun(list: table, length: integer, data: lightuserdata): boolean

---@param list table
---@param length integer
---@param data lightuserdata
---@param skipped? integer items at the front
---@return boolean
function hooks.copy_numbers(list, length, data, skipped)
  local out, first = cast(doubles, data), (skipped or 0) + 1
  for position = first, first + length - 1 do
    local value = rawget(list, position)
    if type(value) ~= "number" then
      return false
    end
    out[position - first] = value
  end
  return true
end

---@type parprim.CopyHook
function hooks.copy_booleans(list, length, data)
  local out = cast(bytes, data)
  for position = 1, length do
    local value = rawget(list, position)
    if type(value) ~= "boolean" then
      return false
    end
    out[position - 1] = value
  end
  return true
end

---@param list table
---@param length integer
---@param data lightuserdata
---@param skipped? integer the items before those
---@return boolean
function hooks.copy_addresses(list, length, data, skipped)
  local first = (skipped or 0) + 1
  local out = cast(strings, data) - first
  for position = first, first + length - 1 do
    local value = rawget(list, position)
    if type(value) ~= "string" then
      return false
    end
    out[position] = value
  end
  return true
end

---@type parprim.CopyHook
function hooks.copy_ranges(list, length, data)
  local out = cast(ranges, data)
  for position = 1, length do
    local value = rawget(list, position)
    if type(value) ~= "string" then
      return false
    end
    out[position - 1].bytes, out[position - 1].length = value, #value
  end
  return true
end

---@type parprim.CopyHook
function hooks.are_strings(list, length)
  for position = 1, length do
    if type(rawget(list, position)) ~= "string" then
      return false
    end
  end
  return true
end

---Boxed integers, perhaps among whole numbers.
---@param list table
---@param length integer
---@param data lightuserdata
---@return "int64"|"uint64"|nil dtype the one that holds them all
function hooks.copy_integers(list, length, data)
  local out, has_negative, has_huge = cast(int64s, data), false, false
  for position = 1, length do
    local value, unsigned = rawget(list, position), nil
    if type(value) == "cdata" then
      unsigned = is_unsigned(value)
    elseif type(value) == "number" and abs(value) <= 2 ^ 53 and floor(value) == value then
      unsigned = false
    end
    if unsigned == nil then
      return nil
    end
    out[position - 1] = value
    if out[position - 1] < 0 then
      has_negative, has_huge = has_negative or not unsigned, has_huge or unsigned
    end
  end
  return not has_huge and "int64" or not has_negative and "uint64" or nil
end

---@param items table
---@param length integer
---@param data lightuserdata
---@param field string|number
---@return boolean
function hooks.copy_number_fields(items, length, data, field)
  local out = cast(doubles, data)
  for position = 1, length do
    local item = rawget(items, position)
    local value = type(item) == "table" and rawget(item, field)
    if type(value) ~= "number" then
      return false
    end
    out[position - 1] = value
  end
  return true
end

---@param items table
---@param length integer
---@param field string|number
---@param replaces boolean whether each item gives way to its string
---@return boolean
function hooks.have_string_field(items, length, field, replaces)
  for position = 1, length do
    local item = rawget(items, position)
    local value = type(item) == "table" and rawget(item, field)
    if type(value) ~= "string" then
      return false
    elseif replaces then
      items[position] = value
    end
  end
  return true
end

---@param list table
---@param length integer
---@return boolean
function hooks.has_no_hole(list, length)
  for position = 1, length do
    if type(rawget(list, position)) == "nil" then
      return false
    end
  end
  return true
end

---@param list table
---@param length integer
---@param copy table
---@return boolean
function hooks.copy_items(list, length, copy)
  for position = 1, length do
    local item = rawget(list, position)
    if type(item) == "nil" then -- a null pointer equals nil, but is an item
      return false
    end
    rawset(copy, position, item)
  end
  return true
end

---@param list table
---@param length integer
---@param copy table
---@return integer count of the first items that both have
function hooks.count_same_items(list, length, copy)
  for position = 1, length do
    if not rawequal(rawget(list, position), rawget(copy, position)) then
      return position - 1
    end
  end
  return length
end

---@param list table
---@param length integer
---@param data lightuserdata indices, from 0
---@param items table
function hooks.take_items(list, length, data, items)
  local indices = cast(int32s, data)
  for position = 1, length do
    list[position] = rawget(items, indices[position - 1] + 1)
  end
end

---Sets `count` items from `first` on.
---@alias parprim.FillHook
---| fun(list: table, first: integer, count: integer, data: lightuserdata, detail: integer)

---@type parprim.FillHook
function hooks.fill_with_numbers(list, first, count, data)
  local values = cast(doubles, data)
  for index = 0, count - 1 do
    list[first + index] = values[index]
  end
end

---@type parprim.FillHook
function hooks.fill_with_integers(list, first, count, data, unsigned)
  local values, lowest = cast(int64s, data), unsigned == 1 and 0 or -2 ^ 53
  for index = 0, count - 1 do
    local value = values[index]
    if value <= 2 ^ 53 and value >= lowest then
      list[first + index] = tonumber(value)
    else
      list[first + index] = unsigned == 1 and cast(uint64, value) or value
    end
  end
end

---To the compiler true and false are two types, and choosing one is a branch that random data
---defeats. So every item is first made false, and `data` has the indices of the true ones.
---@type parprim.FillHook
function hooks.fill_with_booleans(list, first, count, data, true_count)
  local true_indices = cast(int32s, data)
  for position = first, first + count - 1 do
    list[position] = false
  end
  for nth = 0, true_count - 1 do
    list[first + true_indices[nth]] = true
  end
end
