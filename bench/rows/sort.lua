-- Sorting, and what is built on it.
local data = require("bench.harness.data")
local ffi = require("ffi")
local new_table = require("table.new")
local peers = require("bench.harness.native").peers
local pp = require("parprim")
local report = require("bench.harness.report")
local threads = require("bench.harness.threads")
local work = require("bench.harness.work")

local function highway(symbol, name)
  return { name or "Highway's vqsort", symbol .. "_%s", highway = true }
end

local function ours(name)
  return function(x, options)
    return pp[name](x.a, options)
  end
end

local STD_SORT = { "`std::sort`", "std_sort_%s" }
local VQARGSORT = highway("vqargsort", "vqsort of keys with positions")
local PACKED, POSITIONS =
  "packed_argsort(rows, positions)", "positions = np.arange(a.size).reshape(rows.shape)"

---@param by_numpy string its fastest way to a stable order in this dtype
local function argsort(dtype, by_numpy)
  return {
    name = "`argsort`",
    dtypes = { dtype },
    headline = "float32",
    charted = true,
    options = { base = 0 },
    ours = ours("argsort"),
    setup = POSITIONS,
    whole = { VQARGSORT, by_numpy },
    segments = dtype ~= "float32" and { VQARGSORT, by_numpy } or nil,
  }
end

local function topk(k, kind, ways)
  return {
    name = "`topk`, " .. k,
    dtypes = { "int32", "float32", "float64" },
    headline = "float32",
    charted = true,
    -- No two are equal, as peers break ties in other ways.
    inputs = function(n, dtype)
      return { a = pp.argsort(data.random(n, "int32")):astype(dtype), parameter = k }
    end,
    options = { base = 0 },
    ours = function(x, options)
      local values, positions = pp.topk(x.a, k, options)
      return values, positions
    end,
    [kind] = {
      { "a C++ heap", "heap_topk_%s" },
      ("topk_by_partition(rows, %d, starts)"):format(k),
      ("torch_topk(t.rows, %d, t.starts)"):format(k),
      unpack(ways),
    },
  }
end

local rows = work.rows({
  {
    name = "`sort`",
    dtypes = { "uint32", "int32", "float32", "int64", "float64" },
    headline = "float32",
    charted = true,
    ours = ours("sort"),
    whole = { highway("vqsort"), "np.copyto(out, a), out.sort(), out", STD_SORT },
    segments = { highway("vqsort"), "np.copyto(out, a), out_rows.sort(), out", STD_SORT },
  },
  argsort("int32", PACKED),
  -- The inputs are not negative, so their bits are in the same order.
  argsort("float32", "packed_argsort(rows.view(np.int32), positions)"),
  argsort("float64", "tieless_argsort(rows, starts)"),
  topk(100, "whole", {}),
  topk(10, "segments", { highway("vqtopk"), "topk_by_sort(rows, 10, starts)" }),
})

for _, row in ipairs(rows) do
  row.goal = row.name:find("^`sort`, %w+$") and 1.1 or row.goal
end

local function add_threaded(name, keys, goal, make)
  local title = ("`%s`, %s"):format(name, keys)
  rows[#rows + 1] = {
    name = title .. ", 10^7 elements, on two threads",
    title = "On two threads",
    size = 1e7,
    goal = goal,
    threaded = true,
    prepare = function(n)
      local a = make(n)
      local options = { out = pp[name](a) }
      local function run()
        return pp[name](a, options)
      end
      return threads.two_against_one(run, run)
    end,
  }
end

for _, name in ipairs({ "sort", "argsort" }) do
  for dtype in ("float32 float64 int16"):gmatch("%w+") do
    add_threaded(name, dtype, dtype == "int16" and 1.4 or 1.7, function(n)
      return data.random(n, dtype)
    end)
  end
  add_threaded(name, "1,000 keys", 1.4, function(n)
    return data.whole(n, "int32", 1, 1000)
  end)
  add_threaded(name, "100 keys far apart", 1.4, function(n)
    return data.whole(n, "float64", 1, 100) * 1000003
  end)
end

