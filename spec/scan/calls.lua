local inputs = require("spec.catalogue.inputs")

local op = inputs.operator("sum product min max and or xor")
local segmented = { op = op, offsets = inputs.offsets, exclusive = true }

-- stylua: ignore
return {
  { "scan(a, {across, decay, dtype, exclusive, init, offsets, op, out, reverse, width})",
    rounds = true,
    { inputs.data, { op = op }, representative = true },
    { inputs.floats },
    { inputs.lazy("x * x", inputs.digits) },
    { inputs.any(inputs.digits), segmented },
    { inputs.array(inputs.doubles), { init = 1 }, in_place = true },
    { inputs.floats, { decay = 0.99, reverse = true } },
    { inputs.doubles, { decay = inputs.floats, offsets = inputs.offsets } },
    { inputs.rows(inputs.data, 4), { op = op, width = 4, across = true, reverse = true } },
    { inputs.rows(inputs.grades, 4), { width = 4, across = true, dtype = "int32" } },
    { inputs.rows(inputs.floats, 4),
      { width = 4, across = true, decay = inputs.rows(inputs.grades, 4) }, serial = true } },
  { "offsets(lengths, {out})", { inputs.random("int32", 0, 1000) } },
}
