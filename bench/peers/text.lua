-- Text in plain LuaJIT, at its best: each loop is one trace, with no branch on the bytes. Words are
-- read backwards from a field's end, which at the text's start only reaches into a string's header.
local bit = require("bit")
local ffi = require("ffi")

local BLOCK = 8192

local band, bor, bxor, rshift, min = bit.band, bit.bor, bit.bxor, bit.rshift, math.min
local int32s, bytes_of, words_of =
  ffi.typeof("int32_t[?]"), ffi.typeof("const uint8_t *"), ffi.typeof("const uint64_t *")
local slots_of = ffi.typeof("struct { uint64_t low, high; int32_t length, number; }[?]")

local function word_of(high, low)
  return ffi.new("uint64_t", high) * 2 ^ 32 + low
end

local SCRAMBLER, DIGITS = word_of(0x9E3779B9, 0x7F4A7C15), word_of(0x0F0F0F0F, 0x0F0F0F0F)
local PAIRS, FOURS = word_of(0x00FF00FF, 0x00FF00FF), word_of(0xFFFF, 0xFFFF)
local BY_10000 = word_of(10000, 1)

-- Two words for each length up to 16, with ones in that many last bytes.
local masks, tens = ffi.new("uint64_t[34]"), ffi.new("double[17]")
for length = 0, 16 do
  ffi.fill(ffi.cast("char *", masks + 2 * length + 2) - length, length, 255)
  tens[length] = 10 ^ length
end

local text = {}

local function find_edges(bytes, is_separator, first, last, edges, count, before)
  for at = first, last do
    local now = is_separator[bytes[at]]
    edges[count] = at
    count, before = count + bxor(now, before), now
  end
  return count, before
end

