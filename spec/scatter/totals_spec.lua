-- Sums into targets of under 64 bits: floats round once, and integers must fit.
local core = require("parprim.core")
local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local model = require("spec.scatter.model")
local pp = require("parprim")
local prng = require("spec.support.prng")
local process = require("spec.support.process")
local refusal = require("spec.support.refusal")
local sweep = require("spec.support.sweep")

local SUM = { op = "sum" }
local refuses = refusal.of("scatter")

-- Beside a few thousand positions, the short target has a total for each element, and the long one
-- for each position.
local function for_each_target(dtype, body)
  for _, rows in ipairs({ 7, 40000 }) do
    sweep.setups(("%d of %s"):format(rows, dtype), function(setup)
      body(device.zeros(rows, dtype), setup)
    end)
  end
end

describe("a scattered sum of floats #device", function()
  it("counts on where each addition would round away", function()
    for dtype, start in pairs({ float16 = 0, float32 = 2 ^ 24 }) do
      for_each_target(dtype, function(target, setup)
        target[2] = start
        target:scatter(device.full(3000, 2, "int32"), 1, SUM)
        expect.array(dtype, { 0, start + 3000, 0 }, target:slice(1, 3), setup)
      end)
    end
  end)

  for seed, dtype in ipairs({ "float16", "float32" }) do
    it("is the float64 total, rounded once to " .. dtype, function()
      local random = prng.new(seed)
      local function numbers(n) -- float64 adds these exactly in any order
        return list.map(random:ints(n, -2047, 2047), function(digits)
          return digits * 2 ^ random:int(-24, -4)
        end)
      end
      for _, rows in ipairs({ 50, 40000 }) do
        local before, values = numbers(rows), numbers(2500)
        local places = random:picks(2500, { 0, 1, rows, list.unpack(random:ints(200, 1, rows)) })
        local expected = model.scatter(before, dtype, places, values, "sum", 1)
        sweep.setups(rows .. " rows", function(setup)
          local target, holds = sweep.guarded(dtypes.pack(before, dtype), dtype)
          target:scatter(places, values, { op = "sum", skip_none = true })
          holds(dtypes.pack(expected, dtype), setup)
        end)
      end
    end)
  end

  it("takes elements whose bits are small integers for the numbers that they are", function()
    local unit = 2 ^ -149
    for_each_target("float32", function(target, setup)
      target[2], target[3], target[4] = unit, unit, 2 * unit
      target:scatter({ 5, 6, 2, 4, 1, 3, 6, 2 }, unit, SUM)
      local expected = list.map({ 1, 3, 2, 3, 1, 2, 0 }, function(units)
        return units * unit
      end)
      expect.array("float32", expected, target:slice(1, 7), setup)
    end)
  end)

  it("is infinite only where the total is too large, and leaves other elements alone", function()
    for dtype, big in pairs({ float16 = 2 ^ 15, float32 = 2 ^ 127 }) do
      for_each_target(dtype, function(target, setup)
        target[3], target[4] = dtypes.NEGATIVE_ZERO, dtypes.NAN
        target:scatter({ 1, 1, 1, 2, 2 }, { big, big, -big, -big, -big }, SUM)
        local expected = { big, -math.huge, dtypes.NEGATIVE_ZERO, dtypes.NAN }
        expect.array(dtype, expected, target:slice(1, 4), setup)
      end)
    end
  end)
end)

describe("a scattered sum of integers #device", function()
  for _, dtype in ipairs({ "int8", "uint8", "int16", "uint16", "int32", "uint32" }) do
    local least, most = dtypes[dtype].min, dtypes[dtype].limit - 1

    it("fills " .. dtype .. " to the top, and refuses the lowest place that passes it", function()
      for_each_target(dtype, function(target, setup)
        target:scatter({ 3, 5, 3, 5, 1 }, { most - 1, most - 2, 1, 2, 4 }, SUM)
        expect.array(dtype, { 4, 0, most, 0, most }, target:slice(1, 5), setup)
        refuses({ "target[3]", dtype, ("%.0f"):format(most) }, target, { 1, 5, 3, 7 }, 1, SUM)
        local options = { op = "sum", base = 0, skip_none = true }
        refuses({ "position 4", "target[5]" }, target, { -1, 4, 0, -1 }, 1, options)
      end)
    end)

    it("refuses a total that would wrap right round " .. dtype, function()
      for_each_target(dtype, function(target)
        refuses("target[2]", target, device.full(2048, 2), (most + 1) / 2, SUM)
      end)
    end)

    if least < 0 then
      it("minds only the total in " .. dtype .. ", not the way to it", function()
        local places, values = {}, {}
        for i = 1, 3000 do
          places[i], values[i] = i % 3 * 3, i <= 1500 and most or -most
        end
        for_each_target(dtype, function(target, setup)
          target[3], target[6] = least, most
          target:scatter(places, values, { op = "sum", skip_none = true })
          expect.array(dtype, { 0, 0, least, 0, 0, most, 0 }, target:slice(1, 7), setup)
          refuses("target[3]", target, { 6, 6, 3 }, { 1, -1, -1 }, SUM)
        end)
      end)
    end
  end
end)

describe("a scattered sum into a long target", function()
  it("is refused or right wherever an integer wraps", function()
    local rows = 7000000 -- over 2 MiB for each of three threads
    local places = prng.new(3):ints(300, 1, rows - 1)
    places[100], places[101], places[102] = rows, rows, rows
    local target, values = pp.zeros(rows, "int8"), list.repeated(300, 1)
    sweep.setups("int8", function(setup)
      values[100], values[101], values[102] = 100, 100, -72
      refuses("target[" .. rows .. "]", target:fill(0), places, values, SUM)
      values[102] = -73
      target:scatter(places, values, SUM)
      expect.list({ 127, 127 + 297 }, { target[rows], target:sum() }, setup)
    end)
    target:free()
  end)

  it("takes little memory for a few positions", function()
    local output, status = process.run_lua({
      "-e",
      [[
        local pp, status = require("parprim"), require("spec.support.runtime").status
        local halves, floats = pp.full(4e6, 1, "float16"), pp.full(4e6, 1, "float32")
        local integers = pp.full(4e6, 1, "int8")
        local before = status("VmHWM")
        halves:scatter({ 4e6, 1, 4e6 }, 1, { op = "sum" })
        floats:scatter({ 4e6, 1, 4e6 }, 1, { op = "sum" })
        integers:scatter({ 4e6, 1, 4e6 }, { 127, 1, -2 }, { op = "sum" })
        assert(halves[4e6] == 3 and floats[4e6] == 3 and integers[4e6] == 126)
        io.write(status("VmHWM") - before)
      ]],
    })
    assert(status == 0 and tonumber(output) < 4096, output) -- KiB; a total for each would be 31 MiB
  end)

  it("leaves the target as it was when there is no memory to check a wrap", function()
    local target, places = pp.full(9, 100, "int8"), pp.array({ 1, 1, 2 })
    local values = pp.array({ 100, -100, 1 }, "int8")
    core.fail_allocation(1)
    local succeeded, message = pcall(pp.scatter, target, places, values, SUM)
    core.fail_allocation(0)
    assert.is_false(succeeded)
    expect.mentions("out of memory", message)
    expect.array("int8", list.repeated(9, 100), target)
  end)
end)
