local device = require("spec.support.device")
local expect = require("spec.support.expect")
local pp = require("parprim")

describe("sorting more than 2^31 elements #device", function()
  local N = 2 ^ 31 + 5
  local a

  before_each(function()
    a = device.full(N, 7, "uint8")
    a[3], a[N - 1], a[N] = 200, 255, 1
  end)

  after_each(function()
    a:free()
  end)

  it("sorts them in place", function()
    pp.sort(a, { out = a })
    expect.array("uint8", { 1, 7 }, a:slice(1, 2))
    expect.array("uint8", { 7, 7, 200, 255 }, a:slice(-4))
  end)

  it("sorts them in short segments", function()
    local offsets = pp.range(0, N + 63, "int64", { step = 64, device = a.device })
    offsets[#offsets] = N
    pp.sort(a, { offsets = offsets, out = a })
    offsets:free()
    expect.array("uint8", { 7, 200, 7 }, a:slice(63, 65))
    expect.array("uint8", { 7, 1, 7, 7, 7, 255 }, a:slice(-6))
  end)

  it("finds the best of them, at positions beyond 2^31", function()
    local values, positions = pp.topk(a, 3)
    expect.array("uint8", { 255, 200, 7 }, values)
    expect.array("int64", { N - 1, 3, 1 }, positions)
  end)

  it("counts them", function()
    local values, counts = pp.unique(a)
    expect.array("uint8", { 1, 7, 200, 255 }, values)
    expect.array("int64", { 1, N - 3, 1, 1 }, counts)
  end)
end)
