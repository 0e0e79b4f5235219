-- Joins of 64-bit ids against pandas, and patterns of keys against random ones.
local data = require("bench.harness.data")
local pp = require("parprim")
local python = require("bench.harness.python")
local report = require("bench.harness.report")

local LEFT_ROWS, MANY_IDS = 2e6, 2e5

local function picked(ids, n, seed)
  return ids:gather(pp.random(n, "int64", { seed = seed, min = 1, max = #ids }))
end

local function joining(left, right, how)
  local options = { how = how, base = 0 }
  return function()
    return pp.join(left, right, options)
  end
end

local SETUP = "index = lambda keys: pd.Index(keys, copy=False); "
  .. "matched = lambda j: (np.arange(len(j)), j) if j.min() >= 0 "
  .. "else ((i := np.flatnonzero(j >= 0)), j.take(i))"

local BY_INDEX = "index(a).join(index(b), how='left', return_indexers=True)[1:]"
local BY_MERGE = "pd.core.reshape.merge.get_join_indexers([a], [b], how='left')"

-- `right` gives that side from the ids, all of which the left side has.
local KINDS = {
  {
    name = "each id once on the right",
    right = function(ids)
      return ids
    end,
    ways = { "matched(index(b).get_indexer(a))" },
  },
  {
    name = "half of the ids on the right",
    right = function(ids)
      return ids:slice(1, #ids / 2)
    end,
    ways = { "matched(index(b).get_indexer(a))" },
  },
  {
    name = "left, each id about 3 times on the right",
    how = "left",
    right = function(ids)
      return picked(ids, 3 * #ids, 3)
    end,
    ways = { BY_INDEX, BY_MERGE },
  },
}

local rows = {}

for _, kind in ipairs(KINDS) do
  for _, id_count in ipairs({ 100, MANY_IDS }) do
    rows[#rows + 1] = {
      name = ("`join`, 2 x 10^6 rows of %s ids, %s"):format(report.count(id_count), kind.name),
      size = LEFT_ROWS,
      goal = 2,
      headline = kind == KINDS[1] and "`join`, 2 x 10^6 rows to " .. report.count(id_count),
      is_new = true,
      makes_garbage = true,
      prepare = function(n)
        local ids = data.random(math.min(id_count, n / 10), "int64")
        local a, b = picked(ids, n, 2), kind.right(ids)
        python.define({ a = a, b = b })
        local sides = { { run = joining(a, b, kind.how) } }
        for _, way in ipairs(kind.ways) do
          sides[#sides + 1] = python.peer("pandas: `" .. way .. "`", SETUP, way)
        end
        return unpack(sides)
      end,
    }
  end
end

local PATTERNS = {
  { "consecutive ids", "i" },
  { "multiples of 2^32", "i << 32" },
  { "`user * 2^40 + item`", "(i // 500 << 40) + i % 500" },
}

for _, pattern in ipairs(PATTERNS) do
  rows[#rows + 1] = {
    name = "`join` on " .. pattern[1],
    title = "Patterns of keys",
    size = LEFT_ROWS,
    makes_garbage = true,
    prepare = function(n)
      local ids, random =
        pp.eval(pattern[2], nil, { length = n / 10 }), data.random(n / 10, "int64")
      return { run = joining(picked(ids, n, 2), ids) }, {
        name = "ours, on random keys",
        run = joining(picked(random, n, 2), random),
      }
    end,
  }
end

return rows
