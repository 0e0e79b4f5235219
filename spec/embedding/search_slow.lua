-- Searches that are too long for the emulator.
local device = require("spec.support.device")
local expect = require("spec.support.expect")
local pp = require("parprim")

describe("e:search #device", function()
  it("takes a long table in which every row beats all before it", function()
    local n, count = 50000, 1100
    local e = pp.embedding.new(device.range(1, n, "float32"), 1)
    local scores, positions = e:search(device.full(count, 2, "float32"), 2)
    expect.bytes("float32", pp.array({ 2 * n, 2 * n - 2 }, "float32"):tobytes():rep(count), scores)
    expect.bytes("int64", pp.array({ n, n - 1 }, "int64"):tobytes():rep(count), positions)
  end)

  it("finds rows whose positions a 32-bit integer cannot hold", function()
    local n = 2 ^ 31 + 6
    local values = device.zeros(n, "float16"):scatter({ 3, 4, 5, n - 1, n }, { 7, 7, 7, 8, 9 })
    local scores, positions = pp.embedding.new(values, 1):search({ 1 }, 3)
    values:free()
    expect.array("float32", { 9, 8, 7 }, scores)
    expect.array("int64", { n, n - 1, 3 }, positions)
  end)
end)
