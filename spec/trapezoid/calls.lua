local inputs = require("spec.catalogue.inputs")
local pp = require("parprim")

local random = inputs.random

--- Groups of 100 with about `n` pairs in all.
local function groups(n)
  return n < 4950 and pp.array({ 0, math.ceil(math.sqrt(2 * n)) }, "int64")
    or inputs.every(100)(100 * math.floor(n / 4950))
end

local function n_groups(n)
  return inputs.every(100)(100 * n)
end

-- stylua: ignore
return {
  { "trapezoid.area(n, h)", small = true, { 8, 2 } },
  { "trapezoid.segmented_threads(offsets, h, {out})", serial = true,
    { n_groups, 100 },
    { inputs.offsets, 9, small = true } },
  { "trapezoid.unravel(k, n, {base, out})", results = 2, positions = true,
    { random("int64", 1, pp.trapezoid.area(1e6)), 1e6 },
    { random("int64", 1, 2 ^ 53), 2 ^ 32 },
    { inputs.digits, 8, small = true },
    { 7, 8, small = true } },
  { "trapezoid.ravel(i, j, n, {base, out})", positions = true,
    { random("int64", 1, 1e3), random("int64", 1e3 + 1, 1e6), 1e6 },
    { random("int32", 1, 2 ^ 21), 2 ^ 32, 2 ^ 32 },
    { 1, 2, 8, small = true } },
  { "trapezoid.pairs(offsets, h, {base, count, first, out})", results = 2, positions = true,
    { groups, 100, representative = true },
    { inputs.offsets, 2 } },
}
