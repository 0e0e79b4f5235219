local dtypes = require("spec.support.dtypes")
local inputs = require("spec.catalogue.inputs")
local list = require("spec.support.list")
local pp = require("parprim")
local runtime = require("spec.support.runtime")

local data, digits, doubles, n = inputs.data, inputs.digits, inputs.doubles, inputs.length
local mask, wide, dtype = inputs.mask, inputs.wide, inputs.dtype

local any_digits = inputs.any(digits)
local memory = pp.range(1, 4, "int32")
local buffer = runtime.has_ffi and require("ffi").new("int32_t[4]", 7)

local function values(length, setting)
  return any_digits(length, setting):totable()
end

local function own_device(_, setting)
  return setting.device or "cpu"
end

local function step(_, setting)
  return dtypes.is_float(setting.dtype or "float32") and 0.1 or 3
end

-- stylua: ignore
return {
  { "array(values, dtype, {device})",
    { digits, "int16" },
    { values, dtype("int32"), small = true } },
  { "zeros(n, dtype, {device})", { n, "int8" } },
  { "full(n, value, dtype, {device})", { n, 7, "float16" } },
  { "range(first, last, dtype, {device, out, step})", dtypes = dtypes.numbers,
    { 1, n, "int64" },
    { 1, 100, dtype("float32"), { step = step }, small = true } },
  { "random(n, dtype, {device, max, min, out, seed})", dtypes = dtypes.numbers,
    representative = true,
    { n, dtype("float32"), { seed = 1 } },
    { n, dtype("float32"), { seed = 2, min = 3, max = 117 }, small = true } },
  { "frombytes(bytes, dtype)", small = true, { "abcd", "int16" } },
  { "wrap(memory, n, dtype, {device, owner})", small = true, cpu_only = true,
    { memory:pointer(), 4, "int32", { owner = memory } },
    { "some text", 4, "uint8" },
    buffer and { buffer, 4, "int32" } or nil },
  { "isarray(x)", small = true, lenient = true, { digits } },
  { "info()", small = true, machine = true, {} },
  { "devices()", small = true, machine = true, {} },
  { "synchronize()", small = true, {} },

  { "array.slice(array, first, last)", small = true, { digits, 2, -2 } },
  { "array.copy(array, {out})", any_out_dtype = true, { digits },
    { inputs.lazy("x + 1", digits) } },
  { "array.astype(array, dtype, {out})", representative = true,
    { data, inputs.one_of("float32", list.unpack(dtypes.all)), may_refuse = true },
    { doubles, "uint8" } },
  { "array.to(array, device, {out})", small = true, { digits, own_device } },
  { "array.fill(array, value)", changes = true, { digits, 3 } },
  { "array.totable(array)", small = true, { data }, { doubles }, { mask } },
  { "array.tostrings(array)", small = true, { inputs.any(doubles) } },
  { "array.tobytes(array)", serial = true, { digits } },
  { "array.pointer(array)", small = true, { digits } },
  { "array.free(array)", small = true, lenient = true, changes = true, { digits } },

  { "array.__gc(array)", small = true, changes = true, { digits } },
  { "array.__index(array, key)", small = true, { digits, 5 }, { doubles, 5 }, { wide, 5 } },
  { "array.__newindex(array, write, value)", small = true, changes = true, { digits, 5, 7 } },
  { "array.__len(array)", small = true, { digits } },
  { "array.__tostring(array)", small = true, { digits } },
}
