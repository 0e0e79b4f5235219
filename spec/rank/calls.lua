local inputs = require("spec.catalogue.inputs")

local floats, grades, mask, offsets = inputs.floats, inputs.grades, inputs.mask, inputs.offsets

local queries, twos = inputs.every(100), inputs.every(2)
local weighted = { offsets = offsets, group_weights = inputs.per_segment(inputs.doubles) }

local function signature(name, options)
  return ("rank.%s(scores, labels, {group_weights, offsets, %s})"):format(name, options)
end

-- stylua: ignore
return {
  { signature("auc", "weights"),
    { floats, mask },
    { floats, mask, { weights = inputs.doubles } },
    { floats, grades, weighted },
    { inputs.digits, grades, small = true } },
  { signature("ndcg", "empty, gain, k, ties"),
    { floats, grades, { offsets = queries, k = 10 } },
    { floats, grades, weighted },
    { inputs.digits, grades, { k = 3 } } },
  { signature("average_precision", "empty, k, ties"),
    { floats, mask, { offsets = twos } },
    { floats, grades, { offsets = offsets } } },
  { signature("precision", "k, ties"),
    { floats, grades, { offsets = queries } },
    { inputs.digits, mask, { k = 3 } } },
  { signature("gradients", "gain, k, normalize, normalize_scores, objective, out"), results = 2,
    { floats, grades, { offsets = queries } },
    { floats, grades, { offsets = offsets, k = 2 } },
    { floats, mask, { offsets = twos, objective = "map" } } },
}
