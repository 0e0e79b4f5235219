local inputs = require("spec.catalogue.inputs")
local pp = require("parprim")

local ids, digits, words = inputs.any(inputs.wide), inputs.digits, inputs.words

local function first(generate, count)
  return inputs.map(generate, function(a)
    return a:slice(1, math.min(count, #a))
  end)
end

--- Each of half of the left's ids once, so that no dtype makes more pairs than rows.
local function distinct_ids(n, setting)
  return (pp.unique(ids(n, setting):slice(1, math.floor(n / 2))))
end

local ascending = inputs.ascending
local how, rows = inputs.one_of("inner", "left"), inputs.positions("int32")

-- stylua: ignore
return {
  { "join(left, right, {base, how, out})", results = 2, positions = true, longer = true,
    { ids, distinct_ids, { how = how } },
    { digits, first(digits, 12), { how = "left" } },
    { first(inputs.few_apart, 40), inputs.few_apart },
    { { rows, inputs.floats, inputs.mask }, { rows, inputs.floats, inputs.mask } },
    { ids, ids, { how = "asof" } },
    { { digits, ascending }, { digits, ascending }, { how = "asof" } },
    { { inputs.few_apart, inputs.floats }, { inputs.few_apart, inputs.doubles }, { how = "asof" } },
    { { words, words }, { words, words }, { how = "asof" }, small = true },
    { { words, digits }, { words, digits }, small = true } },
}
