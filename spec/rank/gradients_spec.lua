local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local model = require("spec.rank.model")
local pp = require("parprim")
local prng = require("spec.support.prng")
local rankings = require("spec.rank.inputs")
local refusal = require("spec.support.refusal")

local OBJECTIVES = { "ndcg", "pairwise", "map" }

local gradients = rankings.on_device("gradients")

local function check(scores, labels, options, dtype)
  local expected = { model.gradients(scores, labels, options) }
  scores, labels = device.array(scores, dtype), device.array(labels, dtype)
  local function call()
    return gradients(scores, labels, options)
  end
  for at, result in ipairs({ rankings.everywhere("gradients", call) }) do
    assert.same({ "float32", device.full_name }, { result.dtype, result.device })
    rankings.near(expected[at], result, 2e-6, at == 1 and "gradients" or "hessians")
  end
end

local function are_zeros(n, ...)
  for _, result in ipairs({ ... }) do
    expect.bytes("float32", ("\0"):rep(4 * n), result)
  end
end

describe("pp.rank.gradients #device", function()
  -- Around a vector, the default height, and the two sides of a tile.
  local offsets = rankings.offsets({ 0, 1, 2, 3, 4, 5, 0, 32, 33, 34, 129, 130, 256, 261, 7, 0 })
  local n = offsets[#offsets]
  local VARIANTS = {
    { name = "by default", step = 1, options = {} },
    { name = "for all pairs", step = 1, options = { k = 1e9, normalize_scores = false } },
    { name = "for k = 1", step = 0.375, options = { k = 1, normalize = false } },
    { name = "with weights", step = 2.5, options = { k = 129, gain = "linear" }, weighted = true },
  }

  for _, objective in ipairs(OBJECTIVES) do
    for seed, variant in ipairs(VARIANTS) do
      it(("matches the model of %s %s"):format(objective, variant.name), function()
        local random = prng.new(seed)
        local options = list.merge(variant.options, { objective = objective, offsets = offsets })
        options.group_weights = variant.weighted and random:ints(#offsets - 1, 0, 5) or nil
        local scores = rankings.steps(random, n, -300, 300, 1 / 64)
        check(scores, rankings.steps(random, n, 0, 4, variant.step), options, "float32")
      end)
    end

    it("of " .. objective .. " are zeros where a group has no usable pair or no weight", function()
      local options = { objective = objective, offsets = { 0, 1, 3, 3, 5 } }
      are_zeros(5, gradients({ 1, 2, 3, 4, 5 }, { 1, 2, 2, 0, 0 }, options))
      are_zeros(2, gradients({ 1, 2 }, { 1, 0 }, { objective = objective, group_weights = { 0 } }))
      are_zeros(0, gradients({}, {}, { objective = objective, offsets = { 0 } }))
    end)

    it("of " .. objective .. " take equal scores, and scores far apart", function()
      check({ 3, 3, 3 }, { 0, 2, 1 }, { objective = objective })
      for _, far in ipairs({ 30, 99, 101, 1000, 1e308 }) do
        local scores, labels = { far, -far, 0, 1, -far }, { 0, 2, 1, 0, 0 }
        check(scores, labels, { objective = objective })
        check(scores, labels, { objective = objective, normalize_scores = false })
      end
    end)
  end

  it("match the model on one long group among short ones", function()
    local random, options = prng.new(5), { offsets = { 0, 3, 2300, 2310 }, k = 70 }
    check(rankings.steps(random, 2310, -999, 999, 0.01), random:ints(2310, 0, 4), options)
  end)

  it("take scores and labels of any dtype", function()
    for _, dtype in ipairs(dtypes.all) do
      if dtype ~= "bool" then
        check({ 3, 1, 4, 1, 5 }, { 2, 0, 1, 3, 0 }, {}, dtype)
      end
    end
  end)

  it("take any label where there is no gain", function()
    check({ 1, 2, 3, 4 }, { -1, 100, math.huge, math.huge }, { objective = "pairwise" })
    check({ 1, 2, 3, 4 }, { -1, 100, 0.5, 0 }, { objective = "map" })
  end)

  it("do not change with the unit of linear gains or of weights", function()
    local scores, options = { 1, 2, 3 }, { gain = "linear", group_weights = { 1e308 } }
    local expected = model.gradients(scores, { 3, 2, 3 }, { gain = "linear" })
    for _, unit in ipairs({ 0.5e308, 2 ^ -1070 }) do
      rankings.near(expected, gradients(scores, { 3 * unit, 2 * unit, 3 * unit }, options), 1e-6)
    end
  end)

  it("keep their hessians where every pair is in order by a wide gap", function()
    -- As S nears 0, log2(1 + S) / S nears 1 / ln 2, and p (1 - p) is held at 1e-16.
    local options = { objective = "pairwise", normalize_scores = false }
    local hessian = 2e-16 / math.log(2)
    for _, gap in ipairs({ 37, 50, 1000 }) do
      local _, hessians = gradients({ gap, 0 }, { 1, 0 }, options)
      rankings.near({ hessian, hessian }, hessians, 1e-6, "a gap of " .. gap)
    end
    local pull = math.exp(-50) / math.log(2)
    rankings.near({ -pull, pull }, gradients({ 50, 0 }, { 1, 0 }, options), 1e-6)
  end)

  it("give lists for lists", function()
    local plain = { objective = "pairwise", normalize = false }
    assert.same({ { -0.5, 0.5 }, { 0.5, 0.5 } }, { pp.rank.gradients({ 0, 0 }, { 1, 0 }, plain) })
  end)

  it("refuse a wrong call, and leave out as it was", function()
    local refuses, two = refusal.of("rank.gradients"), device.array({ 1, 0 }, "float32")
    local into = { out = device.full(2, 7, "float32") }
    refuses({ "scores[2]", "-inf", "finite" }, { 0, -math.huge }, two, into)
    refuses({ "labels[1]", "-1", "negative" }, two, { -1, 1 }, into)
    refuses({ "overlap", "scores" }, two, { 1, 0 }, { out = two })
    refuses({ "objective", "pairwise" }, two, two, { objective = "rank:ndcg" })
    refuses("normalize_scores", two, two, { normalize_scores = 0 })
  end)
end)

describe("pp.rank.gradients on threads", function()
  it("give the same bits for one huge group among small ones", function()
    local n = 20000
    local scores, grades =
      pp.random(n, { seed = 1 }), pp.random(n, "int8", { seed = 2, min = 0, max = 4 })
    for _, objective in ipairs(OBJECTIVES) do
      local among = rankings.everywhere(objective, function()
        return pp.rank.gradients(
          scores,
          grades,
          { objective = objective, offsets = { 0, 9, n - 5, n } }
        )
      end)
      local alone =
        pp.rank.gradients(scores:slice(10, -6), grades:slice(10, -6), { objective = objective })
      assert.is_true(alone:tobytes() == among:slice(10, -6):tobytes())
    end
  end)

  it("start every thread for one group that has few rows and many pairs", function()
    local code = [[
      local pp = require("parprim")
      pp.threading.set_max_threads(4)
      local options = { k = 3000, offsets = { 0, 2, 2998, 3000 } }
      pp.rank.gradients(pp.random(3000), pp.random(3000), options)
      io.write(require("parprim.core").worker_count())
    ]]
    assert.equal("3", expect.script(code))
  end)
end)
