-- Lengths that are too slow for every run, and far too slow for an emulator.
local device = require("spec.support.device")
local expect = require("spec.support.expect")
local pp = require("parprim")
local sweep = require("spec.support.sweep")

describe("2^25 float32 ones #device", function()
  it("do not stop adding up at 2^24", function()
    local n = 2 ^ 25
    local ones = device.full(n, 1, "float32")
    sweep.setups("ones", function()
      assert.equal(n, ones:sum())
      expect.list({ 1, 0 }, { ones:mean(), ones:variance() })
      assert.equal(n - 2, ones:sum({ offsets = { 0, 2, n } })[2])
      local sums = ones:scan()
      for _, i in ipairs({ 2 ^ 23 + 1, 2 ^ 24 + 1000, 3 * 2 ^ 23 + 1, n }) do
        assert.near(i, sums[i], 1e-5 * i)
      end
      sums:free()
    end)
  end)
end)

describe("more than 2^31 elements #device", function()
  it("are reduced, scanned and transformed", function()
    local n = 2 ^ 31 + 1000
    local a = device.full(n, 1, "uint8")
    finally(function()
      a:free()
    end)
    a[n - 1] = 7
    expect.list({ n + 6, 7, n - 1 }, { a:sum(), a:max(), a:argmax() })
    local offsets = { 0, 5, n - 10, n }
    expect.array("uint64", { 5, n - 15, 16 }, a:sum({ offsets = offsets }))
    expect.array("int64", { 1, 6, n - 1 }, a:argmax({ offsets = offsets }))
    pp.transform(a, "+", 2, { out = a })
    a:scan({ dtype = "uint8", out = a })
    expect.list({ 3 * (n - 2) % 256, (3 * n + 6) % 256 }, { a[n - 2], a[n] })
    a:scan({ op = "max", offsets = { 0, n - 3, n - 2, n }, out = a })
    expect.list({ 255, 3 * (n - 2) % 256 }, { a[n - 3], a[n - 2] })
  end)
end)
