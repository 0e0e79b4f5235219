local inputs = require("spec.catalogue.inputs")

local any, mask, n = inputs.any, inputs.mask, inputs.length

local whole = { size = inputs.one_of(32, 128), mask = inputs.one_of(0x0f0ff0f0, inputs.NIL) }
local ragged = { size = 7, local_size = 100, mask = { 0x6d, 1 }, active = mask }

local function vote(name, usual, representative)
  return {
    "subgroup." .. name .. "(a, {active, local_size, mask, out, size})",
    { inputs.data, whole, representative = representative },
    { any(usual), ragged },
  }
end

-- stylua: ignore
return {
  { "subgroup.elect(n, {active, device, local_size, mask, out, size})",
    { n, { size = inputs.one_of(32, 24), mask = 0x0f0ff0f0 } },
    { n, { active = mask } } },
  vote("any", inputs.grades, true),
  vote("all", mask),
  vote("all_equal", inputs.floats),
  vote("ballot", mask),
}
