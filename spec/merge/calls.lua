local inputs = require("spec.catalogue.inputs")
local pp = require("parprim")

local a, b = inputs.map(inputs.data, pp.sort), inputs.map(inputs.other_data, pp.sort)
local words = inputs.map(inputs.words, pp.sort)

-- stylua: ignore
return {
  { "merge(a, b, {base, out, positions})",
    { a, b },
    { a, b, { positions = true } },
    { words, words, { positions = true }, small = true } },
}
