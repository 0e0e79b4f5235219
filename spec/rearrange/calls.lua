local inputs = require("spec.catalogue.inputs")

local data, other_data, rows, words = inputs.data, inputs.other_data, inputs.rows, inputs.words

local few = inputs.sized(inputs.digits, 3)

-- stylua: ignore
return {
  { "concat(parts, {out})",
    { { data, other_data } },
    { { few, inputs.array(inputs.digits), { 1, 2 }, few, few, few } },
    { { inputs.lazy("x / 2", inputs.doubles), inputs.doubles } },
    { { words, words }, small = true } },
  { "reverse(a, {out})", { data }, { words, small = true } },
  { "transpose(a, width, {out})",
    { rows(data, 4), 4 },
    { rows(inputs.grades, 5), 5 },
    { rows(words, 2), 2, small = true } },
  { "permutation(n, {base, device, out, seed})", positions = true,
    { inputs.length, { seed = 7 } } },
}
