-- Means, variances and quantiles: of a whole array, and of its rows.
local data = require("bench.harness.data")
local pp = require("parprim")
local python = require("bench.harness.python")

local DTYPES, WIDTHS = { "int32", "float32", "float64" }, { false, 10, 100, 2e4 }

-- Besides np.median and np.quantile, which are slow, a user can build on the vectorised
-- np.partition and np.sort. Every length here is even.
local SETUP = "rows = a.reshape(-1, %d); n = rows.shape[1]; half = n // 2; t = tensors(); "
  .. "middle = lambda p: (p[:, :half].max(1).astype(float) + p[:, half]) / 2; "
  .. "between = lambda s, at: s[:, int(at)] * np.float64(1 - at %% 1) "
  .. "+ s[:, int(np.ceil(at))] * np.float64(at %% 1); "
  .. "read = lambda s, qs: tuple(between(s, q * (n - 1)) for q in qs); "
  .. "percentiles = np.arange(101) / 100"

local function quantiles(q)
  return function(a, options)
    return pp.quantile(a, q, options)
  end
end

-- Peers that add up in float32 are raced too, although they are far less exact.
local CASES = {
  {
    name = "`mean`",
    goal = 0.9,
    ours = pp.mean,
    ways = { "rows.mean(1)", "np.einsum('ij->i', rows, dtype=float) / n" },
    float_way = "torch.mean(t.rows, 1)",
  },
  {
    name = "`variance`",
    goal = 2,
    is_headline = true,
    ours = pp.variance,
    ways = { "rows.var(1)" },
    float_way = "torch.var(t.rows, 1, correction=0)",
  },
  {
    name = "`quantile`, the median",
    goal = 2,
    is_headline = true,
    ours = quantiles(0.5),
    ways = {
      "np.median(rows, 1)",
      "middle(np.partition(rows, half))",
      "read(np.sort(rows), [0.5])",
    },
  },
  {
    name = "`quantile`, p50 and p99",
    goal = 0.9,
    ours = quantiles({ 0.5, 0.99 }),
    ways = { "tuple(np.quantile(rows, [0.5, 0.99], 1))", "read(np.sort(rows), [0.5, 0.99])" },
  },
  {
    name = "`quantile`, 101 percentiles",
    goal = 0.9,
    widths = { false },
    ours = quantiles((pp.range(0, 100) / 100):totable()),
    ways = { "tuple(np.quantile(rows, percentiles, 1))", "read(np.sort(rows), percentiles)" },
  },
}

local function first_elements(...)
  local results = { ... }
  for at, result in ipairs(results) do
    results[at] = result[1]
  end
  return unpack(results)
end

local function prepare(case, dtype, width, n)
  local a, options = data.random(n, dtype, 0, 1e9), { width = width or nil }
  local sides = { {} }
  sides[1].run = function()
    return case.ours(a, options)
  end
  local ways = { unpack(case.ways) }
  ways[#ways + 1] = dtype ~= "int32" and case.float_way or nil
  python.define({ a = a })
  for nth, way in ipairs(ways) do
    local peer = python.peer(python.name_of(way), SETUP:format(width or n), way)
    peer.expected = not width
        and peer.run
        and function()
          return first_elements(peer.run())
        end
      or nil
    sides[nth + 1] = peer
  end
  return unpack(sides)
end

local rows = {}
for _, case in ipairs(CASES) do
  for _, width in ipairs(case.widths or WIDTHS) do
    for _, dtype in ipairs(DTYPES) do
      local name = case.name .. ", " .. dtype .. (width and ", rows of " .. width or "")
      rows[#rows + 1] = {
        name = name,
        goal = case.goal,
        tolerance = dtype == "float32" and 1e-4 or 1e-9,
        makes_garbage = width ~= false,
        headline = case.is_headline and not width and dtype == "float64" and name or nil,
        prepare = function(n)
          return prepare(case, dtype, width, n)
        end,
      }
    end
  end
end

return rows
