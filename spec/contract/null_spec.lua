-- On LuaJIT a null pointer equals nil, and yet is true. Tarantool puts one, box.NULL, wherever its
-- data has a null.
local calls = require("spec.contract.device_calls").all
local list = require("spec.support.list")
local pp = require("parprim")
local runtime = require("spec.support.runtime")

if not runtime.has_ffi then
  return
end

local NULL = require("ffi").cast("void *", nil)

local function as_lists(arguments, call)
  return list.map(arguments, function(argument, nth)
    return pp.isarray(argument) and not (call.is_method and nth == 1) and argument:totable()
      or argument
  end)
end

local function kinds(items)
  return table.concat(
    list.map(items, function(item)
      return type(item)
    end),
    " "
  )
end

describe("a null pointer", function()
  it("as an argument or an option is taken, or refused by name", function()
    for _, call in ipairs(calls) do
      local samples = {}
      for nth = call.is_method and 2 or 1, #call.parameters do
        samples[#samples + 1] = call:arguments()
        samples[#samples][nth] = NULL
      end
      for _, option in ipairs(call.options) do
        samples[#samples + 1] = call:arguments({ [option] = NULL })
      end
      for _, sample in ipairs(samples) do
        for _, arguments in ipairs({ sample, as_lists(sample, call) }) do
          local is_taken, message = pcall(call.run, call, arguments)
          assert(is_taken or message:find(": parprim%.[%w_.]+: "), message)
        end
      end
    end
  end)

  it("is an item like any other in a list that is only moved", function()
    assert.equal("cdata", kinds(pp.gather({ NULL }, pp.array({ 1 }))))
    assert.equal("cdata cdata", kinds(pp.select({ NULL, NULL }, pp.array({ true, true }))))
    assert.equal("cdata", kinds(pp.gather({ NULL, 7 }, pp.array({ 1 }), { default = 0 })))
  end)

  it("serves as gather's default for a list", function()
    for _, positions in ipairs({ { 2, 0 }, pp.array({ 2, 0 }) }) do
      assert.equal("number cdata", kinds(pp.gather({ 7, 8 }, positions, { default = NULL })))
    end
  end)

  it("is refused at the key 0, in a long list too", function()
    local values = list.range(1, 100)
    values[0] = NULL
    assert.error_matches(function()
      pp.sum(values)
    end, "parprim%.sum: .*0")
  end)
end)
