local inputs = require("spec.catalogue.inputs")

local data, grades, mask, words = inputs.data, inputs.grades, inputs.mask, inputs.words

local percents = inputs.random("uint8", 0, 99)
local real_grades = inputs.map(grades, function(a)
  return a:astype("float64")
end)

local function any_mask(n, setting)
  return percents(n):transform("<", setting:choose({ 50, 10, 70 }))
end

-- stylua: ignore
return {
  { "select(a, mask, {out})", longer = true,
    { data, any_mask, representative = true },
    { words, mask, small = true } },
  { "nonzero(a, {base, out})", positions = true, longer = true,
    { data },
    { inputs.any(grades), { out = inputs.array(inputs.digits) }, small = true },
    { grades } },
  { "run_lengths(a, {out})", results = 2, longer = true,
    { data },
    { real_grades },
    { words, small = true } },
}
