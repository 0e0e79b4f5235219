local inputs = require("spec.catalogue.inputs")
local pp = require("parprim")

local function vote_case()
  local options = { size = 2, local_size = 4, mask = { 3 }, active = { true, true, false } }
  return { call = "subgroup.ballot", args = { { 1, 0, 1 }, options }, expected = { { 1, 0 } } }
end

local wrong_ballot = inputs.constant(pp.array({ 3, 0 }))

-- stylua: ignore
return {
  { "scenario.cases(family, {seed, size})", small = true, sampled = true, { "threading" } },
  { "scenario.check(case, result)", small = true, lenient = true, { vote_case, wrong_ballot } },
  { "scenario.run({device, family, implementation, seed, size})", small = true, sampled = true,
    { { family = "threading" } } },
}
