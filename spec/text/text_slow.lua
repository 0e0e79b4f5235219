-- Texts whose positions a 32-bit integer cannot hold.
local expect = require("spec.support.expect")
local pp = require("parprim")

local N, GIB = 2 ^ 32 + 16, 2 ^ 30

describe("a text of more than 4 GiB", function()
  it("is split, unless a piece is too long for it", function()
    local text = pp.zeros(N, "uint8")
    pp.wrap(" 12 7 12"):copy({ out = text:slice(-8) })
    local is_split, message = pcall(pp.split, text, " ")
    assert.is_false(is_split)
    expect.mentions({ "piece 1", "too long", "1073741823" }, message)

    text:scatter({ GIB, 2 * GIB, 3 * GIB, 4 * GIB }, (" "):byte())
    local last = pp.split(text, " "):slice(-3)
    expect.array("int64", { N - 6, N - 3, N - 1 }, (last:positions()))
    expect.array("int32", { 12, 7, 12 }, last:astype("int32"))
    assert.same({ "12", "7" }, (last:unique()))
    text:free()
  end)
end)
