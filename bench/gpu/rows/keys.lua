-- Bins against CUB's sort of pairs, and other work by key beside parprim's own CPU code.
local cuda = require("bench.gpu.cuda")
local data = require("bench.gpu.data")
local host_data = require("bench.harness.data")
local pp = require("parprim")

local BIN_BITS = 16

local order_by_bits = cuda.peer(
  "order_by_bits",
  "void *keys, void *positions, int n, int bits, void *sorted, void *order"
)

local function prepare_bins(n)
  local keys, order = data.random(n, "uint32", 0, 2 ^ BIN_BITS - 1), data.zeros(n, "uint32")
  local positions, sorted = pp.range(0, n - 1, "uint32", { device = "cuda" }), keys:copy()
  local options = { bins = 2 ^ BIN_BITS, base = 0, out = order }
  local function ours()
    return (pp.group(keys, options)) -- the peer finds no offsets
  end
  local function theirs()
    order_by_bits(
      keys:pointer(),
      positions:pointer(),
      n,
      BIN_BITS,
      sorted:pointer(),
      order:pointer()
    )
    return order
  end
  return ours, { name = "`cub::DeviceRadixSort::SortPairs`", run = theirs }
end

---`call` gets 100 small keys, ids that come ten times, and values.
local function row(name, call)
  local function prepare(n)
    local rows = n / 16
    local small, values = host_data.random(rows, "int32", 1, 100), host_data.random(rows, "float64")
    local ids = host_data.whole(rows, "int64", 0, math.floor(rows / 10)) * 1000000007
    local function on(device)
      local inputs = { small:to(device), ids:to(device), values:to(device) }
      return function()
        return call(unpack(inputs))
      end
    end
    return on("cuda"), { name = "parprim on one CPU thread", run = on("cpu") }
  end
  return { name = name, title = "Keys, on 1/16 as many rows", tolerance = 1e-9, prepare = prepare }
end

return {
  { name = "`group`, 2^16 bins", prepare = prepare_bins },
  row("`factorize`, 100 small keys", function(small)
    return pp.factorize(small)
  end),
  row("`unique`, ids", function(_, ids)
    return pp.unique(ids)
  end),
  row("`argsort`, two columns", function(small, ids)
    return pp.argsort({ small, ids })
  end),
  row("`aggregate`, count and max, 100 bins", function(small, _, values)
    local by = pp.aggregate(small, { count = "count", max = { "max", values } }, { bins = 100 })
    return by.count, by.max
  end),
  row("`aggregate`, first and last, 100 bins", function(small, _, values)
    local wanted = { first = { "first", values, skip_nan = true }, last = { "last", values } }
    local by = pp.aggregate(small, wanted, { bins = 100 })
    return by.first, by.last
  end),
  row("`aggregate`, mean and median by id", function(_, ids, values)
    local by =
      pp.aggregate(ids, { mean = { "mean", values }, p50 = { "quantile", values, q = 0.5 } })
    return by.mean, by.p50
  end),
}
