local inputs = require("spec.catalogue.inputs")
local pp = require("parprim")

local a, b = inputs.map(inputs.data, pp.sort), inputs.map(inputs.other_data, pp.sort)
local words = inputs.map(inputs.words, pp.sort)

local function half(n)
  return math.floor(n / 2)
end

local other_words = inputs.sized(words, half)

--- Half of it is also in `a`.
local function overlapping(n, setting)
  return a(n, setting):slice(1, half(n)):merge(b(n - half(n), setting))
end

local function set_operation(name)
  -- stylua: ignore
  return { name .. "(a, b, {out})", longer = true,
    { a, overlapping },
    { words, other_words, small = true } }
end

-- stylua: ignore
return {
  { "merge(a, b, {base, out, positions})",
    { a, b },
    { a, b, { positions = true } },
    { words, words, { positions = true }, small = true } },
  set_operation("union"),
  set_operation("intersection"),
  set_operation("difference"),
  set_operation("symmetric_difference"),
}
