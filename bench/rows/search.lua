-- The nearest rows of a table. The peers multiply by the same values in float32, and their cosines
-- are products with rows and queries that were scaled beforehand.
local data = require("bench.harness.data")
local pp = require("parprim")
local python = require("bench.harness.python")
local threads = require("bench.harness.threads")

local ROWS, DIM, K = 2e4, 256, 10

local SETUP = "exec(open('bench/peers/installed/search.py').read()); "
  .. "search = %s(table, queries, %d, %d)"

local function unit_rows(values)
  local squares = pp.lazy("x * x", { x = values }):sum({ width = DIM })
  return pp.eval(
    "float32(x / sqrt(squares[row]))",
    { x = values, squares = squares },
    { width = DIM }
  )
end

---Our side, and the peers' variables.
local function ours(n, count, format, metric)
  local values = data.random((n + count) * DIM, "float32", -1, 1)
  local e = pp.embedding.new(values:slice(1, n * DIM), DIM, { format = format })
  local queries, options = values:slice(n * DIM + 1), { metric = metric, base = 0 }
  local x = { table = e:gather(pp.range(1, n)), queries = queries }
  if metric == "cosine" then
    x = { table = unit_rows(x.table), queries = unit_rows(queries) }
  end
  return function()
    return e:search(queries, K, options)
  end, x
end

local function name_of(count)
  return ("`search`, %d %s"):format(count, count == 1 and "query" or "queries")
end

local rows = {}

local function add(count, format, metric)
  local is_plain = format == "float32" and metric == "dot"
  rows[#rows + 1] = {
    name = ("%s, %s, %s"):format(name_of(count), format, metric),
    headline = is_plain and name_of(count) .. ", 2 x 10^4 rows of 256",
    size = ROWS,
    goal = is_plain and 0.8 or nil,
    tolerance = 1e-5,
    is_new = true,
    makes_garbage = true,
    prepare = function(n)
      local run, x = ours(n, count, format, metric)
      python.define(x)
      return { run = run },
        python.peer("PyTorch: `@`, `topk`", SETUP:format("torch_search", DIM, K), "search()"),
        python.peer("NumPy: `@`, `argpartition`", SETUP:format("numpy_search", DIM, K), "search()")
    end,
  }
end

for _, count in ipairs({ 1, 12, 200 }) do
  add(count, "float32", "dot")
end
add(1, "int8", "dot")
add(12, "float16", "cosine")

for _, count in ipairs({ 1, 200 }) do
  rows[#rows + 1] = {
    name = name_of(count) .. ", on two threads",
    title = "On two threads",
    threaded = true,
    size = count == 1 and 10 * ROWS or ROWS,
    makes_garbage = true,
    prepare = function(n)
      local run = ours(n, count, "float32", "dot")
      return threads.two_against_one(run, run)
    end,
  }
end

return rows
