-- LuaJIT's extras, as far as the host allows them: the hooks that the core finds in its settings.
-- On any other Lua this module does nothing.
local check = require("parprim.check")
local settings = require("parprim.core").settings

-- A strict host forbids reading a global that is missing, and a sandbox may have no `package`.
local has_package, jit = pcall(function()
  return rawget(_G, "jit") or package.loaded.jit
end)
local is_luajit = has_package and jit ~= nil

---@param name string
---@return boolean
local function has_library(name)
  return is_luajit and (pcall(require, name))
end

local extras = {}

---@param func function
function extras.never_compile(func)
  if is_luajit then
    jit.off(func)
  end
end

if not has_library("ffi") then
  return extras
end

local boxed = require("parprim.ffi.boxed")
settings.boxed_is_unsigned, settings.new_boxed = boxed.is_unsigned, boxed.new
settings.is_null = boxed.is_null
settings.inspect_memory = require("parprim.ffi.memory").inspect
-- The core writes into the new box, which compiled code would take for a constant 0.
extras.never_compile(boxed.new)

-- LuaJIT 2.0 has no table.new.
if not (has_library("bit") and has_library("table.new") and check.is_array_compiles) then
  return extras
end

local elements = require("parprim.ffi.elements")
require("parprim.ffi.lists")

local compiler_is_on, was_on = jit.status, nil

---Without the compiler the FFI is several times slower than C, so this also picks the way that
---arrays are indexed.
---@return boolean
local function follow_compiler()
  local is_on = compiler_is_on()
  if is_on ~= was_on then
    was_on = is_on
    elements.install(is_on)
  end
  return is_on
end

follow_compiler()
settings.follow_compiler = follow_compiler

return extras
