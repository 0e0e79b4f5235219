local inputs = require("spec.catalogue.inputs")

local any, data, floats = inputs.any, inputs.data, inputs.floats
local mask, n = inputs.mask, inputs.length

local whole = { size = inputs.one_of(32, 128), mask = inputs.one_of(0x0f0ff0f0, inputs.NIL) }
local ragged = { size = 7, local_size = 100, mask = { 0x6d, 1 }, active = mask }

local function vote(name)
  return "subgroup." .. name .. "(a, {active, local_size, mask, out, size})"
end

-- stylua: ignore
return {
  { "subgroup.elect(n, {active, device, local_size, mask, out, size})",
    { n, { size = inputs.one_of(32, 24), mask = 0x0f0ff0f0 } },
    { n, { active = mask } } },
  { vote("any"), { data, whole, representative = true }, { any(inputs.grades), ragged } },
  { vote("all"), { data, whole }, { any(mask), ragged } },
  { vote("all_equal"), { any(floats), whole }, { any(floats), ragged }, { mask, { size = 4 } } },
  { vote("ballot"), { data, whole }, { any(mask), ragged } },
}
