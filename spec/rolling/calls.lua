local inputs = require("spec.catalogue.inputs")
local pp = require("parprim")

local op = inputs.operator("sum mean variance min max")

--- Each window reaches back half way to the start.
local function firsts(n)
  return pp.eval("(i + 1) // 2", nil, { length = n })
end

-- stylua: ignore
return {
  { "rolling(a, w, op, {across, base, center, ddof, dtype, offsets, out, skip_nan, width})",
    rounds = true,
    { inputs.data, 60, op, representative = true },
    { inputs.any(inputs.floats), 9000, op,
      { offsets = inputs.offsets, center = true, skip_nan = true } },
    { inputs.rows(inputs.floats, 4), 11, "variance", { width = 4, across = true, ddof = 1 } },
    { inputs.any(inputs.doubles), firsts, "mean" },
    { inputs.lazy("x > 4", inputs.digits), 3, "sum", { dtype = "uint8" } } },
}
