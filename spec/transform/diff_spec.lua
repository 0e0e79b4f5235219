local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local runtime = require("spec.support.runtime")
local sweep = require("spec.support.sweep")

describe("pp.diff #device", function()
  -- Packing a negative difference wraps it, as an unsigned dtype does.
  local function check(n, dtype)
    local values = prng.new(n + 1):ints(n, 0, 127)
    local differences = list.build(n - 1, function(i)
      return values[i + 1] - values[i]
    end)
    local a = sweep.guarded(dtypes.pack(values, dtype), dtype)
    sweep.check(("%d %s"):format(n, dtype), { sweep.result(differences, dtype) }, function(out)
      return a:diff({ out = out })
    end)
  end

  for _, dtype in ipairs(dtypes.numbers) do
    it("subtracts neighbours of " .. dtype .. " in that dtype", function()
      for _, n in ipairs(device.is_cpu and sweep.short_lengths(dtype) or { 0, 1, 2, 67 }) do
        check(n, dtype)
      end
    end)
  end

  it("joins up chunks", function()
    check(sweep.long_lengths[#sweep.long_lengths], "float32")
  end)

  it("refuses booleans, and an out that overlaps or is as long as the input", function()
    local refuses, a = refusal.of("diff"), device.range(1, 3)
    refuses({ "a", "numbers", "bool" }, device.full(2, true))
    refuses("bool", { true, false })
    refuses("overlap", a, { out = a:slice(1, 2) })
    refuses({ "out", "2", "3" }, a, { out = a:copy() })
  end)
end)

describe("pp.diff of a list", function()
  it("is a list, or is rounded into a float out", function()
    expect.list({ 0.5, -2, dtypes.NAN }, pp.diff({ 1, 1.5, -0.5, dtypes.NAN }))
    expect.list({}, pp.diff({ 7 }))
    expect.list({}, pp.diff({}))
    expect.array("float16", { 1 }, pp.diff({ 1e6, 1e6 + 1 }, { out = pp.zeros(1, "float16") }))
    expect.array("uint8", { 255 }, pp.diff({ 2, 1 }, { out = pp.zeros(1, "uint8") }))
  end)

  if runtime.has_integers then
    it("is exact for Lua's integers", function()
      local difference = pp.diff({ math.maxinteger - 3, math.maxinteger })[1]
      assert.equal("3", tostring(difference))
      assert.equal("3.0", tostring(pp.diff({ 1, 4.0 })[1]))
    end)
  end
end)
