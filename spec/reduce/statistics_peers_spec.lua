local device = require("spec.support.device")
local fixtures = require("spec.reduce.statistics_fixtures")
local list = require("spec.support.list")
local near = require("spec.support.near")

local function byte_of(digits)
  return string.char(tonumber(digits, 16))
end

describe("NumPy's statistics #device", function()
  for _, case in ipairs(fixtures) do
    it("are ours in " .. case.dtype .. ", and its quantiles bit for bit", function()
      local a = device.frombytes((case.hex:gsub("..", byte_of)), case.dtype)
      local options = { offsets = fixtures.offsets }
      local function check(name, tolerance, call)
        local expected = list.map(case[name], function(value)
          return { value, tolerance * math.abs(value) }
        end)
        near.everywhere(name, expected, call)
      end
      check("mean", 1e-13, function()
        return a:mean(options)
      end)
      check("variance", 1e-13, function()
        return a:variance(options)
      end)
      check("sample_variance", 1e-13, function()
        return a:variance({ offsets = fixtures.offsets, ddof = 1 })
      end)
      check("quantiles", 0, function()
        return a:quantile(fixtures.qs, options)
      end)
    end)
  end
end)
