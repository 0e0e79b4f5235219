-- Holds this build, on this CPU, to the digests of another: the file PARPRIM_SPEC_DIGESTS.
local list = require("spec.support.list")
local pp = require("parprim")
local process = require("spec.support.process")
local runtime = require("spec.support.runtime")
local shell = require("spec.support.shell")

local function lines_of(text)
  local lines = {}
  for line in text:gmatch("[^\n]+") do
    lines[#lines + 1] = line
  end
  return lines
end

local function digests(isa, threads)
  local env = { PARPRIM_ISA = isa, PARPRIM_MAX_THREADS = threads }
  local output, status = process.run_lua({ "spec/cross/digests.lua" }, { env = env })
  assert.equal(0, status, output)
  return lines_of(output)
end

local function without_rank(lines)
  return list.filter(lines, function(line)
    return not line:find("^rank%.")
  end)
end

local function assert_same_digests(expected, actual)
  assert.is_true(#expected > 500)
  assert.equal(#expected, #actual)
  local differing = {}
  for index, line in ipairs(actual) do
    differing[#differing + 1] = line ~= expected[index] and line:match("%S+") or nil
  end
  assert.equal("", table.concat(differing, " "))
end

describe("the bits of every result", function()
  local path = assert(os.getenv("PARPRIM_SPEC_DIGESTS"), "PARPRIM_SPEC_DIGESTS is not set")
  local file = assert(io.open(path))
  local reference = lines_of(file:read("*a"))
  file:close()

  if runtime.qemu then
    it("come from the emulated CPU, in a child process too", function()
      local code = "io.write(jit.arch, ' ', table.concat(require('parprim').info().isas, ' '))"
      local expected = { nehalem = "x64 baseline", aarch64 = "arm64 baseline" }
      assert.equal(expected[runtime.qemu], (process.run_lua({ "-e", code })))
    end)
  end

  -- Emulated AVX2 is too slow for the digests.
  if runtime.qemu == "nehalem" then
    it("come from AVX2 on a CPU that has that, and no AVX-512", function()
      local code = "local pp = require('parprim') local sorted = pp.range(1, 999):reverse():sort() "
        .. "print(pp.info().isa, #pp.info().isas, sorted[7])"
      local haswell = "LUA_CPATH=%s qemu-x86_64 -cpu Haswell,check=off /usr/bin/luajit -e %s"
      local command = haswell:format(process.quote(package.cpath), process.quote(code))
      assert.equal("avx2\t2\t7", shell.run("LUA_PATH='lua/?.lua' " .. command))
    end)
  end

  for _, isa in ipairs(pp.info().isas) do
    it("are the same with " .. isa .. ", on one thread and on three", function()
      local alone = digests(isa, "1")
      assert_same_digests(without_rank(reference), without_rank(alone))
      assert_same_digests(alone, digests(isa, "3"))
    end)
  end
end)
