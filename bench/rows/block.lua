-- Shuffles against memcpy. That moves nothing, so a plain loop says what ours must give.
local pp = require("parprim")
local work = require("bench.harness.work")

local SHUFFLES = {
  { name = "offset", distance = 5 },
  { name = "rotate", distance = 5, wraps = true },
  { name = "up", distance = -1, has_edges = true },
  { name = "down", distance = 1, has_edges = true },
}

local function model(a, tile, shuffle)
  local shuffled, edges = {}, {}
  for before = 0, #a - 1, tile do
    local length = math.min(tile, #a - before)
    for at = 0, length - 1 do
      local from = at + shuffle.distance
      if from < 0 or from >= length then
        from = shuffle.wraps and from % length or at
      end
      shuffled[before + at + 1] = a[before + from + 1]
    end
    edges[#edges + 1] = a[before + (shuffle.distance < 0 and length or 1)]
  end
  return shuffled, shuffle.has_edges and edges or nil
end

local cases = {}
for _, shuffle in ipairs(SHUFFLES) do
  for _, tile in ipairs({ { 256, 1 }, { 1024, 4 } }) do
    local threads, items = unpack(tile)
    local function expected(x)
      return model(x.a, threads * items, shuffle)
    end
    cases[#cases + 1] = {
      name = ("`block.%s`, %d x %d"):format(shuffle.name, threads, items),
      dtypes = { "int32" },
      headline = shuffle.wraps and items == 1 and "int32",
      options = { shape = threads, items = items },
      ours = function(x, options)
        if shuffle.has_edges then
          return pp.block[shuffle.name](x.a, options)
        end
        return pp.block[shuffle.name](x.a, shuffle.distance, options)
      end,
      whole = { { "`memcpy`", "copy_%s", expected = expected } },
    }
  end
end
return work.rows(cases)
