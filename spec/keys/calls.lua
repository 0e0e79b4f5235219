local inputs = require("spec.catalogue.inputs")

local any, data, digits, few_apart = inputs.any, inputs.data, inputs.digits, inputs.few_apart
local doubles, wide, words = inputs.doubles, inputs.wide, inputs.words

local values = any(doubles)

-- stylua: ignore
return {
  { "unique(a, {out})", results = 2, longer = true,
    { data },
    { digits }, -- in a table
    { few_apart }, -- by hashing
    { words, small = true } },
  { "factorize(keys, {base, out})", results = 2,
    { data },
    { digits },
    { few_apart, representative = true },
    { { digits, any(few_apart) } },
    { { words, inputs.mask }, small = true } },
  { "group(keys, {base, bins, out})", results = 3,
    { data },
    { few_apart },
    { digits, { bins = 9 }, results = 2 },
    { { digits, wide, any(doubles) } },
    { words, small = true } },
  { "aggregate(keys, wanted, {base, bins})", rounds = true,
    { digits, { n = "count", sum = { "sum", values } } },
    { digits,
      { low = { "min", values, empty = inputs.element(values) }, mean = { "mean", values } },
      { bins = 12 } },
    { { few_apart, inputs.mask },
      { spread = { "variance", values, ddof = 1 }, p90 = { "quantile", values, q = 0.9 } } },
    { data, { bits = { "xor", digits }, high = { "max", values } } },
    { digits, { mean = { "mean", inputs.gappy, skip_nan = true },
      last = { "last", inputs.gappy, skip_nan = true, empty = inputs.element(values) } } },
    { digits, { first = { "first", words } }, small = true },
    { words, { n = "count", sum = { "sum", digits } }, small = true } },
}
