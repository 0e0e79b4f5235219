local calls = require("spec.contract.device_calls").typical
local device = require("spec.support.device")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local pp = require("parprim")
local refusal = require("spec.support.refusal")

for _, call in ipairs(calls) do
  describe(call.name .. " #device", function()
    it("refuses a surplus argument", function()
      local arguments = call:arguments(call.options[1] and {})
      call:run(arguments)
      arguments[#arguments + 1] = 1
      call:refuses({}, arguments)
    end)

    if call.options[1] then
      it("names the option nearest to an unknown one", function()
        for _, option in ipairs(call.options) do
          local typo = option:sub(1, 1) .. option
          call:refuses({ typo, '"' .. option .. '"' }, call:arguments({ [typo] = 1 }))
        end
      end)

      it("lists its options for one that is like none", function()
        local cause = call:refuses("zzzzzz", call:arguments({ zzzzzz = 1 }))
        local options = { list.unpack(call.options) }
        table.sort(options)
        assert.equal(table.concat(options, ", "), cause:match("the options are: (.*)"))
      end)

      it("suggests parentheses for an array or a list in place of options", function()
        call:refuses("parentheses", call:ending_with(device.range(1, 2)))
        call:refuses("parentheses", call:ending_with({ 1, 2 }))
      end)

      it("refuses options that are no table", function()
        call:refuses("options", call:ending_with("fast"))
        call:refuses("options", call:ending_with(false))
      end)
    end

    if call.takes.base then
      it("takes a base of 0 or 1 only", function()
        call:refuses({ "base", "2" }, call:arguments({ base = 2 }))
        call:refuses({ "base", "-1" }, call:arguments({ base = -1 }))
        call:refuses("base", call:arguments({ base = false }))
      end)
    end

    for position, argument in ipairs(call:arguments()) do
      if pp.isarray(argument) then
        it("refuses a freed array as argument " .. position, function()
          local arguments = call:arguments()
          arguments[position]:free()
          call:refuses("freed", arguments)
        end)
      end
    end
  end)
end

describe("an optional argument", function()
  it("may be nil or left out before the options", function()
    local cpu = { device = "cpu" }
    expect.array("float64", { 1 }, pp.array({ 1 }, cpu))
    expect.array("float64", { 0 }, pp.zeros(1, cpu))
    expect.array("float64", { 0 }, pp.zeros(1, nil, cpu))
    expect.array("float64", { 7 }, pp.full(1, 7, cpu))
    expect.array("int64", { 1, 3 }, pp.range(1, 3, { step = 2 }))
    assert.same(pp.random(2, nil, { seed = 1 }):totable(), pp.random(2, { seed = 1 }):totable())
    assert.same({ { 0 }, { 1 } }, { pp.trapezoid.pairs({ 0, 2 }, { base = 0 }) })
    assert.same({ { 0 }, { 1 } }, { pp.trapezoid.pairs({ 0, 2 }, nil, { base = 0 }) })
    assert.same({ { 0, 1 }, 1 }, { pp.trapezoid.segmented_threads({ 0, 2 }, {}) })
  end)

  it("is not mistaken for a second result that slipped in", function()
    refusal.of("subgroup.any")("parentheses", pp.block.up({ 1, 2 }))
    refusal.of("array")("parentheses", pp.block.up(pp.range(1, 2)))
    refusal.of("array")("parentheses", pp.trapezoid.pairs({ 0, 3 }))
  end)
end)

describe("a table of options", function()
  it("is left as it was, so that it can be used again", function()
    local options = { shape = { 2, 1, 1 } }
    pp.block.up({ 1, 2, 3 }, options)
    assert.same({ shape = { 2, 1, 1 } }, options)
  end)

  it("may inherit some, and its own come first", function()
    local defaults = { __index = { descending = true, base = 0 } }
    assert.same({ 1, 0 }, pp.argsort({ 5, 6 }, setmetatable({}, defaults)))
    assert.same({ 2, 1 }, pp.argsort({ 5, 6 }, setmetatable({ base = 1 }, defaults)))
  end)

  it("has its unknown option named among many, and before a wrong out", function()
    local many = { out = pp.zeros(1) }
    for i = 1, 40 do
      many["option" .. i] = i
    end
    refusal.of("sort")("unknown", { 1 }, many)
    refusal.of("sum")({ "ofsets", "offsets" }, { 1 }, { ofsets = { 0, 1 }, out = pp.zeros(1) })
  end)

  it("has a misspelt option named before the value that it makes look wrong", function()
    refusal.of("block.rotate")('"shpe"', { 1, 2 }, 1, { shpe = 2, items = 2 })
    refusal.of("block.up")('"Shape"', { 1, 2 }, { Shape = 2, observer = 0 })
    refusal.of("column")('"bsae"', { 1, 2 }, 0, 2, { bsae = 0 })
    refusal.of("trapezoid.pairs")('"Base"', { 0, 3 }, { first = 0, Base = 0 })
    refusal.of("array")('option "dtype"', { "9007199254740993" }, { dtype = "int64" })
    refusal.of("full")('option "dtype"', 3, "12", { dtype = "int64" })
    refusal.of("range")('option "dtype"', 0.5, 2, { dtype = "float64" })
  end)

  it("has a malformed out blamed, and not the items that are moved", function()
    refusal.of("gather")("out[1] is 5", { 1, 2 }, { 1 }, { out = { 5 } })
    refusal.of("select")("a list of 0", { 1, 2 }, { true, true }, { out = {} })
  end)

  it("has no option of another function", function()
    refusal.of("block.up")("base", { 1 }, { base = 0 })
    refusal.of("subgroup.any")("device", { 1 }, { device = "cpu" })
    refusal.of("zeros")("out", 1, { out = pp.zeros(1) })
  end)

  it("may have any key without harm to the message", function()
    refusal.of("block.up")("%s%d%", { 1 }, { ["%s%d%"] = 1 })
    refusal.of("block.up")({}, { 1 }, { [true] = 1 })
    refusal.of("block.up")({}, { 1 }, { [("x"):rep(100000)] = 1 })
  end)
end)

describe("an error", function()
  it("points at the caller's line from inside a coroutine too", function()
    local line
    local _, message = coroutine.resume(coroutine.create(function()
      line = debug.getinfo(1, "l").currentline + 1
      pp.block.rotate({ 1, 2 }, 0.5)
    end))
    expect.mentions(("arguments_spec.lua:%d: parprim.block.rotate: "):format(line), message)
  end)

  it("prints nothing", function()
    local code = "local pp = require('parprim') assert(not pcall(pp.zeros, -1))"
    assert.equal("", expect.script(code))
  end)
end)

describe("a call #device", function()
  it("leaves its results where its arrays are, and lists follow them", function()
    expect.bytes("bool", "\0\1", pp.isin({ 5, 2 }, device.range(1, 3)))
    expect.bytes("bool", "\0\1\0", pp.isin(device.range(1, 3), { 5, 2 }))
    expect.bytes("bool", "\1", pp.subgroup.any({ 1 }, { active = device.array({ true }) }))
  end)

  if not device.is_cpu then
    it("refuses arrays on different devices", function()
      local there, here = device.range(1, 3), pp.range(1, 3)
      local both = { "cpu", device.full_name }
      refusal.of("isin")(both, there, here)
      refusal.of("block.up")(both, there, { out = here })
      refusal.of("block.up")(both, here, { out = there })
      refusal.of("subgroup.any")(both, there, { active = pp.full(3, true) })
      refusal.of("trapezoid.ravel")(both, there, here, 8)
      refusal.of_method("contains")(both, pp.set(here), there)
      refusal.of_method("find")(both, pp.set(there), here)
    end)
  end
end)

describe("an unknown option", function()
  it("is taken for the one that it begins, or begins with", function()
    refusal.of("sort")('did you mean "descending"', {}, { desc = true })
    refusal.of("scan")('did you mean "init"', {}, { initial = 1 })
  end)

  it("is taken for this call's word for the direction", function()
    for _, name in ipairs({ "descending", "ascending", "largest", "reverse" }) do
      refusal.of("topk")('did you mean "smallest"', {}, 2, { [name] = false })
      refusal.of("topk_by")('did you mean "smallest"', {}, 2, "x", { [name] = false })
    end
    refusal.of("argsort")('did you mean "descending"', {}, { smallest = true })
  end)
end)

describe("an array or a list as a key #device", function()
  it("is an error that names the functions for it", function()
    local a = device.range(1, 3)
    for _, key in ipairs({ a:transform(">", 1), { 1, 2 } }) do
      refusal.of_read({ "select", "gather" }, a, key)
      refusal.of_store({ "where", "scatter" }, a, key, 0)
    end
  end)
end)
