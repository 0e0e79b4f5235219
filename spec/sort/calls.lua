local inputs = require("spec.catalogue.inputs")
local list = require("spec.support.list")
local runtime = require("spec.support.runtime")

local any, data, digits, floats = inputs.any, inputs.data, inputs.digits, inputs.floats
local offsets, wide, words = inputs.offsets, inputs.wide, inputs.words

local ages = any(digits)
local boxed = runtime.has_int64 and { { runtime.int64("9007199254740993"), 1, 2 }, small = true }

--- Few enough bits to be sorted by counting, when there are many.
local halves = inputs.map(inputs.random("float16"), function(a)
  a:slice(1, 9):fill(-1 / math.huge)
  return a
end)

local function records(n, setting)
  local age = ages(n, setting)
  return list.map(words(n), function(word, i)
    return { name = word, age = age[i] }
  end)
end

local by_age = inputs.constant(function(record)
  return type(record) == "table" and record.age or 0
end)

-- stylua: ignore
return {
  { "sort(a, {descending, offsets, out, width})",
    { data, representative = true },
    { any(inputs.random("int16", -9, 9999)), { descending = true, offsets = offsets } },
    { wide, { descending = true } },
    { inputs.doubles, in_place = true },
    { halves, stretch = 3, serial = true },
    { words, slow = true },
    { words, in_place = true, small = true },
    boxed or nil },
  { "argsort(a, {base, descending, offsets, out, width})", positions = true, distinct = true,
    { data, representative = true },
    { any(floats), { descending = true } },
    { any(inputs.doubles), { offsets = offsets } },
    { wide }, -- in several rounds
    { digits }, -- by counting
    { inputs.few_apart }, -- by hashing
    { { digits, any(wide) }, { descending = { true, false } }, distinct = false },
    { words, small = true } },
  { "topk(a, k, {base, offsets, out, smallest, width})", results = 2,
    { data, 100, distinct = true },
    { floats, 35, distinct = true },
    { any(wide), 5, { smallest = true, offsets = offsets } },
    { words, 3, small = true } },
  { "sort_by(list, key, {descending, out})", results = 0, small = true, dtypes = { "float64" },
    { records, { "age", "name" } },
    { records, "age", in_place = true },
    { records, { "name", by_age }, { descending = { true, false } } } },
  { "topk_by(list, k, key, {smallest})", small = true, dtypes = { "float64" },
    { records, 30, "age" },
    { records, 3, by_age },
    { records, 3, { "age", "name", by_age } } },
}
