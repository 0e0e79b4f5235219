local dtypes = require("spec.support.dtypes")
local inputs = require("spec.catalogue.inputs")
local list = require("spec.support.list")
local pp = require("parprim")

local any, digits, words = inputs.any, inputs.digits, inputs.words

local ids = any(inputs.wide)

local function first_half(generate)
  return inputs.map(generate, function(a)
    return a:slice(1, math.floor(#a / 2))
  end)
end

local function set_of(generate)
  return function(_, setting)
    return setting:keep(pp.set(setting:make(generate, true)))
  end
end

local set, word_set = set_of(first_half(ids)), set_of(words)
local nine_keys = inputs.sized(any(inputs.doubles), 9)
local small_set = set_of(inputs.sized(inputs.ascending, 5))

--- In a dtype of their own, whatever that of the values.
local function float_keys()
  return pp.array({ dtypes.NAN, list.unpack(dtypes.samples("float64")) }, "float64")
end

-- stylua: ignore
return {
  { "set(keys)", dtypes = dtypes.numbers,
    { ids },
    { inputs.few_apart },
    { words, small = true } },
  { "set.contains(self, x, {out})", dtypes = dtypes.numbers,
    { set, ids, representative = true },
    { set_of(float_keys), any(inputs.random("int16", -9, 999)) },
    { small_set, 4, small = true } },
  { "set.find(self, x, {base, out})", dtypes = dtypes.numbers, positions = true,
    { set, ids },
    { small_set, inputs.floats },
    { word_set, words, small = true },
    { word_set, "word 3", small = true } },
  { "set.__len(self)", small = true, { small_set } },
  { "set.__tostring(self)", small = true, { small_set } },
  { "set.__gc(self)", small = true, changes = true, { small_set } },
  { "isin(values, keys, {method, out, stats})", dtypes = dtypes.numbers,
    { inputs.data, first_half(inputs.data), representative = true },
    { inputs.random("uint8"), inputs.sized(inputs.random("uint8"), 20) },
    { digits, inputs.ascending, { method = "hash" } },
    { any(digits), nine_keys, { method = "linear", stats = true }, cpu_only = true },
    { digits, digits, { method = "hash", stats = true }, cpu_only = true, machine = true,
      small = true },
    { words, words, small = true } },
}
