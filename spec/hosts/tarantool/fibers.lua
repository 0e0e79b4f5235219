-- Run by Tarantool: the primitives that go deepest, on the small stacks of several fibers at once.
local fiber = require("fiber")
local list = require("spec.support.list")
local models = {
  embedding = require("spec.embedding.model"),
  rank = require("spec.rank.model"),
  sort = require("spec.sort.model"),
}
local pp = require("parprim")
local prng = require("spec.support.prng")

local LENGTH = 70000 -- worth two threads to a sort
local OFFSETS = { 0, 3, 3, 40, 1000, LENGTH }

local function assert_near(what, expected, array, tolerance)
  local actual = array:totable()
  assert(#expected == #actual, what .. ": wrong length")
  for at, value in ipairs(expected) do
    local is_near = math.abs(value - actual[at]) <= (tolerance or 0)
    if not is_near then
      error(("%s: expected %s at %d, got %s"):format(what, value, at, actual[at]))
    end
  end
  fiber.yield()
end

local jobs = {}

function jobs.sort(random)
  local sawtooth = list.build(LENGTH, function(at)
    return at % 1024
  end)
  for _, values in ipairs({ random:ints(LENGTH, -30000, 30000), sawtooth }) do
    for _, options in ipairs({ {}, { offsets = OFFSETS } }) do
      local order = models.sort.order(values, false, options.offsets)
      local sorted = models.sort.take(values, order)
      for _, dtype in ipairs({ "int16", "float32", "int64", "float64" }) do
        local array = pp.array(values, dtype)
        assert_near("sort of " .. dtype, sorted, pp.sort(array, options))
        assert_near("argsort of " .. dtype, order, pp.argsort(array, options))
      end
    end
  end
end

function jobs.strings(random)
  local prefixes = list.map(random:ints(1500, 0, 1500), function(length)
    return ("a"):rep(length)
  end)
  local order = models.sort.order(list.map(prefixes, string.len))
  assert_near("argsort of strings", order, pp.array(pp.argsort(prefixes)))
end

function jobs.rank(random)
  local scores, labels = random:ints(2000, -8, 8), random:ints(2000, 0, 3)
  local score_array, options = pp.array(scores, "float32"), { offsets = { 0, 20, 300, 2000 } }
  for _, metric in ipairs({ "auc", "ndcg", "average_precision", "precision" }) do
    local _, expected = models.rank.measure(metric, scores, labels, options)
    assert_near(metric, expected, select(2, pp.rank[metric](score_array, labels, options)), 1e-9)
  end
  for _, objective in ipairs({ "ndcg", "pairwise", "map" }) do
    options.objective = objective
    local expected = models.rank.gradients(scores, labels, options)
    assert_near(objective, expected, (pp.rank.gradients(score_array, labels, options)), 1e-4)
  end
end

function jobs.embedding(random)
  local rows, dim, bags = 20, 2050, { 0, 0, 7, 40 }
  local values, indices = random:ints(rows * dim, -8, 7), random:ints(40, 1, rows)
  for _, format in ipairs({ "float32", "float16", "int8", "int4" }) do
    local model = models.embedding.new(values, dim, format)
    local table = pp.embedding.new(values, dim, { format = format })
    local expected = models.embedding.lookup({ model }, indices, bags, {})
    assert_near(format .. " look-up", expected, table:lookup(indices, bags))
    assert_near(format .. " batch", expected, pp.embedding.batch({ table }):lookup(indices, bags))
    local query = list.sub(values, 1, dim)
    local dots = list.build(rows, function(row)
      return (models.embedding.dot(model, row, query))
    end)
    assert_near(format .. " dot", dots, table:dot(query), 0.5)
  end
end

function jobs.errors()
  for _ = 1, 100 do
    local _, message = pcall(pp.gather, pp.range(1, 3), { 4 })
    assert(tostring(message):find("parprim.gather: positions[1]", 1, true), message)
    -- Another fiber calls parprim while this one is in the middle of a call.
    local sorted = pp.sort_by({ 2, 3, 1 }, function(item)
      fiber.yield()
      return -item
    end)
    assert(table.concat(sorted) == "321", "sort_by lost its place")
  end
end

local names, fibers = { "sort", "strings", "rank", "embedding", "errors" }, {}
for nth, name in ipairs(names) do
  fibers[nth] = fiber.new(jobs[name], prng.new(nth))
  fibers[nth]:set_joinable(true)
end
for _, each in ipairs(fibers) do
  assert(each:join())
end
print(table.concat(names, " ") .. " are right on " .. pp.info().isa)
