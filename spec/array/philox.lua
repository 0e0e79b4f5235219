-- Philox 4x32-10 (Salmon et al., 2011) without bit operators, and how pp.random uses it.
local dtypes = require("spec.support.dtypes")
local wide = require("spec.support.wide")

local philox = {}

local WORD = 2 ^ 32

local nibble_xor = { [0] = 0 }
for pair = 1, 255 do
  local a, b = math.floor(pair / 16), pair % 16
  nibble_xor[pair] = 2 * nibble_xor[16 * math.floor(a / 2) + math.floor(b / 2)] + (a + b) % 2
end

local function xor(a, b)
  local result, weight = 0, 1
  for _ = 1, 8 do
    local low_a, low_b = a % 16, b % 16
    result = result + weight * nibble_xor[16 * low_a + low_b]
    a, b, weight = (a - low_a) / 16, (b - low_b) / 16, weight * 16
  end
  return result
end

local function multiply(a, b)
  return wide.words((wide.multiply(wide.new(a), wide.new(b))))
end

--- Four words from a counter of four and a key of two.
function philox.block(counter, key)
  local c, key0, key1 = counter, key[1], key[2]
  for _ = 1, 10 do
    local low0, high0 = multiply(0xD2511F53, c[1])
    local low1, high1 = multiply(0xCD9E8D57, c[3])
    c = { xor(xor(high1, c[2]), key0), low1, xor(xor(high0, c[4]), key1), low0 }
    key0, key1 = (key0 + 0x9E3779B9) % WORD, (key1 + 0xBB67AE85) % WORD
  end
  return c
end

-- The low and high word that element `index`, from 0, gets at this attempt.
local function draw(seed, index, attempt)
  local block_low, block_high = wide.words(wide.new(math.floor(index / 2)))
  local words = philox.block({ block_low, block_high, attempt, 0 }, { wide.words(wide.new(seed)) })
  local first = 2 * (index % 2) + 1
  return words[first], words[first + 1]
end

local function float_element(index, dtype, options)
  local min, max = options.min or 0, options.max or 1
  local low, high = draw(options.seed, index, 0)
  local precision = dtypes[dtype].fraction_bits + 1
  local top_53 = high * 2 ^ 21 + math.floor(low / 2 ^ 11)
  local unit = math.floor(top_53 / 2 ^ (53 - precision)) / 2 ^ precision
  local value = dtypes.round(min + dtypes.product(unit, max - min), dtype)
  if value >= max then
    assert(max > 0, "the model steps back from a positive max only")
    return dtypes.round(max * (1 - 2 ^ -53), dtype, math.floor)
  end
  return value < min and dtypes.round(min, dtype, math.ceil) or value
end

-- Lemire's method: the product's high half, unless its low half falls among the surplus draws.
local function integer_element(index, dtype, options)
  local least, greatest = dtypes.extremes(dtype)
  local min, max = wide.new(options.min or least), wide.new(options.max or greatest)
  local span = wide.add(wide.subtract(max, min), wide.new(1))
  local above_min = wide.from_words(draw(options.seed, index, 0))
  if not wide.is_zero(span) then
    local surplus, attempt = wide.remainder(wide.subtract(wide.new(0), span), span), 0
    local low, high = wide.multiply(above_min, span)
    while wide.less(low, surplus) do
      attempt = attempt + 1
      low, high = wide.multiply(wide.from_words(draw(options.seed, index, attempt)), span)
    end
    above_min = high
  end
  return wide.decimal(wide.add(min, above_min), dtypes[dtype].signed)
end

--- Elements `first` to `last` of `pp.random(n, dtype, options)`; integers as decimal strings.
function philox.elements(first, last, dtype, options)
  local element, values = dtypes.is_float(dtype) and float_element or integer_element, {}
  for i = first, last do
    values[#values + 1] = element(i - 1, dtype, options)
  end
  return values
end

return philox
