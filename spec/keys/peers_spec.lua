local checks = require("spec.keys.checks")
local device = require("spec.support.device")
local expect = require("spec.support.expect")
local fixtures = require("spec.keys.fixtures")
local list = require("spec.support.list")
local pp = require("parprim")

local function byte_of(digits)
  return string.char(tonumber(digits, 16))
end

local function column(name)
  local recorded = fixtures.columns[name]
  if name == "town" then
    return recorded
  end
  return device.frombytes((recorded[2]:gsub("..", byte_of)), recorded[1])
end

local function as_list(result)
  return pp.isarray(result) and result:totable() or result
end

describe("the answers of pandas and NumPy #device", function()
  for _, case in ipairs(fixtures) do
    it("by " .. table.concat(case.keys, " and "), function()
      local keys, from_0 = list.map(case.keys, column), { base = 0 }
      expect.list(case.codes, as_list(pp.factorize(keys, from_0)))
      expect.list(case.order, as_list(pp.group(keys, from_0)))
      expect.list(case.order, as_list(pp.argsort(keys, from_0)))
      expect.list(
        case.turned,
        as_list(pp.argsort(keys, { descending = case.descending, base = 0 }))
      )

      local bytes, ms = column("bytes"), column("ms")
      local by = pp.aggregate(keys, {
        count = "count",
        sum = { "sum", bytes },
        min = { "min", bytes },
        max = { "max", ms },
        mean = { "mean", ms },
        variance = { "variance", ms, ddof = 1 },
        quantile = { "quantile", ms, q = 0.9 },
      })
      expect.array("int64", case.count, by.count)
      expect.array("int64", case.sum, by.sum)
      expect.array("int32", case.min, by.min)
      expect.array("float64", case.max, by.max)
      for _, op in ipairs({ "mean", "variance", "quantile" }) do
        checks.near(case[op], by[op], 1e-12, op)
      end
    end)
  end
end)
