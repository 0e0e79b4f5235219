local core = require("parprim.core")
local expect = require("spec.support.expect")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")

local threading = pp.threading
local threads = threading.calculate_num_threads
local GRAIN = threading.DEFAULT_TABLES_PER_THREAD

describe("calculate_num_threads on FBGEMM's cases", function()
  local function check(cap, per_thread, expected_by_work)
    for work, expected in pairs(expected_by_work) do
      assert.equal(expected, threads(work, cap, per_thread), "work " .. work)
    end
  end

  it("is serial under a cap of 1, whatever the work and the grain", function()
    for _, work in ipairs({ 0, 1, 2, 13, 32, 358, 100000 }) do
      for _, per_thread in ipairs({ GRAIN, 1, 64 }) do
        assert.equal(1, threads(work, 1, per_thread))
      end
    end
  end)

  it("is serial for trivial work, whatever the cap", function()
    for _, cap in ipairs({ 1, 2, 4, 8 }) do
      check(cap, GRAIN, { [0] = 1, [1] = 1 })
    end
  end)

  it("takes a second thread at 32 tables", function()
    check(2, GRAIN, { [7] = 1, [13] = 1, [31] = 1, [32] = 2, [358] = 2 })
  end)

  it("adds a thread for each 16 tables, up to the cap", function()
    check(4, GRAIN, { [13] = 1, [32] = 2, [48] = 3, [64] = 4, [358] = 4 })
  end)

  it("threads all but trivial work at a grain of 1", function()
    check(2, 1, { [2] = 2, [13] = 2 })
    check(4, 1, { [13] = 4 })
  end)
end)

describe("calculate_num_threads", function()
  it("has a grain of 16 by default", function()
    assert.equal(16, GRAIN)
    assert.same({ 1, 2, 6 }, { threads(31, 8), threads(32, 8, nil), threads(111, 8) })
  end)

  it("follows its formula, for work and caps of 0 and below too", function()
    local random = prng.new(1)
    for _ = 1, 2000 do
      local work, cap, per_thread = random:int(-5, 400), random:int(-2, 20), random:int(1, 40)
      local expected = math.max(1, math.min(cap, math.floor(work / per_thread)))
      local context = table.concat({ work, cap, per_thread }, ", ")
      expect.list({ expected }, { threads(work, cap, per_thread) }, context)
    end
  end)

  it("counts in 64 bits", function()
    assert.equal(8, threads(2 ^ 32, 8, 1))
    assert.equal(4, threads(2 ^ 42, 8, 2 ^ 40))
    assert.equal(2 ^ 33, threads(2 ^ 40, 2 ^ 33, 1))
  end)

  it("refuses a grain below 1, and what is no integer", function()
    local refuses = refusal.of("threading.calculate_num_threads")
    refuses({ "per_thread", "0" }, 64, 4, 0)
    refuses({ "per_thread", "-1" }, 1, 1, -1)
    refuses({ "work", "1.5" }, 1.5, 4)
    refuses("work", "many", 4)
    refuses("cap", 64)
  end)
end)

describe("the cap on threads", function()
  local original

  before_each(function()
    original = threading.max_threads()
  end)

  after_each(function()
    threading.set_max_threads(original)
  end)

  it("is set from 1 to 1024, giving the one before", function()
    assert.equal(original, threading.set_max_threads(1024))
    assert.equal(1024, threading.max_threads())
    assert.equal(1024, threading.set_max_threads(1))
    assert.equal(1, threading.max_threads())
  end)

  it("is the usable CPUs for auto", function()
    threading.set_max_threads(1024)
    assert.equal(1024, threading.set_max_threads("auto"))
    assert.equal((core.usable_cpus("")), threading.max_threads())
  end)

  it("stays as it was after a refusal", function()
    local refuses = refusal.of("threading.set_max_threads")
    threading.set_max_threads(5)
    for _, bad in ipairs({ 0, -1, 1025, 2.5, "all" }) do
      refuses(tostring(bad), bad)
    end
    refuses({}, 2 ^ 32 + 2)
    refuses("nil")
    refuses({}, 2, 2)
    assert.equal(5, threading.max_threads())
  end)
end)
