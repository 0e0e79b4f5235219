-- parprim in Lua states that their host has locked down. Each case is a process of its own.
local expect = require("spec.support.expect")
local runtime = require("spec.support.runtime")

-- Lists of 100 are long enough for LuaJIT's own ways to convert them.
local WORK = [[
  local pp = require("parprim")
  local a = pp.range(100, 1, "float64", { step = -1 })
  local values, names, records = a:totable(), a:tostrings(), {}
  for i = 1, 100 do
    records[i] = { score = values[i] }
  end
  a[1] = a[1] + 1
  assert(a:sum() == 5051 and pp.sort(values)[1] == 1 and pp.sort(names)[2] == "10")
  assert(pp.sort_by(records, "score")[1] == records[100] and pp.set(names):find("99") == 2)
  assert(pp.isin(values, { 100 })[1] and pp.where({ true }, 1, 2)[1] == 1)
  assert(pp.embedding.new(values, 2):gather({ 2 })[1] == 98)
  local report = pp.scenario.run({ family = "threading" })
  assert(report.passed > 0 and report.failed == 0)
  local _, message = pcall(function() pp.sort(values, { decending = true }) end)
  assert(message:find("^%(command line%):%d+: parprim%.sort: .*descending"), message)
]]

local function works_after(setup, more)
  assert.equal("", expect.script(setup .. "\n" .. WORK .. (more or "")))
end

-- Lua code that takes these libraries away, as globals and from `require`.
local function without(names)
  local code = "local package = package for name in (%q):gmatch('%%S+') do"
    .. " _G[name], package.loaded[name], package.preload[name] = nil end"
  return code:format(names)
end

describe("in a sandbox, parprim", function()
  it("sets no global, and reads none that is missing", function()
    works_after([[
      setmetatable(_G, {
        __newindex = function(_, name) io.write("set the global ", name, "\n") end,
        __index = function(_, name) io.write("read the global ", name, "\n") end,
      })
    ]])
  end)

  it("needs no library that reaches outside the state", function()
    works_after(without("debug io os coroutine load loadstring dofile collectgarbage package"))
  end)

  if runtime.has_ffi then
    it("takes the plain paths without the FFI, where a boxed integer is no number", function()
      -- LuaJIT itself crashes if its library is collected while a cdata lives.
      works_after(
        "boxed, kept = 1LL, require('ffi') " .. without("ffi"),
        [[
        assert(pp.select({ boxed, 2 }, pp.array({ true, false }))[1] == boxed)
        _, message = pcall(pp.sort_by, { { boxed } }, 1)
        assert(message:find("parprim.sort_by: field 1 of list[1] is a cdata", 1, true), message)
      ]]
      )
    end)

    it("keeps the fast paths where the globals are behind a proxy", function()
      works_after(
        "jit.on() _G = setmetatable({}, { __index = _G })",
        "assert(require('parprim') and require('parprim.core').settings.follow_compiler())"
      )
    end)

    -- LuaJIT 2.0 has no table.new.
    for _, name in ipairs({ "table.new", "bit", "jit" }) do
      it("keeps boxed integers and FFI memory without " .. name, function()
        local setup = name == "jit" and "package.loaded.jit = nil" or without(name)
        works_after(
          setup,
          [[
          local memory = require("ffi").new("int64_t[1]", 9007199254740993LL)
          assert(pp.wrap(memory, 1, "int64")[1] == 9007199254740993LL)
        ]]
        )
      end)
    end
  end
end)
