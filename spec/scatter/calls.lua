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
    { array(inputs.sized(digits, 9)), digits, digits, { op = inputs.one_of("sum", "max") } },
    { array(digits), digits, digits, { op = "sum" }, small = true },
    { array(any(floats)), positions("int64"), any(floats), combined, dtypes = dtypes.numbers,
      may_refuse = true },
    { array(floats), inputs.sized(positions("int32"), 3), 0.1, { op = "sum" }, small = true },
    { array(inputs.random("float16", -1, 1)), { 1 }, 0.1, { op = "sum" }, small = true },
    { array(inputs.map(digits, function(a) return a:astype("int8"):fill(100) end)), { 1, 1 },
      { 100, -100 }, { op = "sum" }, small = true } },
}
