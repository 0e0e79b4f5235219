local inputs = require("spec.catalogue.inputs")

local data, digits = inputs.data, inputs.digits

-- A tile of 256 items, or of 24 threads with three items each.
local tiles = { shape = inputs.one_of(256, 24), items = inputs.one_of(inputs.NIL, 3) }

-- stylua: ignore
return {
  { "block.offset(a, distance, {items, out, shape})",
    { data, inputs.one_of(5, -5), tiles },
    { digits, 2, { shape = { 2, 3 }, items = 2 } } },
  { "block.rotate(a, distance, {items, out, shape})",
    { data, 5, tiles, representative = true },
    { inputs.wide, 17 },
    { inputs.array(digits), 17000, in_place = true } },
  { "block.up(a, {items, observer, out, shape})", results = 2,
    { data, tiles },
    { digits, { shape = 8, observer = 1 } } },
  { "block.down(a, {items, observer, out, shape})", results = 2,
    { data, tiles },
    { inputs.array(digits), { shape = 8 }, in_place = true } },
}
