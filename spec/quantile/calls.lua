local inputs = require("spec.catalogue.inputs")

local data, offsets = inputs.data, inputs.offsets
local any_floats = inputs.any(inputs.floats)
local deciles = { 0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1 }

-- stylua: ignore
return {
  { "quantile(a, q, {offsets, out, skip_nan, width})", results = 0,
    { data, 0.5 },
    { any_floats, { 0.99, 0.5 }, { offsets = offsets } },
    { any_floats, deciles },
    { inputs.gappy, 0.5, { offsets = offsets, skip_nan = true } },
    { data, { 0, 0.25, 0.5, 0.75, 1 }, { offsets = offsets } } },
}
