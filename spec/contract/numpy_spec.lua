local device = require("spec.support.device")
local fixtures = require("spec.contract.numpy_fixtures")
local list = require("spec.support.list")
local pp = require("parprim")

local function byte_of(digits)
  return string.char(tonumber(digits, 16))
end

--- A fixture's value, with fresh arrays wherever it describes one.
local function build(value)
  if type(value) ~= "table" then
    return value
  elseif value.input then
    return build(fixtures.inputs[value.input])
  elseif value.hex then
    return device.frombytes((value.hex:gsub("..", byte_of)), value.dtype)
  elseif value[1] then
    return list.map(value, build)
  end
  return list.merge(value, { offsets = build(value.offsets) })
end

--- Exact for 64-bit integers on every Lua, tells -0 from 0, and holds all NaNs the same.
local function spelled(result)
  if not pp.isarray(result) then
    return result
  end
  return result.dtype .. ": " .. table.concat(result:tostrings(), " ")
end

describe("NumPy's answer #device", function()
  for number, case in ipairs(fixtures.cases) do
    it(("%d: %s of %s"):format(number, case.call, case.args[1].input or "an array"), function()
      local results = { pp[case.call](list.unpack(list.map(case.args, build))) }
      assert.same(list.map(list.map(case.results, build), spelled), list.map(results, spelled))
    end)
  end
end)
