-- Work by key: bins against LuaJIT's loops, ids and columns against pandas, NumPy and PyTorch.
local data = require("bench.harness.data")
local ffi = require("ffi")
local peers = require("bench.harness.native").peers
local pp = require("parprim")
local python = require("bench.harness.python")
local report = require("bench.harness.report")
local work = require("bench.harness.work")

local ROWS, SUM_TOLERANCE = 2e6, 1e-9
local FROM_0 = { base = 0 }

---Each key comes ten times, on average.
local function repeated_keys(n, dtype)
  return { a = data.whole(n, dtype, 0, n / 10) }
end

local rows = work.rows({
  {
    name = "`unique`",
    inputs = repeated_keys,
    ours = function(x, options)
      return pp.unique(x.a, options)
    end,
    whole = {
      { "Highway's vqsort", "vqunique_%s", highway = true },
      "np.unique(a, return_counts=True)",
      "run_lengths(np.sort(a))",
    },
  },
  {
    name = "`group`",
    inputs = repeated_keys,
    options = FROM_0,
    ours = function(x, options)
      return pp.group(x.a, options)
    end,
    setup = "positions = np.arange(a.size)",
    -- The keys are whole numbers in either dtype, which the last way takes for granted.
    whole = {
      { "Highway's vqsort", "vqgroup_%s", highway = true },
      "group(a, a.argsort(stable=True))",
      "group(a, packed_argsort(a, positions))",
    },
  },
})

