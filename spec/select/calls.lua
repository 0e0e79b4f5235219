local inputs = require("spec.catalogue.inputs")

local data, grades, mask, words = inputs.data, inputs.grades, inputs.mask, inputs.words

local percents = inputs.random("uint8", 0, 99)
local real_grades = inputs.map(grades, function(a)
  return a:astype("float64")
end)

local function any_mask(n, setting)
  return percents(n):transform("<", setting:choose({ 50, 10, 70 }))
end

local triples = inputs.rows(data, 3)
local row_mask = inputs.sized(mask, function(n)
  return math.floor(n / 3)
end)

local zero_but_last = inputs.map(inputs.ascending, function(a)
  return a:transform("==", #a):astype("int32")
end)

-- stylua: ignore
return {
  { "select(a, mask, {out, width})", longer = true,
    { data, any_mask, representative = true },
    { triples, row_mask, { width = 3 } },
    { words, mask, small = true } },
  { "partition(a, mask, {out, width})",
    { data, any_mask },
    { triples, row_mask, { width = 3 } },
    { words, mask, small = true } },
  { "first_nonzero(a, {base})",
    { inputs.any(zero_but_last) },
    { inputs.lazy("10 // x > 20", inputs.digits) } },
  { "nonzero(a, {base, out})", positions = true, longer = true,
    { data },
    { inputs.any(grades), { out = inputs.array(inputs.digits) }, small = true },
    { grades } },
  { "run_lengths(a, {out})", results = 2, longer = true,
    { data },
    { real_grades },
    { words, small = true } },
}
