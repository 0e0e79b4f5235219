-- Positions and lengths that a 32-bit integer cannot hold.
local device = require("spec.support.device")
local expect = require("spec.support.expect")
local pp = require("parprim")

local N = 2 ^ 31 + 6

describe("more than 2^31 elements #device", function()
  local a

  setup(function()
    a = device.zeros(N, "uint8"):scatter({ N - 1, N }, { 7, 9 })
  end)

  teardown(function()
    a:free()
  end)

  it("are selected", function()
    local mask = pp.wrap(a:pointer(), N, "bool", device.options({ owner = a }))
    expect.array("uint8", { 7, 9 }, a:select(mask))
    expect.array("int64", { N - 1, N }, a:nonzero())
    expect.array("uint32", { N - 1, N }, a:nonzero({ out = device.zeros(2, "uint32") }))
    local fits, message = pcall(a.nonzero, a, { out = device.zeros(2, "int32") })
    assert.is_false(fits)
    expect.mentions({ "out", "int32" }, message)
  end)

  it("form runs", function()
    local values, lengths = a:run_lengths()
    expect.array("uint8", { 0, 7, 9 }, values)
    expect.array("int64", { N - 2, 1, 1 }, lengths)
  end)

  it("are gathered and searched", function()
    expect.array("uint8", { 9, 0, 7 }, a:gather({ N, 1, N - 1 }))
    expect.array("uint8", { 0, 9 }, a:column(N / 2, N / 2))
    expect.array("int64", { N - 1, N + 1 }, a:searchsorted({ 1, 10 }))
  end)

  it("are counted", function()
    expect.array("int64", { N - 2, 2 }, (a:histogram(2)))
  end)

  it("are expanded into", function()
    pp.expand({ 0, 7, 9 }, { 0, N - 2, N - 1, N }, { out = a:fill(1) })
    expect.array("int64", { N - 1, N }, a:nonzero())
  end)
end)
