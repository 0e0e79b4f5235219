-- Checks of float64 results that may round in their own way, but always alike.
local device = require("spec.support.device")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local pp = require("parprim")
local sweep = require("spec.support.sweep")

local near = {}

--- NaN and the infinities must be met exactly.
function near.number(expected, slack, actual, context)
  local is_near = actual == expected
    or expected ~= expected and actual ~= actual
    or math.abs(expected) < math.huge and math.abs(actual - expected) <= slack
  if not is_near then
    error(("%s: expected %.17g within %g, got %.17g"):format(context, expected, slack, actual), 2)
  end
end

--- The numbers among a call's results and in them, in one list.
local function flattened(...)
  local numbers = {}
  for _, result in ipairs({ ... }) do
    if pp.isarray(result) then
      assert(result.dtype == "float64" and result.device == device.full_name)
    end
    for _, number in ipairs(pp.isarray(result) and result:totable() or { result }) do
      numbers[#numbers + 1] = number
    end
  end
  return numbers
end

--- In every setup `call()` gives the same bits, which are near each `{value, slack}` of `expected`.
function near.everywhere(context, expected, call)
  local first
  sweep.setups(context, function(setup)
    local numbers = flattened(call())
    first = first or numbers
    expect.list(first, numbers, setup)
  end)
  assert(#first == #expected, context .. ": a wrong number of results")
  for at, wanted in ipairs(expected) do
    near.number(wanted[1], wanted[2], first[at], context .. ", result " .. at)
  end
  return first
end

--- The lists of `values` that have these lengths, and their offsets on the device.
function near.cut(values, lengths)
  local offsets = { 0 }
  local segments = list.map(lengths, function(length, nth)
    offsets[nth + 1] = offsets[nth] + length
    return list.sub(values, offsets[nth] + 1, offsets[nth + 1])
  end)
  return segments, device.array(offsets, "int64")
end

--- Elements from all over a dtype's range, or from -1 to 1 for floats; and the same as numbers.
function near.random(n, dtype, seed)
  local bound = dtype:find("float") and 1 or nil
  local options = { seed = seed, min = bound and -bound, max = bound }
  local a = device.random(n, dtype == "bool" and "int8" or dtype, options)
  a = dtype == "bool" and a:transform("<", 0) or a
  return a, a:astype("float64"):totable()
end

return near
