-- Every reduction of a list of Lua's numbers, by a plain loop; and data with gaps.
local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local list = require("spec.support.list")

local NAN = dtypes.NAN

local plain = {}

--- Those of `places` whose value is no NaN.
function plain.without_nans(values, places)
  return list.filter(places, function(place)
    return values[place] == values[place]
  end)
end

local function total(values, places, centre)
  local sum = 0.0
  for _, place in ipairs(places) do
    sum = sum + (centre and (values[place] - centre) ^ 2 or values[place])
  end
  return sum
end

local function place_of_extreme(values, places, sign)
  local best = places[1]
  for _, place in ipairs(places) do
    if values[place] ~= values[place] then
      return place
    end
    best = sign * values[place] > sign * values[best] and place or best
  end
  return best
end

local function quantile(values, places, q)
  local sorted = list.map(places, function(place)
    return values[place]
  end)
  table.sort(sorted)
  local place = 1 + q * (#sorted - 1)
  local low, high = sorted[math.floor(place)], sorted[math.ceil(place)]
  return low and low + (high - low) * (place % 1) or NAN
end

--- Of the values at `places`, which are of no great size. The options are the call's own.
function plain.reduce(op, values, places, options)
  places = options.skip_nan and plain.without_nans(values, places) or places
  if op == "sum" then
    return total(values, places)
  elseif op == "product" then
    local product = 1.0
    for _, place in ipairs(places) do
      product = product * values[place]
    end
    return product
  elseif op == "mean" then
    return total(values, places) / #places
  elseif op == "variance" then
    local freedom = #places - (options.ddof or 0)
    return freedom > 0 and total(values, places, total(values, places) / #places) / freedom or NAN
  elseif op == "quantile" then
    return quantile(values, places, options.q)
  elseif op == "first" or op == "last" then
    return values[places[op == "first" and 1 or #places]] or options.empty
  end
  local place = place_of_extreme(values, places, op:find("max") and 1 or -1)
  return op:find("^arg") and (place or 0) or values[place] or options.empty
end

--- Each op with the options that specs give it.
plain.CASES = {
  { "sum", {} },
  { "product", {} },
  { "min", { empty = 7 } },
  { "max", { empty = -7 } },
  { "mean", {} },
  { "variance", { ddof = 1 } },
  { "argmin", {} },
  { "argmax", {} },
}

--- What `near.everywhere` expects of an op, for each list of places.
function plain.expected(op, values, groups, options)
  local is_rounded = op == "mean" or op == "variance" or op == "quantile"
  return list.map(groups, function(places)
    local value = plain.reduce(op, values, places, options)
    return { value, is_rounded and 1e-11 * (1 + math.abs(value)) or 0 }
  end)
end

--- The call's result, as float64.
function plain.call(op, a, options)
  local result = op:find("^arg") and a[op](a, options)
    or not op:find("^arg") and a:reduce(op, options)
  return type(result) == "userdata" and result:astype("float64") or result or 0
end

--- Numbers whose sums, or for a product whose products, are exact in any order. About `share` of
--- them are NaN, of either sign. Gives an array, and the same as a list.
function plain.with_gaps(n, dtype, op, share, seed)
  local pool = op == "product" and { 1, -1, 1, 1 } or list.range(-20, 20)
  local picks = device.random(n, "int32", { seed = seed, min = 1, max = #pool })
  local a = device.array(pool, dtype):gather(picks)
  local draws = device.random(n, "float64", { seed = seed + 1 })
  local nans = device.full(n, NAN, dtype)
  a = draws:transform("<", share):where(nans, a)
  a = draws:transform("<", share / 2):where(-nans, a)
  return a, a:totable()
end

return plain
