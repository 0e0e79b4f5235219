local inputs = require("spec.catalogue.inputs")

local data, positions, rows = inputs.data, inputs.positions, inputs.rows

-- stylua: ignore
return {
  { "gather(a, positions, {base, default, out, width})",
    { data, positions("int64") },
    { rows(inputs.random("int16"), 8), positions("int32", 8), { width = 8 } },
    { rows(inputs.doubles, 2), inputs.grades, { default = 0, width = 2 } },
    { inputs.sized(inputs.random("uint8"), 256), inputs.random("uint8"), { base = 0 } },
    { inputs.words, inputs.digits, small = true } },
  { "column(a, j, width, {base, out})", { rows(data, 3), 2, 3, stretch = 2 } },
  { "expand(values, offsets, {out})", { inputs.per_segment(data), inputs.offsets } },
}
