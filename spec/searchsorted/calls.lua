local inputs = require("spec.catalogue.inputs")
local pp = require("parprim")

local ascending, words = inputs.ascending, inputs.words

local function sorted(generate)
  return inputs.map(generate, pp.sort)
end

-- stylua: ignore
return {
  { "searchsorted(sorted, values, {base, out, side})", positions = true,
    { sorted(inputs.other_data), inputs.data, { side = inputs.one_of("left", "right") } },
    { ascending, inputs.doubles, { side = "right" } },
    { sorted(inputs.other_data), sorted(inputs.data) },
    { ascending, 3, small = true },
    { sorted(words), words, small = true } },
}
