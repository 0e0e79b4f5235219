local dtypes = require("spec.support.dtypes")
local inputs = require("spec.catalogue.inputs")

local any, array, positions = inputs.any, inputs.array, inputs.positions
local digits, floats = inputs.digits, inputs.floats

local combined = { op = inputs.one_of("sum", "min", "max") }

-- stylua: ignore
return {
  { "scatter(target, positions, values, {base, op, skip_none})", changes = true,
    { array(inputs.data), positions("int64"), inputs.element(inputs.other_data) },
    { array(any(inputs.doubles)), positions("int32"), any(digits) },
    { array(digits), digits, digits, { op = "sum" }, small = true },
    { array(any(floats)), positions("int64"), any(floats), combined, dtypes = dtypes.numbers } },
}
