-- What the specs of keys compare in more than one place.
local expect = require("spec.support.expect")
local near = require("spec.support.near")
local pp = require("parprim")

local checks = {}

--- A float64 array or a list, within a relative tolerance. NaNs and infinities must match.
function checks.near(expected, actual, tolerance, context)
  if pp.isarray(actual) then
    assert(actual.dtype == "float64", actual.dtype)
    actual = actual:totable()
  end
  assert(#actual == #expected, ("%d results for %d"):format(#actual, #expected))
  for i, value in ipairs(expected) do
    near.number(value, tolerance * math.abs(value), actual[i], context or "a result")
  end
end

--- An array against a `{dtype, bytes}`.
function checks.result(expected, actual, context)
  expect.bytes(expected.dtype, expected.bytes, actual, context)
end

return checks
