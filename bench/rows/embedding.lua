-- Pooled look-ups. Each call has other indices than the last, so a large table is not in the cache.
-- The peers cannot reuse a result, so all sides make a new one.
local data = require("bench.harness.data")
local pp = require("parprim")
local python = require("bench.harness.python")
local report = require("bench.harness.report")
local threads = require("bench.harness.threads")

local BAGS, BAG_LENGTH, TURNS = 4096, 40, 16
local CACHED_ROWS, UNCACHED_BYTES, DISTINCT_ROWS = 1e4, 128e6, 9973
local BATCH = { tables = 64, rows = 32000, dim = 64, bags = 256 }
local FBGEMM = { layout = "fbgemm" }

local SETUP = "exec(open('bench/peers/installed/embedding.py').read()); "
  .. "int32 = bag_turns(indices, offsets, torch.int32); "
  .. "int64 = bag_turns(indices, offsets, torch.int64); "

local function bags_for(rows, bags)
  local offsets = data.offsets(bags * BAG_LENGTH, BAG_LENGTH):astype("int32")
  local indices = data.whole(TURNS * bags * BAG_LENGTH, "int32", 0, rows - 1)
  return { indices = indices, offsets = offsets }
end

local function in_turns(embedding, x)
  local options, count = { base = 0 }, #x.indices / TURNS
  local turns, turn = {}, 0
  for at = 1, TURNS do
    turns[at] = x.indices:slice((at - 1) * count + 1, at * count)
  end
  return function()
    turn = turn % TURNS + 1
    return embedding:lookup(turns[turn], x.offsets, options)
  end
end

---The peer may take its indices in whichever dtype is faster for it.
local function python_peers(name, x, lookup)
  python.define(x)
  local setup = SETUP .. "lookup = " .. lookup
  return python.peer(name .. ": int32 indices", setup, "lookup(int32())"),
    python.peer(name .. ": int64 indices", setup, "lookup(int64())")
end

local function row_bytes(format, dim)
  return ({ float32 = 4 * dim, float16 = 2 * dim, int8 = dim + 8, int4 = dim / 2 + 4 })[format]
end

---A table and its array. Its rows repeat, as to quantise them all would outlast the race.
local function table_of(format, rows, dim)
  local values, is_float = data.random(DISTINCT_ROWS * dim, "float32", -1, 1), format:find("float")
  local distinct = is_float and values:astype(format)
    or pp.embedding.new(values, dim, { format = format }):packed()
  local length = #distinct / DISTINCT_ROWS * rows
  local stored = pp.zeros(length, distinct.dtype)
  for first = 1, length, #distinct do
    local count = math.min(#distinct, length - first + 1)
    distinct:slice(1, count):copy({ out = stored:slice(first, first + count - 1) })
  end
  local e = is_float and pp.embedding.new(stored, dim, { format = format })
    or pp.embedding.from_packed(stored, dim, format)
  return e, stored
end

local function one_table(format, rows, dim)
  local x, e, stored = bags_for(rows, BAGS), table_of(format, rows, dim)
  x.stored = stored
  local lookup = ("torch_lookup(stored, %d, '%s')"):format(rows, format)
  local peers = { python_peers("PyTorch", x, lookup) }
  -- PyTorch rounds its sums of these to float16. Those of the same values as float32 are ours.
  for _, peer in ipairs(format == "float16" and peers or {}) do
    function peer.expected()
      peer.run()
      return python.evaluate(("unrounded_first_bags(stored, %d, indices, offsets)"):format(rows))
    end
  end
  return { run = in_turns(e, x) }, unpack(peers)
end

---Also gives the tables' bytes, one after another.
local function batch_of(rows)
  local values = data.random(BATCH.tables * rows * BATCH.dim, "float32", -1, 1)
  local stored = pp.embedding.new(values, BATCH.dim, { format = "int8" }):packed(FBGEMM)
  values:free()
  local tables, bytes = {}, #stored / BATCH.tables
  for t = 1, BATCH.tables do
    local own = stored:slice((t - 1) * bytes + 1, t * bytes)
    tables[t] = pp.embedding.from_packed(own, BATCH.dim, "int8", FBGEMM)
  end
  local b, x = pp.embedding.batch(tables), bags_for(rows, BATCH.tables * BATCH.bags)
  x.stored = stored
  return function()
    return in_turns(b, x)
  end, x
end

local rows = {}

local function add(row)
  row.is_new, row.makes_garbage, rows[#rows + 1] = true, true, row
end

local HEADLINES = { float32 = 64, int8 = 64, int4 = 128 }

for _, format in ipairs({ "float32", "float16", "int8", "int4" }) do
  for _, is_cached in ipairs({ true, false }) do
    for _, dim in ipairs({ 32, 64, 128, 256 }) do
      local extent = is_cached and report.count(CACHED_ROWS) or UNCACHED_BYTES / 1e6 .. " MB in"
      local name = ("`lookup`, %s, %s rows of %d"):format(format, extent, dim)
      add({
        name = name,
        headline = not is_cached and dim == HEADLINES[format] and name,
        size = is_cached and CACHED_ROWS or math.floor(UNCACHED_BYTES / row_bytes(format, dim)),
        goal = format == "int4" and 1.3 or 1,
        prepare = function(n)
          return one_table(format, n, dim)
        end,
      })
    end
  end
end

-- The rows of all a batch's tables. FBGEMM starts each table on a multiple of 128 bytes.
local BATCH_SIZE = BATCH.tables * BATCH.rows

local function rows_per_table(n)
  return math.floor(n / BATCH.tables / 32) * 32
end

add({
  name = "a batch of 64 int8 tables",
  size = BATCH_SIZE,
  goal = 1,
  prepare = function(n)
    local side, x = batch_of(rows_per_table(n))
    local lookup = ("fbgemm_lookup(stored, %d, %d, %d)"):format(
      BATCH.tables,
      rows_per_table(n),
      BATCH.dim
    )
    return { run = side() }, python_peers("FBGEMM", x, lookup)
  end,
})

add({
  name = "a batch of 64 int8 tables, on two threads",
  title = "On two threads",
  threaded = true,
  size = BATCH_SIZE,
  prepare = function(n)
    local side = batch_of(rows_per_table(n))
    return threads.two_against_one(side(), side())
  end,
})

return rows