---Calls `visit(bytes, edges, rows)` for a block of rows at a time. `edges` has each field's start
---and end.
function text.each_block(source, separators, fields, visit)
  local bytes, is_separator = ffi.cast(bytes_of, source), ffi.new("uint8_t[256]")
  for at = 1, #separators do
    is_separator[separators:byte(at)] = 1
  end
  local edges, count, before = int32s(BLOCK + 2 * fields + 2), 0, 1
  for first = 0, #source - 1, BLOCK do
    local last = min(first + BLOCK, #source) - 1
    count, before = find_edges(bytes, is_separator, first, last, edges, count, before)
    if last == #source - 1 and before == 0 then
      edges[count], count = #source, count + 1
    end
    local rows = math.floor(count / (2 * fields))
    visit(bytes, edges, rows)
    count = count - rows * 2 * fields
    for at = 0, count - 1 do
      edges[at] = edges[rows * 2 * fields + at]
    end
  end
end

local function last_words(bytes, stop, length)
  local words = ffi.cast(words_of, bytes + stop)
  return band(words[-2], masks[2 * length]), band(words[-1], masks[2 * length + 1])
end

local function value_of(digits)
  digits = band(rshift(band(digits, DIGITS) * 2561, 8), PAIRS)
  return rshift(band(rshift(digits * 6553601, 16), FOURS) * BY_10000, 32)
end

local function whole_number(bytes, start, stop)
  local low, high = last_words(bytes, stop, stop - start)
  return tonumber(ffi.cast("int64_t", value_of(low) * 100000000 + value_of(high)))
end

---Of one field, from 0, of each row. Nothing is checked.
function text.read_integers(bytes, edges, rows, field, fields, to)
  for row = 0, rows - 1 do
    local at = 2 * (row * fields + field)
    to[row] = whole_number(bytes, edges[at], edges[at + 1])
  end
end

---Likewise for numbers with a point. It guesses that they have as many places as the one before.
function text.read_decimals(bytes, edges, rows, field, fields, to)
  local places = 0
  for row = 0, rows - 1 do
    local start, stop = edges[2 * (row * fields + field)], edges[2 * (row * fields + field) + 1]
    if bytes[stop - places - 1] ~= 46 then
      places = #ffi.string(bytes + start, stop - start):match("%.(.*)")
    end
    local whole = whole_number(bytes, start, stop - places - 1)
    to[row] = (whole * tens[places] + whole_number(bytes, stop - places, stop)) / tens[places]
  end
end

local function home_of(low, high, shift)
  return tonumber(ffi.cast("int32_t", rshift((low * 31 + high) * SCRAMBLER, shift)))
end

---A hash table of strings of up to 16 bytes, before a Lua table of all. Numbers count from 1.
function text.new_dictionary()
  return { strings = {}, numbers = {}, slots = slots_of(2 ^ 13), shift = 64 - 13 }
end

local function slot_of(dictionary, bytes, start, stop)
  local low, high = last_words(bytes, stop, stop - start)
  local slots, mask = dictionary.slots, 2 ^ (64 - dictionary.shift) - 1
  local at = home_of(low, high, dictionary.shift)
  while
    slots[at].length > 0
    and (slots[at].high ~= high or slots[at].low ~= low or slots[at].length ~= stop - start)
  do
    at = band(at + 1, mask)
  end
  slots[at].low, slots[at].high, slots[at].length = low, high, stop - start
  return at
end

local function grow(dictionary)
  dictionary.shift = dictionary.shift - 2
  dictionary.slots = slots_of(2 ^ (64 - dictionary.shift))
  for number, string in ipairs(dictionary.strings) do
    if #string <= 16 then
      dictionary.slots[slot_of(dictionary, ffi.cast(bytes_of, string), 0, #string)].number = number
    end
  end
end

local function number_of(dictionary, bytes, start, stop)
  local strings, is_long = dictionary.strings, stop - start > 16
  local slot = not is_long and slot_of(dictionary, bytes, start, stop)
  local number = slot and dictionary.slots[slot].number or 0
  if number == 0 then
    local string = ffi.string(bytes + start, stop - start)
    number = is_long and dictionary.numbers[string] or #strings + 1
    strings[number] = string
    if is_long then
      dictionary.numbers[string] = number
    else
      dictionary.slots[slot].number = number
    end
  end
  return number
end

local missed = int32s(BLOCK)

---Likewise for strings, which get their numbers.
function text.read_strings(bytes, edges, rows, field, fields, to, dictionary)
  if 4 * #dictionary.strings > 2 ^ (64 - dictionary.shift) then
    grow(dictionary)
  end
  local slots, shift, misses = dictionary.slots, dictionary.shift, 0
  for row = 0, rows - 1 do
    local stop = edges[2 * (row * fields + field) + 1]
    local length = stop - edges[2 * (row * fields + field)]
    local low, high = last_words(bytes, stop, min(length, 16))
    local slot = slots[home_of(low, high, shift)]
    local difference = bor(bxor(slot.low, low), bxor(slot.high, high), slot.length - length)
    to[row], missed[misses] = slot.number, row
    misses = misses + tonumber(ffi.cast("int32_t", rshift(bor(difference, -difference), 63)))
  end
  for miss = 0, misses - 1 do
    local at = 2 * (missed[miss] * fields + field)
    to[missed[miss]] = number_of(dictionary, bytes, edges[at], edges[at + 1])
  end
end

---The commonest first, and then in their order.
function text.commonest_words(source, separators, k)
  local dictionary, numbers, room = text.new_dictionary(), int32s(BLOCK), BLOCK
  local counts, words = int32s(room), dictionary.strings
  text.each_block(source, separators, 1, function(bytes, edges, rows)
    text.read_strings(bytes, edges, rows, 0, 1, numbers, dictionary)
    if #words >= room then
      local more = int32s(4 * room)
      ffi.copy(more, counts, 4 * room)
      counts, room = more, 4 * room
    end
    local tally = counts
    for row = 0, rows - 1 do
      tally[numbers[row]] = tally[numbers[row]] + 1
    end
  end)
  local best, times = {}, {}
  for number, word in ipairs(words) do
    local at, count = #best + 1, counts[number]
    while at > 1 and (count > times[at - 1] or count == times[at - 1] and word < best[at - 1]) do
      best[at], times[at], at = best[at - 1], times[at - 1], at - 1
    end
    best[at], times[at] = word, count
    best[k + 1], times[k + 1] = nil, nil
  end
  return best, times
end

---LuaJIT compiles this find to the C library's memchr.
function text.line_starts(source)
  local find, room, count, start = string.find, 1024, 0, 0
  local starts = int32s(room)
  repeat
    if count == room then
      local more = int32s(4 * room)
      ffi.copy(more, starts, 4 * room)
      starts, room = more, 4 * room
    end
    starts[count], count = start + 1, count + 1
    start = find(source, "\n", start + 1, true)
  until not start
  return starts, count
end

return text
