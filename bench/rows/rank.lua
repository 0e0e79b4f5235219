-- Learning to rank, against XGBoost and scikit-learn.
local data = require("bench.harness.data")
local native = require("bench.harness.native")
local pp = require("parprim")
local python = require("bench.harness.python")
local timing = require("bench.harness.timing")

local GROUP, HEIGHT, COMPARED_GROUPS = 100, 32, 3
local IMPORT = "import sys; sys.path += ['bench/peers/installed', 'spec/rank']; "
  .. "import ranking; "

local rows = {}

local function add(row)
  rows[#rows + 1] = row
end

---@return bench.Peer
local function peer(name, arrays, setup, way)
  python.define(arrays)
  return python.peer(name, IMPORT .. setup, way)
end

local function inputs(n, top_label)
  return {
    scores = data.random(n, "float32", -3, 3),
    labels = data.whole(n, "float32", 0, top_label),
    offsets = data.offsets(n, GROUP),
  }
end

-- No two scores are equal, as XGBoost has another rule for ties. Ours is the default, and is timed
-- as it looks for them.
add({
  name = "`rank.ndcg`, k = 10, groups of 100",
  tolerance = 1e-12,
  prepare = function(n)
    local x = inputs(n, 4)
    x.scores = pp.argsort(x.scores):astype("float32")
    local function ours()
      return (pp.rank.ndcg(x.scores, x.labels, { offsets = x.offsets, k = 10, empty = "one" }))
    end
    local setup = "judge = ranking.metric('ndcg@10', scores, labels, offsets)"
    return { run = ours }, peer("XGBoost: `eval`", x, setup, "judge()")
  end,
})

add({
  name = "`rank.auc`",
  tolerance = 1e-12,
  prepare = function(n)
    local x = inputs(n, 1)
    local function ours()
      return (pp.rank.auc(x.scores, x.labels))
    end
    local setup = "judge = ranking.metric('auc', scores, labels)"
    return { run = ours }, peer("XGBoost: `eval`", x, setup, "judge()")
  end,
})

-- XGBoost gives up its gradients only through a tree with a leaf a row, so the first groups stand
-- for all in the comparison. It sums in float32, and the tolerance is for each value on its own.
add({
  name = "`rank.gradients`, k = 32, groups of 100",
  headline = "`rank.gradients`, k = 32, groups of 100",
  tolerance = 1e-3,
  prepare = function(n)
    local x, compared = inputs(n, 4), COMPARED_GROUPS * GROUP
    local out = { pp.zeros(n, "float32"), pp.zeros(n, "float32") }
    local function ours()
      pp.rank.gradients(x.scores, x.labels, { offsets = x.offsets, k = HEIGHT, out = out })
      return out[1]:slice(1, compared), out[2]:slice(1, compared)
    end
    local arguments = "scores, labels, offsets, " .. HEIGHT
    local setup = ("rounds = ranking.Rounds(%s)"):format(arguments)
    local way = ("ranking.first_gradients(%s, %d)"):format(arguments, COMPARED_GROUPS)
    local xgboost = peer("XGBoost: a round, less one under squared error", x, setup, way)
    xgboost.timer = xgboost.run
      and function(calls)
        return python.evaluate(("rounds.gradient_seconds(%d)"):format(calls))
      end
    return { run = ours }, xgboost
  end,
})

local function in_groups(name, x, length)
  local options = { offsets = data.offsets(#x.scores, length) }
  if name == "topk" then
    return function()
      return pp.topk(x.scores, 10, options)
    end
  end
  options.k = name ~= "auc" and 10 or nil
  return function()
    return pp.rank[name](x.scores, x.labels, options)
  end
end

for _, name in ipairs({ "topk", "ndcg", "average_precision", "precision", "auc" }) do
  for _, length in ipairs({ 2, 16 }) do
    add({
      name = ("`%s%s`, groups of %d"):format(name == "topk" and "" or "rank.", name, length),
      title = "Short groups",
      headline = length == 2
        and (name == "topk" or name == "ndcg")
        and ("`%s`, groups of 2"):format(name == "topk" and name or "rank." .. name),
      is_new = true,
      goal = 0.33,
      makes_garbage = true,
      prepare = function(n)
        local x = inputs(n, name == "ndcg" and 4 or 1)
        return { run = in_groups(name, x, length) }, {
          name = "ours, in groups of 100",
          timer = timing.timer(in_groups(name, x, GROUP)),
        }
      end,
    })
  end
end

-- As in the MSLR and LETOR sets: 136 features a row, a mix of counts and fractions.
local function write_queries(path, bytes)
  local FEATURES, DISTINCT_ROWS = 136, 997
  local numbers, bodies = data.random(FEATURES * DISTINCT_ROWS, "float64", 0, 40), {}
  for row = 1, DISTINCT_ROWS do
    local pairs_of_row = {}
    for feature = 1, FEATURES do
      local format = feature % 2 == 0 and "%d:%.6f" or "%d:%.0f"
      pairs_of_row[feature] = format:format(feature, numbers[(row - 1) * FEATURES + feature])
    end
    bodies[row] = table.concat(pairs_of_row, " ")
  end
  local file, row = assert(io.open(path, "wb")), 0
  while bytes > 0 do
    local line = ("%d qid:%d %s\n"):format(row % 5, row / GROUP, bodies[row % DISTINCT_ROWS + 1])
    assert(file:write(line))
    bytes, row = bytes - #line, row + 1
  end
  assert(file:close())
end

add({
  name = "`rank.read`, 20 MB",
  size = 2e7,
  makes_garbage = true,
  prepare = function(bytes)
    local path = native.directory .. "/queries.svm"
    write_queries(path, bytes)
    local function ours()
      local read = assert(pp.rank.read(path))
      return read.labels, read.row_offsets, read.indices, read.values, read.qids
    end
    local arrays = { path = pp.frombytes(path, "uint8") }
    return { run = ours },
      peer("scikit-learn: `load_svmlight_file`", arrays, "", "ranking.read(bytes(path).decode())")
  end,
})

return rows
