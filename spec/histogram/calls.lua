local dtypes = require("spec.support.dtypes")
local inputs = require("spec.catalogue.inputs")

-- stylua: ignore
return {
  { "histogram(a, bins, {max, min, out})", results = 2, dtypes = dtypes.numbers,
    { inputs.random("int32"), 100 },
    { inputs.random("uint8"), 256, { min = 0, max = 256 } },
    { inputs.any(inputs.floats), 17, { min = -1.01, max = 99.3 } } },
}
