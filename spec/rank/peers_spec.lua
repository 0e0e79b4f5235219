local device = require("spec.support.device")
local fixture = require("spec.rank.fixtures")
local pp = require("parprim")
local rankings = require("spec.rank.inputs")

describe("pp.rank #device", function()
  for number, case in ipairs(fixture.cases) do
    it(("%s agrees with %s in case %d"):format(case.call, case.peer, number), function()
      local options = {}
      for name, value in pairs(case.options) do
        options[name] = fixture.inputs[value] or value
      end
      local scores = device.array(fixture.inputs[case.scores], "float32")
      local first, second = pp.rank[case.call](scores, fixture.inputs[case.labels], options)
      if case.call == "gradients" then
        rankings.near(case.expected[1], first, 1e-5, "gradients")
        rankings.near(case.expected[2], second, 1e-5, "hessians")
      else
        assert.near(case.expected, first, 1e-14)
      end
    end)
  end
end)
