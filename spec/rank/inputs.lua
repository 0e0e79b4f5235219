-- Inputs and assertions for the specs of pp.rank.
local device = require("spec.support.device")
local list = require("spec.support.list")
local pp = require("parprim")
local sweep = require("spec.support.sweep")

local rankings = {}

function rankings.offsets(sizes)
  local offsets = { 0 }
  for group, size in ipairs(sizes) do
    offsets[group + 1] = offsets[group] + size
  end
  return offsets
end

--- `n` multiples of `step`, from `low` to `high` of them.
function rankings.steps(random, n, low, high, step)
  return list.map(random:ints(n, low, high), function(count)
    return count * step
  end)
end

--- Each value is within `tolerance` times the largest, or is NaN where that is expected.
function rankings.near(expected, actual, tolerance, context)
  actual = pp.isarray(actual) and actual:totable() or actual
  assert(#expected == #actual, ("%s: expected %d values"):format(context or "", #expected))
  local largest = 0
  for _, value in ipairs(expected) do
    largest = value == value and math.max(largest, math.abs(value)) or largest
  end
  for at, wanted in ipairs(expected) do
    local got = actual[at]
    local is_near = math.abs(wanted - got) <= tolerance * largest
    if not (is_near or wanted ~= wanted and got ~= got) then
      error(("%s: value %d is %.17g, not %.17g"):format(context or "", at, got, wanted), 2)
    end
  end
end

--- A function of pp.rank that takes lists to the device under test.
function rankings.on_device(name)
  return function(scores, labels, options)
    return pp.rank[name](pp.isarray(scores) and scores or device.array(scores), labels, options)
  end
end

--- The results of `call`, which has to give the same bits in every setup.
function rankings.everywhere(context, call)
  local results, bits
  sweep.setups(context, function(setup)
    results = { call() }
    local first = pp.isarray(results[1]) and results[1] or pp.array({ results[1] })
    local new_bits = first:tobytes() .. results[2]:tobytes()
    assert(new_bits == (bits or new_bits), setup .. ": the bits differ from the setup before")
    bits = new_bits
  end)
  return results[1], results[2]
end

return rankings
