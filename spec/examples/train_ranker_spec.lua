local prng = require("spec.support.prng")
local process = require("spec.support.process")
local scratch = require("spec.support.scratch")

local function run(...)
  return process.run_lua({ "examples/train_ranker.lua", ... })
end

local function train_on(text)
  return run(scratch.file_of(text))
end

--- Labels follow two features of unlike sizes, or their opposite in every fifth query.
local function queries(mislead)
  local random, lines = prng.new(1), {}
  for query = 1, 40 do
    for _ = 1, 12 do
      local good, bad = random:int(0, 2), random:int(0, 2)
      local label = mislead and query % 5 == 0 and bad - good + 2 or good - bad + 2
      local line = "%d qid:%d 0:%de-3 7:%d 8:1 4000000000:%d000\n"
      lines[#lines + 1] = line:format(label, query, good, random:int(0, 9), bad)
    end
  end
  return table.concat(lines)
end

local function held_out(output, status)
  assert.equal(0, status, output)
  assert.matches("480 rows, 4 features, 32 queries to train on and 8 held out", output)
  assert.matches("round 100: training NDCG@10 1.0000", output)
  local before, after = output:match("held%-out NDCG@10: (%S+) before, (%S+) after")
  return tonumber(before), tonumber(after)
end

describe("the example train_ranker", function()
  after_each(scratch.remove_all)

  it("learns a linear order", function()
    local before, after = held_out(train_on(queries(false)))
    assert.is_true(before < 0.8)
    assert.equal(1, after)
  end)

  it("does not learn from the queries that it holds out", function()
    local before, after = held_out(train_on(queries(true)))
    assert.is_true(after < before)
  end)

  it("gives no credit for the file's order, or for a query with nothing relevant", function()
    local lines = {}
    for query = 1, 10 do
      local label = query == 10 and 0 or 1
      lines[query] = ("%d qid:%d 1:1\n0 qid:%d 1:1\n"):format(label, query, query)
    end
    local chance = (1 + math.log(2) / math.log(3)) / 2
    local report = ("%.4f before, %.4f after"):format(chance, chance)
    assert.matches(report, (train_on(table.concat(lines))), 1, true)
  end)

  it("names what is wrong with its input", function()
    local function refused(pattern, output, status)
      assert.matches(pattern, output)
      assert.not_matches("traceback", output)
      assert.not_equal(0, status)
    end
    refused("^usage: train_ranker%.lua", run())
    refused("No such file", run("no-such.svm"))
    refused("qid", train_on("1 1:1\n0 1:2\n"))
    refused("0 to 31", train_on(queries(false) .. "-1 qid:99 1:1\n"))
    refused("weights", train_on(queries(false) .. "1:0.5 qid:99 1:1\n"))
    refused("a label above 0", train_on((queries(false):gsub("%d( qid:%d*[05] )", "0%1"))))
    refused("finite", train_on(queries(false) .. "1 qid:99 1:nan\n"))
  end)
end)