---@param row bench.Row
local function add(row)
  row.size, row.is_new = row.size or ROWS, row.is_new ~= false
  row.makes_garbage = row.is_new
  rows[#rows + 1] = row
end

-- Against LuaJIT. Its loops check nothing, count in 32 bits, and reuse all their memory.

local function pointer(ctype, array)
  return ffi.cast(ctype .. " *", array:pointer())
end

local function count_and_sum(bins, n)
  local keys, values = data.whole(n, "int32", 0, bins - 1), data.random(n, "float64")
  local counts, sums = pp.zeros(bins, "int32"), pp.zeros(bins)
  local wanted, options = { count = "count", sum = { "sum", values } }, { bins = bins, base = 0 }
  local function ours()
    local by = pp.aggregate(keys, wanted, options)
    return by.count, by.sum
  end
  local function theirs()
    local key, value = pointer("int32_t", keys), pointer("double", values)
    local count, sum = pointer("int32_t", counts), pointer("double", sums)
    ffi.fill(count, 4 * bins)
    ffi.fill(sum, 8 * bins)
    for at = 0, n - 1 do
      local bin = key[at]
      count[bin], sum[bin] = count[bin] + 1, sum[bin] + value[at]
    end
    return counts, sums
  end
  return { run = ours }, { name = "a LuaJIT FFI loop", run = theirs }
end

for _, bins in ipairs({ 100, 2e5 }) do
  add({
    name = ("`aggregate`, count and sum, %s bins"):format(report.count(bins)),
    headline = ("`aggregate`, count and sum in %s bins, 2 x 10^6 rows"):format(report.count(bins)),
    goal = 1,
    tolerance = SUM_TOLERANCE,
    prepare = function(n)
      return count_and_sum(bins, n)
    end,
  })
end

local SIDE = 256
local CELLS = SIDE * SIDE

local function bin_points(n)
  local xs, ys = pp.random(n, { seed = 1 }), pp.random(n, { seed = 2 })
  local cells, order = pp.zeros(n, "int32"), pp.zeros(n, "int32")
  local points, into_cells = { x = xs, y = ys, side = SIDE }, { out = cells }
  local options = { bins = CELLS, base = 0, out = { order, pp.zeros(CELLS + 1, "int64") } }
  local function ours()
    pp.eval("floor(y * side) * side + floor(x * side)", points, into_cells)
    return pp.group(cells, options)
  end
  -- A cell's count starts two places after it, so that filling the cells leaves their offsets.
  local starts = pp.zeros(CELLS + 2, "int32")
  local offsets = starts:slice(1, CELLS + 1)
  local function theirs()
    local x, y, cell_of = pointer("double", xs), pointer("double", ys), pointer("int32_t", cells)
    local start, place, floor = pointer("int32_t", starts), pointer("int32_t", order), math.floor
    ffi.fill(start, 4 * (CELLS + 2))
    for at = 0, n - 1 do
      local cell = floor(y[at] * SIDE) * SIDE + floor(x[at] * SIDE)
      cell_of[at] = cell
      cell = cell_of[at]
      start[cell + 2] = start[cell + 2] + 1
    end
    local total = 0
    for cell = 2, CELLS + 1 do
      total = total + start[cell]
      start[cell] = total
    end
    for at = 0, n - 1 do
      local cell = cell_of[at]
      local free = start[cell + 1]
      place[free], start[cell + 1] = at, free + 1
    end
    return order, offsets
  end
  return { run = ours }, { name = "a LuaJIT counting sort", run = theirs }
end

add({
  name = "`eval` and `group`, 1.5 x 10^5 points into a grid of 256 x 256",
  headline = "`eval` and `group`, 1.5 x 10^5 points into a grid",
  size = 1.5e5,
  goal = 1.3,
  is_new = false,
  prepare = bin_points,
})

-- Against Python's libraries. The frames are made off the clock.

local SETUP = "frame = pd.DataFrame({'a': a, 'b': b}); positions = np.arange(a.size); t = tensors()"

---@param case {name: string, inputs: function, ours: function, [integer]: string}|bench.Row
local function add_against_python(case)
  function case.prepare(n)
    local a, b = case.inputs(n)
    local sides = { {} }
    sides[1].run = function()
      return case.ours(a, b)
    end
    python.define({ a = a, b = b })
    for at, way in ipairs(case) do
      sides[at + 1] = python.peer(python.name_of(way), SETUP, way)
    end
    return unpack(sides)
  end
  case.goal = case.goal or 0.9
  add(case)
end

---Random 64-bit ids, and a measurement for each row.
local function ids(distinct)
  return function(n)
    local pool = data.random(distinct, "int64")
    return pool:gather(data.whole(n, "int64", 1, distinct)), data.random(n, "float64")
  end
end

local function add_factorize(name, inputs)
  add_against_python({
    name = "`factorize`, " .. name,
    inputs = inputs,
    ours = function(a)
      return pp.factorize(a, FROM_0)
    end,
    "pd.factorize(a, sort=True)",
    "np.unique(a, return_inverse=True)[::-1]",
    "torch.unique(t.a, return_inverse=True)[::-1]",
  })
end

for _, distinct in ipairs({ 100, 2e5 }) do
  local name, inputs = report.count(distinct) .. " distinct ids", ids(distinct)
  add_against_python({
    name = "`aggregate`, mean and max, " .. name,
    headline = "`aggregate`, mean and max by " .. name .. ", 2 x 10^6 rows",
    goal = 2,
    tolerance = SUM_TOLERANCE,
    inputs = inputs,
    ours = function(a, b)
      local by, keys = pp.aggregate(a, { mean = { "mean", b }, max = { "max", b } })
      return by.mean, by.max, keys
    end,
    "(by := frame.groupby('a').b).mean(), (top := by.max()), top.index",
  })
  add_against_python({
    name = "`aggregate`, p50 and p99, " .. name,
    headline = "`aggregate`, p50 and p99 by " .. name .. ", 2 x 10^6 rows",
    goal = 2,
    tolerance = SUM_TOLERANCE,
    inputs = inputs,
    ours = function(a, b)
      local by =
        pp.aggregate(a, { p50 = { "quantile", b, q = 0.5 }, p99 = { "quantile", b, q = 0.99 } })
      return by.p50, by.p99
    end,
    "(both := frame.groupby('a').b.quantile([0.5, 0.99]).array)[::2], both[1::2]",
  })
  add_against_python({
    name = "`unique`, " .. name,
    headline = "`unique`, " .. name .. ", 2 x 10^6 rows",
    goal = 1,
    inputs = inputs,
    ours = function(a)
      return (pp.unique(a)) -- the peer does not count them
    end,
    "np.sort(pd.unique(a))",
  })
  add_factorize(name, inputs)
end

add_factorize("ids that all differ", function(n)
  return data.random(n, "int64"), data.random(n, "float64")
end)

local function pages_and_hours(n)
  return data.whole(n, "int32", 0, 9999), data.random(n, "int32", 0, 23)
end

-- This takes the columns' ranges for granted.
local PACKED = "packed_argsort(a * 24 + b, positions)"

add_against_python({
  name = "`factorize`, two columns of small integers",
  inputs = pages_and_hours,
  ours = function(a, b)
    return (pp.factorize({ a, b }, FROM_0))
  end,
  "frame.groupby(['a', 'b']).ngroup()",
  "pd.factorize(a * 24 + b, sort=True)[0]",
  "torch.unique(t.a * 24 + t.b, return_inverse=True)[1]",
})

add_against_python({
  name = "`group`, two columns of small integers",
  inputs = pages_and_hours,
  ours = function(a, b)
    local order, offsets = pp.group({ a, b }, FROM_0)
    return order, offsets
  end,
  "group(a * 24 + b, " .. PACKED .. ")[:2]",
  "group(a * 24 + b, np.lexsort((b, a)))[:2]",
})

local function argsort(a, b)
  return pp.argsort({ a, b }, FROM_0)
end

local LEXSORT, SORT_VALUES = "np.lexsort((b, a))", "frame.sort_values(['a', 'b']).index"

add_against_python({
  name = "`argsort`, two columns of small integers",
  inputs = pages_and_hours,
  ours = argsort,
  PACKED,
  LEXSORT,
  SORT_VALUES,
})

add_against_python({
  name = "`argsort`, 2 x 10^5 distinct ids and then float64",
  inputs = ids(2e5),
  ours = argsort,
  LEXSORT,
  SORT_VALUES,
  "(order := torch.argsort(t.b, stable=True))[torch.argsort(t.a[order], stable=True)]",
  -- The first sort need not be stable, as no two measurements are equal.
  "(order := b.argsort())[packed_argsort(pd.factorize(a, sort=True)[0][order], positions)]",
})

-- Against ourselves on random keys. `r` and `s` are random, and below 2^53.

ffi.cdef("void stable_order(const void *keys, int64_t n, bool descending, void *order);")

local PATTERNS = {
  { "sorted", "i * 1000003" },
  { "one key", "7 + 0 * i" },
  { "multiples of 2^32", "r % n << 32" },
  { "user * 2^40 + item", "(r % 8000 << 40) + s % 100000" },
  { "a range of 4 times the length", "r % (4 * n)" },
  { "each key four times", "r % (n // 4) * 1000003" },
  { "half one key", "s % 2 == 0 and 7 or r" },
  { "few keys, and then no repeats", "i < n * 3 // 4 and r % 100 * 1000003 or r" },
}

---What each call's first result must be.
local function expected(name, keys)
  local order, codes, distinct, counts = pp.zeros(#keys, "int64"), {}, {}, {}
  local doubles = keys:astype("float64")
  peers.stable_order(doubles:pointer(), #keys, false, order:pointer())
  for place = 1, #order do
    local key = doubles[order[place]]
    local code = key == distinct[#distinct] and #distinct or #distinct + 1
    codes[order[place]], distinct[code], counts[code] = code, key, (counts[code] or 0) + 1
  end
  return ({ factorize = codes, group = order, unique = distinct, aggregate = counts })[name]
end

local function call(name, keys)
  local wanted = { count = "count", sum = { "sum", data.random(#keys, "float64") } }
  return function()
    return name == "aggregate" and pp.aggregate(keys, wanted).count or (pp[name](keys))
  end
end

for _, name in ipairs({ "factorize", "group", "unique", "aggregate" }) do
  for _, pattern in ipairs(PATTERNS) do
    add({
      name = ("`%s`, int64, %s"):format(name, pattern[1]),
      title = "Patterns of keys",
      size = 1e6,
      limit = 3,
      prepare = function(n)
        local r, s = data.random(n, "int64", 0, 2 ^ 53), data.whole(n, "int64", 0, 2 ^ 53)
        local keys = pp.eval(pattern[2], { r = r, s = s, n = n }, { length = n })
        local random = { name = "ours, on random keys", run = call(name, data.random(n, "int64")) }
        function random.expected()
          return expected(name, keys)
        end
        return { run = call(name, keys) }, random
      end,
    })
  end
end

return rows
