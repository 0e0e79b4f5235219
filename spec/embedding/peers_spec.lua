-- What PyTorch and FBGEMM really gave, byte for byte.
local device = require("spec.support.device")
local expect = require("spec.support.expect")
local fixtures = require("spec.embedding.fixtures")
local list = require("spec.support.list")
local pp = require("parprim")
local sweep = require("spec.support.sweep")

local function unhex(text)
  return (text:gsub("..", function(pair)
    return string.char(tonumber(pair, 16))
  end))
end

local function floats(text)
  return device.frombytes(unhex(text), "float32")
end

local function check(context, expected, looker, indices, offsets, options)
  sweep.setups(context, function(setup)
    expect.bytes("float32", unhex(expected), looker:lookup(indices, offsets, options), setup)
  end)
end

describe("pp.embedding beside PyTorch #device", function()
  for _, format in ipairs({ "int8", "int4" }) do
    it("packs " .. format .. " alike", function()
      for _, case in ipairs(fixtures.packings) do
        sweep.setups("dim " .. case.dim, function(setup)
          local e = pp.embedding.new(floats(case.values), case.dim, { format = format })
          expect.bytes("uint8", unhex(case[format]), e:packed(), setup)
        end)
      end
    end)

    it("opens all that it packs as " .. format .. ", even rows that are not finite", function()
      for _, case in ipairs({ fixtures.unusual, list.unpack(fixtures.packings) }) do
        local bytes = unhex(case[format])
        local e = pp.embedding.from_packed(device.frombytes(bytes, "uint8"), case.dim, format)
        expect.bytes("uint8", bytes, e:packed())
      end
    end)
  end

  for _, case in ipairs(fixtures.lookups) do
    for format, results in pairs(case.results) do
      it(("pools %s rows of %d alike"):format(format, case.dim), function()
        local e = pp.embedding.new(floats(case.values), case.dim, { format = format })
        for way, expected in pairs(results) do
          local options = way == "weighted" and { weights = floats(case.weights) } or { mode = way }
          check(way, expected, e, case.indices, case.offsets, list.merge(options, { base = 0 }))
        end
      end)
    end

    it(("skips none in rows of %d as PyTorch skips padding"):format(case.dim), function()
      local e = pp.embedding.new(floats(case.values):slice(case.dim + 1), case.dim)
      for mode, expected in pairs(case.padded) do
        check(mode, expected, e, case.indices, case.offsets, { mode = mode, skip_none = true })
      end
    end)
  end
end)

describe("pp.embedding beside FBGEMM #device", function()
  local case, layout = fixtures.batch, { layout = "fbgemm" }

  local function table_of(stored)
    local bytes = unhex(stored.bytes)
    if stored.format:find("float") then
      return pp.embedding.new(device.frombytes(bytes, stored.format), stored.dim)
    end
    return pp.embedding.from_packed(
      device.frombytes(bytes, "uint8"),
      stored.dim,
      stored.format,
      layout
    )
  end

  it("writes the rows that FBGEMM keeps for int4", function()
    local stored = case.tables[3]
    local e = pp.embedding.new(floats(stored.values), stored.dim, { format = "int4" })
    expect.bytes("uint8", unhex(stored.bytes), e:packed(layout))
  end)

  it("reads its rows, and gives the results of its table-batched look-up", function()
    local b = pp.embedding.batch(list.map(case.tables, table_of), { tables_per_thread = 1 })
    check("sum", case.sum, b, case.indices, case.offsets, { base = 0 })
    local weighted = { base = 0, weights = floats(case.weights) }
    check("weighted", case.weighted, b, case.indices, case.offsets, weighted)
  end)

  it("counts pruned rows in a mean as it does, when asked to", function()
    local b = pp.embedding.batch(list.map(case.tables, table_of))
    local options = { base = 0, mode = "mean", skip_none = true, count_skipped = true }
    local ours, theirs = b:lookup(case.pruned, case.offsets, options), floats(case.pruned_mean)
    ours, theirs = ours:totable(), theirs:totable()
    assert.equal(#theirs, #ours)
    for i = 1, #theirs do -- it multiplies by the count's reciprocal, which may round differently
      assert.is_true(math.abs(ours[i] - theirs[i]) <= 2 ^ -22 * math.abs(theirs[i]), i)
    end
  end)
end)
