-- LuaJIT's boxed 64-bit integers, which C can neither make nor tell from other cdata.
local ffi = require("ffi")

local tonumber, typeof = tonumber, ffi.typeof

local boxed = {}

local int64, uint64 = typeof("int64_t"), typeof("uint64_t")

-- Whether each C type of boxed integer is unsigned, by the type's number.
local IS_UNSIGNED = {}
for _, name in ipairs({
  "int64_t",
  "long",
  "long long",
  "uint64_t",
  "unsigned long",
  "unsigned long long",
}) do
  if ffi.sizeof(name) == 8 then
    IS_UNSIGNED[tonumber(typeof(name))] = name:sub(1, 1) == "u"
  end
end

---A test that compiles, for all but the rarest values.
---@param cdata ffi.cdata*
---@return number? nearest nil unless it is surely a boxed integer
---@return boolean? is_unsigned
local function unbox(cdata)
  local type_number = tonumber(typeof(cdata))
  local is_unsigned = IS_UNSIGNED[type_number]
  if is_unsigned ~= nil then
    local nearest = tonumber(cdata)
    if nearest ~= type_number then -- or else it may be the type itself
      return nearest, is_unsigned
    end
  end
end

boxed.unbox = unbox

---@param value ffi.cdata*
---@return boolean? is_unsigned nil for anything but a boxed 64-bit integer
function boxed.is_unsigned(value)
  local nearest, is_unsigned = unbox(value)
  if nearest then
    return is_unsigned
  end
  is_unsigned = ffi.istype(uint64, value)
  -- A type passes `istype` as its own values do, but is not written as a number.
  if (is_unsigned or ffi.istype(int64, value)) and tostring(value):sub(-2) == "LL" then
    -- A reference passes too, but holds an address.
    if not tostring(typeof(value)):find("&", 1, true) then
      return is_unsigned
    end
  end
end

---@param value ffi.cdata*
---@return boolean
function boxed.is_null(value)
  return value == nil
end

---@param is_unsigned boolean
---@return ffi.cdata* box for the core to fill
function boxed.new(is_unsigned)
  return is_unsigned and uint64() or int64()
end

return boxed
