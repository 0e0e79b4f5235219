-- `busted` for Lua 5.5. Where none is installed for it, this borrows the one of Debian's Lua 5.4.
local BORROWED = "/usr/share/lua/5.4/?.lua;/usr/share/lua/5.4/?/init.lua"

-- A loop's first variable is read-only in 5.5, so each loop gets a copy that it may assign to.
local function with_writable_loop_variables(source)
  return (source:gsub("%f[%w_]for%s+([%w_]+)[^\n]-%f[%w_]do%f[^%w_]", "%0 local %1 = %1;"))
end

local function find_borrowed(name)
  local path, places = package.searchpath(name, BORROWED)
  if not path then
    return places
  end
  local chunk = loadfile(path)
  if not chunk then
    local file = assert(io.open(path))
    chunk = assert(load(with_writable_loop_variables(file:read("a")), "@" .. path))
    file:close()
  end
  return chunk, path
end

if not package.searchpath("busted.runner", package.path) then
  table.insert(package.searchers, find_borrowed)
  for name, module in pairs(dofile("spec/lua55/c_modules.lua")) do
    package.loaded[name] = module
  end
end

table.insert(arg, 1, "--ignore-lua")
require("busted.runner")({ standalone = false })
