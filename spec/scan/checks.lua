local expect = require("spec.support.expect")
local inputs = require("spec.reduce.inputs")
local list = require("spec.support.list")
local pp = require("parprim")
local sweep = require("spec.support.sweep")

local checks = {}

--- In every setup: fresh, into `out` and, where the dtype stays the same, in place.
function checks.scan(a, options, expected, context)
  local function scan(input, out)
    return inputs.tidied(pp.scan(input, list.merge(options, { out = out })))
  end
  sweep.check(context, { expected }, function(out)
    return scan(a, out)
  end)
  if expected.dtype == a.dtype then
    sweep.setups(context .. ", in place", function(setup)
      local copy = a:copy()
      expect.bytes(a.dtype, expected.bytes, scan(copy, copy), setup)
    end)
  end
end

return checks
