local expect = require("spec.support.expect")
local runtime = require("spec.support.runtime")

local modes = { { "as this Lua starts", "", "" } }
if runtime.has_ffi then
  modes = {
    { "with the JIT on", "jit.on()", "" },
    { "with the JIT off", "jit.off()", "" },
    { "with the JIT turned off after require", "jit.on()", "jit.off()" },
    { "with the JIT turned on after require", "jit.off()", "jit.on()" },
  }
end

for _, mode in ipairs(modes) do
  describe("a hot loop over a[i] " .. mode[1], function()
    local function run(loop)
      local format = "%s local loops = require('spec.contract.hot_loops') %s loops.%s()"
      assert.equal("", expect.script(format:format(mode[2], mode[3], loop)))
    end

    it("stores and reads every dtype exactly", function()
      run("values")
    end)

    it("reads NaN whatever its payload", function()
      run("nan_payloads")
    end)

    it("still checks bounds and values", function()
      run("checks")
    end)

    it("refuses what a float would make infinite, or round from a 64-bit integer", function()
      run("float_limits")
    end)

    it("stops when the array is freed under it", function()
      run("free")
      run("free_owner")
    end)

    it("sees what was stored through another dtype", function()
      run("shared_memory")
    end)
  end)
end

if runtime.has_ffi then
  local function run(check, after_loading, env)
    local format = "jit.on() local checks = require('spec.contract.indexing') %s checks.%s()"
    assert.equal("", expect.script(format:format(after_loading, check), env))
  end

  -- With `jit.off` arrays would be indexed in C, so every trace is made too long instead.
  local NEVER_COMPILE = "jit.opt.start('maxrecord=1')"

  for mode, setup in pairs({ compiled = "", interpreted = NEVER_COMPILE }) do
    describe("a[i] in " .. mode .. " Lua agrees with C", function()
      for check, subject in pairs({
        float16 = "on every float16, and in rounding to one",
        nans = "on infinities and every kind of NaN",
        wide_reads = "on integers around 2^53 and 2^63",
        stores = "on which numbers and boxed integers each dtype takes, and as what",
        keys = "on keys of every kind",
        wrapped_memory = "on FFI memory that is wrapped as another type",
        overwritten_nans = "on a NaN that was just overwritten",
      }) do
        it(subject, function()
          run(check, setup)
        end)
      end
    end)
  end

  it("a[i] touches no memory that a finaliser has just freed", function()
    -- So that glibc unmaps what is freed.
    run("freed_meanwhile", NEVER_COMPILE, { MALLOC_MMAP_THRESHOLD_ = "4096" })
  end)

  it("a loop over a[i] is compiled as one trace, whatever was indexed before", function()
    run("later_loops", "")
  end)

  -- LuaJIT before October 2024 miscompiles `getmetatable` of a file or a C library. Whether that
  -- crashes depends on the C stack, so this watches for the call.
  describe("a hot loop that passes a file or a C library as an array", function()
    local LOOP = [[
      local real, asked = getmetatable, 0
      local foreign = { [io.stdout] = true, [require("ffi").C] = true }
      function getmetatable(value)
        asked = asked + (foreign[value] and 1 or 0)
        return real(value)
      end
      local pp = require("parprim")
      local metatable = real(pp.zeros(1))
      local takers = { pp.sort, metatable.__index, metatable.__newindex, metatable.__len }
      for value in pairs(foreign) do
        for _ = 1, 300 do
          assert(not pp.isarray(value))
        end
        for _, func in ipairs(takers) do
          for _ = 1, 300 do
            assert(not pcall(func, value, 1, 1))
          end
        end
      end
      io.write(asked)
    ]]

    for name, setup in pairs({
      ["the debug library"] = "",
      ["only debug.traceback"] = "debug.getmetatable = nil",
      ["no debug library"] = "debug, package.loaded.debug = nil",
    }) do
      it("never reaches getmetatable, with " .. name, function()
        assert.equal("0", expect.script(setup .. "\n" .. LOOP))
      end)
    end
  end)
end
