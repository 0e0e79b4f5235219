local dtypes = require("spec.support.dtypes")
local inputs = require("spec.catalogue.inputs")

local data, digits, other_data = inputs.data, inputs.digits, inputs.other_data

local own_digits = inputs.array(digits)
local arithmetic = inputs.one_of("+", "-", "*", "/", "min", "max")
local logic = inputs.operator("< <= > >= == ~= and or xor")

-- stylua: ignore
return {
  { "transform(a, op, b, {out})",
    { data, arithmetic, other_data, dtypes = dtypes.numbers, representative = true },
    { data, arithmetic, inputs.element(other_data), dtypes = dtypes.numbers, small = true },
    { data, logic, other_data },
    { data, logic, inputs.element(other_data), small = true },
    { digits, "<", 2.5 },
    { inputs.array(inputs.sized(digits, 4)), "<", { 1.5, 2, 3, 4 }, small = true },
    { own_digits, "+", digits, in_place = true } },
  { "diff(a, {out})", dtypes = dtypes.numbers, { data } },
  { "where(mask, a, b, {out})",
    { inputs.mask, data, other_data },
    { inputs.mask, inputs.floats, 0 } },

  { "array.__add(a, b)", small = true, { own_digits, digits } },
  { "array.__sub(a, b)", small = true, { 1, own_digits } },
  { "array.__mul(a, b)", small = true, { own_digits, 2 } },
  { "array.__div(a, b)", { own_digits, 2 } },
  { "array.__unm(array)", small = true, { digits } },
}
