local inputs = require("spec.catalogue.inputs")
local runtime = require("spec.support.runtime")

local data, floats, offsets = inputs.data, inputs.floats, inputs.offsets

local any_floats, any_digits = inputs.any(floats), inputs.any(inputs.digits)
local or_empty = { offsets = offsets, empty = inputs.element(any_digits) }
local squares = inputs.lazy("x * x", floats)
local boxed = runtime.has_int64 and { { runtime.int64("9007199254740993"), 1, 2 }, small = true }

-- stylua: ignore
return {
  { "reduce(a, op, {ddof, empty, offsets, out, width})", results = 0, rounds = true,
    { any_digits, inputs.operator("xor and or product") },
    { any_digits, inputs.operator("product xor and or"), { offsets = offsets } } },
  { "sum(a, {empty, offsets, out, width})", results = 0, rounds = true,
    { data, representative = true },
    { floats },
    { any_floats, { offsets = offsets } },
    { squares },
    { squares, { offsets = offsets } } },
  { "min(a, {empty, offsets, out, width})", results = 0, { data }, { any_digits, or_empty } },
  { "max(a, {empty, offsets, out, width})", results = 0,
    { inputs.any(inputs.doubles) },
    { any_digits, or_empty },
    boxed or nil },
  { "mean(a, {offsets, out, width})", results = 0, rounds = true,
    { data },
    { any_floats, { offsets = offsets } },
    { squares, { offsets = offsets } } },
  { "variance(a, {ddof, offsets, out, width})", results = 0, rounds = true,
    { any_floats },
    { data, { offsets = offsets, ddof = 1 } },
    { squares } },
  { "argmin(a, {base, offsets, out, width})", results = 0,
    { data },
    { any_floats, { offsets = offsets } } },
  { "argmax(a, {base, offsets, out, width})", results = 0,
    { any_floats },
    { inputs.any(inputs.wide), { offsets = offsets } },
    { squares, { offsets = offsets } } },
}
