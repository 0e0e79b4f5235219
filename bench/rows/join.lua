-- Joins of 64-bit ids against pandas, patterns of keys against random ones, and as-of joins against
-- plain LuaJIT.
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

local SYMBOLS = 100

---`order` is "time", "key" or "none". Gives the columns, and the same for the peer.
local function trades(n, seed, has_keys, order)
  local times = data.times(n, seed)
  local keys = pp.random(#times, "int32", { seed = seed + 2, min = 0, max = SYMBOLS - 1 })
  if order ~= "time" then
    local moved = order == "key" and keys:argsort() or pp.permutation(#times, { seed = seed })
    times, keys = times:gather(moved), keys:gather(moved)
  end
  local raw = { owners = { times, keys }, n = #times, times = data.pointer(times, "double") }
  raw.keys = has_keys and data.pointer(keys, "int32_t") or nil
  return has_keys and { keys, times } or times, raw
end

-- stylua: ignore
for _, kind in ipairs({
  { "two series", false, "time", "asof", headline = true },
  { "by 100 keys", true, "time", "asof_by_time", headline = true },
  { "by 100 keys, sorted by key", true, "key", "asof_by_key" },
  { "two series in no order", false, "none", "asof_unsorted" },
  { "by 100 keys, in no order", true, "none", "asof_unsorted" },
}) do
  local name, has_keys, order, loop = unpack(kind)
  for nth, shares in ipairs({ { 1, 1 }, { 0.1, 1 }, order ~= "none" and { 1, 0.1 } or nil }) do
    local full_name = ("an as-of `join`, %s, %s rows to %s"):format(name,
      report.count(1e6 * shares[1]), report.count(1e6 * shares[2]))
    rows[#rows + 1] = {
      name = full_name,
      goal = order ~= "none" and 1.5 or nil,
      headline = kind.headline and nth == 1 and full_name,
      makes_garbage = order == "none",
      prepare = function(n)
        local left, raw_left = trades(n * shares[1], 1, has_keys, order)
        local right, raw_right = trades(n * shares[2], 2, has_keys, order)
        local i, j, out = pp.zeros(raw_left.n, "int64"), pp.zeros(raw_left.n, "int64"),
          pp.zeros(raw_left.n, "int64")
        local options = { how = "asof", base = 0, out = { i, j } }
        local function ours()
          return (select(2, pp.join(left, right, options)))
        end
        local peer = dofile("bench/peers/series.lua")[loop]
        local function theirs()
          peer(raw_left, raw_right, data.pointer(out, "int64_t"), SYMBOLS)
          return out
        end
        return { run = ours }, { name = "plain LuaJIT", run = theirs }
      end,
    }
  end
end

return rows
