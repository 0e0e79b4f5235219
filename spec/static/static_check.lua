-- Links C programs to libparprim.a, and runs them where no Lua file of parprim's can be found.
local shell = require("spec.support.shell")

local LUAS = assert(os.getenv("PARPRIM_SPEC_LUAS"), "run this with `make test-static`")

--- For Debian's Lua of that name, or for PREFIX/bin/lua.
local function flags_for(lua)
  local prefix = lua:match("^(.*)/bin/lua$")
  if prefix then
    prefix = shell.quote(shell.run("pwd", prefix))
    return ("-I%s/include -L%s/lib -Wl,-rpath,%s/lib -llua"):format(prefix, prefix, prefix)
  end
  return lua == "luajit" and "-I/usr/include/luajit-2.1 -lluajit-5.1"
    or ("-I/usr/include/%s -l%s"):format(lua, lua)
end

for lua in LUAS:gmatch("%S+") do
  describe("libparprim.a for " .. lua, function()
    local folder

    local function link(source, program)
      local command = "cc -Wall -Wextra -Werror %s build/libparprim.a %s -lm -ldl -pthread -o %s"
      shell.run(command:format(source, flags_for(lua), shell.quote(folder .. "/" .. program)))
    end

    local function run(command)
      return shell.try("env -i LUA_PATH= LUA_CPATH= " .. command, folder)
    end

    local function output_of(code, variables)
      local output, status = run((variables or "") .. " ./host " .. shell.quote(code))
      assert.equal(0, status, output)
      return output
    end

    setup(function()
      folder = shell.temporary_folder()
      shell.run("make static LUA=" .. lua)
      link("examples/embed.c", "embed")
      link("spec/static/host.c", "host")
    end)

    teardown(function()
      shell.remove(folder)
    end)

    it("has one public symbol", function()
      local symbols = shell.run("nm --extern-only --defined-only -j build/libparprim.a")
      assert.equal("luaopen_parprim", symbols)
    end)

    it("keeps a shared library that holds it from being unloaded", function()
      link("-shared -Wl,--undefined=luaopen_parprim", "holder.so")
      link("spec/static/unloading.c", "unloading")
      assert.same({ "", 0 }, { run("./unloading ./holder.so") })
    end)

    it("sorts the example's own buffer", function()
      local slowest = 0
      while slowest * 7919 % 1000000 ~= 999999 do
        slowest = slowest + 1
      end
      local report = "slowest: request %d\nmedian: 500.000 ms\n99th percentile: 990.000 ms"
      assert.same({ report:format(slowest), 0 }, { run("./embed") })
    end)

    it("holds every Lua file, and passes the scenarios on several threads", function()
      local code = [[
        local report = require("parprim").scenario.run({ size = 32 })
        assert(report.passed > 100 and report.failed == 0)
        for name in pairs(package.loaded) do
          assert(not name:find("^parprim") or package.preload[name], name)
        end
        io.write(require("parprim").threading.max_threads())
      ]]
      assert.equal("3", output_of(code, "PARPRIM_MAX_THREADS=3"))
    end)

    it("blames the caller's line, for errors from Lua and from C", function()
      for _, call in ipairs({ "pp.sort({ 1 }, { bsae = 0 })", "pp.gather({ 1 }, { 2 })" }) do
        local output, status =
          run("./host " .. shell.quote("local pp = require('parprim')\n" .. call))
        assert.equal(1, status)
        assert.matches("^job%.lua:2: parprim%." .. call:match("%.(%a+)") .. ": ", output)
      end
    end)

    it("refuses a state without the standard libraries, and a bad environment", function()
      assert.matches("^parprim: .*standard libraries", (run("./host '' bare")))
      assert.matches("parprim: PARPRIM_ISA", (run("PARPRIM_ISA=z80 ./host ''")))
    end)

    it("takes a CUDA plugin only from PARPRIM_CUDA_PLUGIN", function()
      shell.write(folder .. "/parprim_cuda.so", "beside the program, and in its working folder")
      local code = [[
        local pp = require("parprim")
        print(pp.info().cuda, select(2, pcall(pp.zeros, 1, { device = "cuda" })))
      ]]
      assert.matches("^false\t.*PARPRIM_CUDA_PLUGIN", output_of(code))
      local named = output_of(code, "PARPRIM_CUDA_PLUGIN=parprim_cuda.so")
      assert.matches("^true\t.*cannot be loaded.*parprim_cuda%.so", named)
    end)

    if lua == "luajit" then
      it("indexes arrays in compiled code", function()
        local code = [[
          local a, sum, traces, aborts = require("parprim").range(1, 1000), 0, 0, 0
          assert(debug.getinfo(getmetatable(a).__index).what == "Lua")
          local function watch(event)
            traces = traces + (event == "stop" and 1 or 0)
            aborts = aborts + (event == "abort" and 1 or 0)
          end
          jit.attach(watch, "trace")
          for i = 1, 1000 do sum = sum + a[i] end
          jit.attach(watch)
          print(sum, traces > 0, aborts)
        ]]
        assert.equal("500500\ttrue\t0", output_of(code))
      end)
    end
  end)
end
