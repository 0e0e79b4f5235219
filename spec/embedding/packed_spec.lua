-- Packed rows that are given with the wrong dim, format or layout, and odd ones that are right.
local device = require("spec.support.device")
local embeddings = require("spec.embedding.inputs")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local model = require("spec.embedding.model")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")

local KINDS = list.filter(embeddings.kinds, function(kind)
  return kind.layout
end)

local from_packed, refuses = pp.embedding.from_packed, refusal.of("embedding.from_packed")

local function pack(values, dim, kind)
  return device.frombytes(model.packed(model.new(values, dim, kind.format, kind.layout)), "uint8")
end

local function words(dim, kind)
  return ('of dim %d in %s with the layout "%s"'):format(dim, kind.format, kind.layout)
end

local function refuses_as(dim, kind, bytes, real_dim, real_kind)
  local facts = { words(dim, kind), "look like rows " .. words(real_dim, real_kind) }
  refuses(facts, bytes, dim, kind.format, { layout = kind.layout })
end

describe("pp.embedding.from_packed #device", function()
  -- Rows of dim 64 have 72, 68 or 36 bytes, and 34 of each are whole rows of the others.
  local ROWS = 34
  local values = embeddings.floats(prng.new(1), ROWS * 64)

  for _, real in ipairs(KINDS) do
    it(("names %s where it is given as another kind"):format(real.name), function()
      local bytes = pack(values, 64, real)
      for _, given in ipairs(KINDS) do
        if given ~= real then
          refuses_as(64, given, bytes, 64, real)
        end
      end
    end)

    it(("names the dim of %s, whether or not the length shows it"):format(real.name), function()
      local bytes = pack(values, 64, real)
      local half_a_row = ({ int8 = real.layout == "torch" and 28 or 30, int4 = 28 })[real.format]
      refuses_as(half_a_row, real, bytes, 64, real)
      refuses_as(72, real, bytes, 64, real)
    end)

    it(("opens %s whose scales are zero, tiny or slightly negative"):format(real.name), function()
      for _, row in ipairs({
        { 0, 0, 0, 0 },
        { 0.1, 0.1, 0.1, 0.1 },
        { 0, 2 ^ -149, 2 ^ -148, 0 },
        { 0, 1e-9, 3e-9, 2e-8 },
        { 1000.3, 1000.35, 1000.4, 1000.3 }, -- float16 rounds the minimum up, past the maximum
      }) do
        local among_others = list.merge(embeddings.floats(prng.new(2), 4 * 8), row)
        local bytes = pack(among_others, 4, real)
        assert.equal(8, from_packed(bytes, 4, real.format, { layout = real.layout }).rows)
      end
    end)
  end

  it("opens a slightly negative scale that e:packed has widened", function()
    local bytes = pack(values, 4, KINDS[3])
    -- In the first row: a scale of -2^-10, a bias of 1000.5 and four codes.
    bytes:slice(1, 8):fill(100)
    bytes[1], bytes[2], bytes[3], bytes[4] = 0x00, 0x94, 0xd1, 0x63
    local widened = from_packed(bytes, 4, "int8", { layout = "fbgemm" }):packed()
    assert.equal(1000.5 - 100 / 1024, from_packed(widened, 4, "int8"):gather({ 1 })[1])
  end)

  it("sees past rows of zeros, in a table that is longer than it reads", function()
    local long = pp.random(64 * 2000, "float32", { seed = 1, min = -1, max = 1 })
    long:slice(1, 3 * 64):fill(0)
    local bytes = pp.embedding.new(long, 64, { format = "int8" }):packed():to(device.name)
    refuses({ "scale", "bias", "look like rows " .. words(64, KINDS[1]) }, bytes, 64, "int4")
    -- Two rows of 64 are as long as one of 136.
    refuses("look like rows " .. words(64, KINDS[1]), bytes, 136, "int4")
  end)

  it("refuses bytes that give NaN in a shape that no other explains", function()
    local halves = pp.random(36 * 50, "float16", { seed = 1, min = -1, max = 1 })
    halves[17] = 0 / 0
    local bytes = device.frombytes(halves:tobytes(), "uint8")
    refuses({ "row 1", "check the dim, the format and the layout" }, bytes, 64, "int4")
  end)

  it("opens rows that were packed by hand with negative scales", function()
    local function last_row(row, rows)
      local bytes = device.frombytes(row:rep(rows), "uint8")
      return from_packed(bytes, 4, "int4", { layout = "fbgemm" }):gather({ rows })
    end
    -- A scale of -1, a bias of 8 or 32, and the codes 1, 2, 8 and 15.
    expect.array("float32", { 7, 6, 0, -7 }, last_row("\0\188\0\72\33\248", 40))
    expect.array("float32", { 31, 30, 24, 17 }, last_row("\0\188\0\80\33\248", 1))
  end)
end)