local function sorted_copy(list, comparator)
  local copy = new_table(#list, 0)
  for at = 1, #list do
    copy[at] = list[at]
  end
  table.sort(copy, comparator)
  return copy
end

---Each call takes the next of many lists: a branch predictor would learn a single short one.
local function add_lists(name, size, item, sort, by_table_sort, by_loop)
  local function prepare(n)
    local numbers, lists = data.random(math.max(n, 1e5), "float64"), {}
    for at = 1, #numbers do
      local list = math.ceil(at / n)
      lists[list] = lists[list] or {}
      table.insert(lists[list], item(numbers[at], at))
    end
    local function in_turn(run)
      local calls = 0
      return function()
        calls = calls + 1
        return run(lists[calls % #lists + 1])
      end
    end
    local sides =
      { { run = in_turn(sort) }, { name = "`table.sort`", run = in_turn(by_table_sort) } }
    sides[3] = by_loop and { name = "a Lua loop", run = in_turn(by_loop) }
    return unpack(sides)
  end
  name = name:format(report.count(size))
  rows[#rows + 1] = {
    name = name,
    headline = size > 100 and name,
    is_new = true,
    makes_garbage = true,
    size = size,
    prepare = prepare,
  }
end

local function number(value)
  return value
end

---The id is at [1], where the check of agreement looks.
local function record(score, id)
  return { id, score = score }
end

local function lower_score(a, b)
  return a.score < b.score
end

add_lists("`sort`, a list of %s numbers", 1e5, number, function(list)
  return pp.sort(list)
end, sorted_copy)

for _, size in ipairs({ 1e4, 100 }) do
  add_lists("`sort_by` a numeric field, %s records", size, record, function(list)
    return pp.sort_by(list, "score")
  end, function(list)
    return sorted_copy(list, lower_score)
  end)
end

---Keeps the best so far in order, so that most records only fail one comparison.
local function lowest_scores(list)
  local best = {}
  for _, item in ipairs(list) do
    local at = math.min(#best + 1, 100)
    if not best[at] or item.score < best[at].score then
      while at > 1 and item.score < best[at - 1].score do
        best[at] = best[at - 1]
        at = at - 1
      end
      best[at] = item
    end
  end
  return best
end

add_lists("`topk_by` a numeric field, 100 of %s records", 1e4, record, function(list)
  return pp.topk_by(list, 100, "score", { smallest = true })
end, function(list)
  return { unpack(sorted_copy(list, lower_score), 1, 100) }
end, lowest_scores)

ffi.cdef("void stable_order(const void *keys, int64_t n, bool descending, void *order);")

local K = 100

-- Keys in the orders that trouble quicksorts and top-k filters, against random keys.
local PATTERNS = {
  {
    "sorted",
    function(at)
      return at
    end,
  },
  {
    "reversed",
    function(at, n)
      return n - at
    end,
  },
  {
    "sawtooth",
    function(at)
      return at % 1000
    end,
  },
  {
    "organ-pipe",
    function(at, n)
      return math.min(at, n - at)
    end,
  },
  {
    "few-distinct",
    function(_, _, pick)
      return pick
    end,
  },
}

local function patterned(key_at, n, dtype)
  local keys = data.picks(n, 16)
  for at = 1, n do
    keys[at] = key_at(at, n, keys[at])
  end
  return pp.array(keys, dtype)
end

local function expected(name, a)
  local keys, order, values = a:astype("float64"), pp.zeros(#a, "int64"), {}
  peers.stable_order(keys:pointer(), #keys, name == "topk", order:pointer())
  for at = 1, name == "topk" and K or #keys do
    values[at] = keys[order[at]]
  end
  if name == "topk" then
    return values, order:slice(1, K)
  end
  return name == "sort" and values or order
end

local function call(name, a)
  local options = {}
  local function run()
    if name == "topk" then
      return pp.topk(a, K, options)
    end
    return pp[name](a, options)
  end
  options.out = run()
  return run
end

local function against_random(name, a)
  local random = { name = "ours, on random keys", run = call(name, data.random(#a, a.dtype)) }
  function random.expected()
    return expected(name, a)
  end
  return { run = call(name, a) }, random
end

local CALLS = {
  { "sort", "uint32" },
  { "sort", "float32" },
  { "sort", "float64" },
  { "argsort", "float32" },
  { "argsort", "float64" },
  { "topk", "float32" },
}

for _, case in ipairs(CALLS) do
  local name, dtype = unpack(case)
  for _, pattern in ipairs(PATTERNS) do
    rows[#rows + 1] = {
      name = ("`%s`, %s, %s"):format(name, dtype, pattern[1]),
      title = "Patterns of keys",
      prepare = function(n)
        return against_random(name, patterned(pattern[2], n, dtype))
      end,
    }
  end
end

-- Keys whose top bits tie in short runs. All are exact in a double, as the expected order needs.
local CLUSTERS = {
  { "user * 2^40 + item", "(x % 8000) * (1 << 40) + y % 100000" },
  {
    "clusters of 10 far apart",
    "(x % (n // 10 + 1) * 2654435761 % (1 << 32)) * (1 << 21) + y % 1000",
  },
  { "one outlier", "x == lowest and 1 << 53 or y % (n * 256)" },
}

for _, name in ipairs({ "sort", "argsort" }) do
  for _, pattern in ipairs(CLUSTERS) do
    rows[#rows + 1] = {
      name = ("`%s`, int64, %s"):format(name, pattern[1]),
      title = "Patterns of keys",
      limit = 3,
      prepare = function(n)
        local x, y = data.random(n, "int64", 0, 2 ^ 40), data.whole(n, "int64", 0, 2 ^ 40)
        local a = pp.eval(pattern[2], { x = x, y = y, n = n, lowest = x:min() })
        return against_random(name, a)
      end,
    }
  end
end
return rows
