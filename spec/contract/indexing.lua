-- LuaJIT's `a[i]` in Lua against the C metamethods, which every other Lua uses. Runs in a child
-- process, compiled or not.
local collector = require("spec.faults.collector")
local core = require("parprim.core")
local dtypes = require("spec.support.dtypes")
local ffi = require("ffi")
local list = require("spec.support.list")
local pp = require("parprim")

local indexing = {}

local c_get, c_set = unpack(core.settings.c_metamethods)
assert(core.array_metatable.__index ~= c_get, "arrays are indexed in C")

local int64, uint64 = ffi.typeof("int64_t"), ffi.typeof("uint64_t")

local REPEATS = 200 -- enough for a loop to be compiled

--- A new function each time, so that it is compiled for its own first input.
local function loop(body)
  return assert(load("local n, a, b, c = ... for i = 1, n do " .. body .. " end"))
end

local function show(value)
  if type(value) == "number" then
    return bit.tohex(ffi.cast("uint64_t *", ffi.new("double[1]", value))[0])
  end
  return tostring(value)
end
jit.off(show)

local function from_words(ctype, words, dtype)
  local memory = ffi.new(ctype .. "[?]", #words, words)
  return pp.frombytes(ffi.string(memory, ffi.sizeof(memory)), dtype)
end

local function check_reads(a)
  local values = {}
  loop("b[i] = a[i]")(#a + 2, a, values)
  for i = 1, #a + 2 do
    local got, expected = show(values[i]), show(c_get(a, i))
    assert(got == expected, ("%s[%d] is %s, not %s"):format(a.dtype, i, got, expected))
  end
end

--- Each word in a loop that is compiled for it, and then all in one loop.
local function check_words(ctype, words, dtype)
  for _, word in ipairs(words) do
    jit.flush()
    check_reads(from_words(ctype, list.repeated(REPEATS, word), dtype))
  end
  local mixed = list.build(REPEATS * #words, function(i)
    return words[i % #words + 1]
  end)
  check_reads(from_words(ctype, mixed, dtype))
end

local function check_stores(values, dtype)
  local a, expected = pp.zeros(#values, dtype), pp.zeros(#values, dtype)
  loop("a[i] = b[i]")(#values, a, values)
  for i, value in ipairs(values) do
    c_set(expected, i, value)
  end
  assert(a:tobytes() == expected:tobytes(), ("storing %s in %s"):format(values[1], dtype))
end

function indexing.float16()
  local all = from_words("uint16_t", list.range(0, 65535), "float16")
  check_reads(all)
  -- Every value, the tie above it, and the doubles on either side of that tie.
  local values = { 65519.999, 5e-324, math.huge, 0 / 0, -(0 / 0) }
  for i = 1, 0x7bff do
    local tie = (c_get(all, i) + c_get(all, i + 1)) / 2
    for _, value in ipairs({ c_get(all, i), tie, tie * (1 - 2 ^ -52), tie * (1 + 2 ^ -52) }) do
      values[#values + 1] = value
    end
  end
  for i = 1, #values do
    values[#values + 1] = -values[i]
  end
  check_stores(values, "float16")
end

function indexing.nans()
  local words64, words32 = {}, {}
  -- Infinities, signalling and quiet NaNs, and those whose top bits are LuaJIT's tags of types.
  for sign = 0, 1 do
    for top = 0, 31 do
      for _, rest in ipairs({ 0, 1 }) do
        words64[#words64 + 1] = uint64(0x7ff + sign * 0x800) * 2 ^ 52 + top * 2 ^ 47 + rest
        words32[#words32 + 1] = (0xff + sign * 0x100) * 2 ^ 23 + top * 2 ^ 18 + rest
      end
    end
  end
  check_words(
    "uint64_t",
    { -1, uint64(0x7ff00001) * 2 ^ 32, uint64(0x7ff) * 2 ^ 52 - 1, unpack(words64) },
    "float64"
  )
  check_words("uint32_t", { 2 ^ 32 - 1, 0x7f7fffff, unpack(words32) }, "float32")
end

local function around_powers(ctype)
  local values = {}
  for _, power in ipairs({ 0, 7, 8, 31, 32, 53, 54, 63 }) do
    for step = -1, 1 do
      local value = bit.lshift(uint64(1), power) + step
      values[#values + 1] = ffi.cast(ctype, value)
      values[#values + 1] = ffi.cast(ctype, -value)
    end
  end
  return values
end

function indexing.wide_reads()
  check_words("int64_t", around_powers("int64_t"), "int64")
  check_words("int64_t", around_powers("int64_t"), "uint64")
end

function indexing.stores()
  local values = { 0.5, 0 / 0, math.huge, -math.huge, true, int64, ffi.new("int", 1) }
  for _, group in ipairs({
    { 2 ^ 53 + 2, 2 ^ 63 - 2 ^ 10, 2 ^ 63, -2 ^ 63, -2 ^ 63 - 2 ^ 11, 2 ^ 64 - 2 ^ 11, 2 ^ 64, -1 },
    -- Through a double these two would round to another float32.
    {
      int64(2 ^ 60 + 2 ^ 36) + 1,
      uint64(2 ^ 63 + 2 ^ 39) + 1,
      ffi.cast("long", -3),
      int64(11),
      uint64(12),
    },
    { ffi.new("int64_t &", ffi.new("int64_t[1]")) },
    around_powers("int64_t"),
    around_powers("uint64_t"),
  }) do
    for _, value in ipairs(group) do
      values[#values + 1] = value
    end
  end
  for _, dtype in ipairs(dtypes.all) do
    local a = pp.zeros(REPEATS, dtype)
    local valid = dtype == "bool" and true or int64(1)
    for _, value in ipairs(values) do
      jit.flush()
      local stores = list.repeated(REPEATS, value)
      if pcall(c_set, a, 1, value) then
        check_stores(stores, dtype)
      else
        stores = list.repeated(REPEATS, valid)
        stores[REPEATS] = value
        assert(
          not pcall(loop("a[i] = b[i]"), REPEATS, a, stores),
          tostring(value) .. " in " .. dtype
        )
      end
    end
  end
end

function indexing.keys()
  local keys = {
    0,
    1,
    20,
    21,
    -1,
    1.5,
    0 / 0,
    2 ^ 53,
    int64(2),
    int64(11),
    uint64(12),
    uint64(21),
    int64(-1),
    uint64(0) - 1,
    true,
  }
  for _, key in ipairs({ "dtype", "device", "sum", "none", "1", int64, ffi.new("int", 1) }) do
    keys[#keys + 1] = key
  end
  for _, dtype in ipairs(dtypes.all) do
    local a = pp.range(1, 20):astype(dtype)
    for _, key in ipairs(keys) do
      local got = {}
      jit.flush()
      loop("c[1] = a[b]")(REPEATS, a, key, got)
      assert(show(got[1]) == show(c_get(a, key)), ("%s[%s]"):format(dtype, key))
      assert(pcall(loop("a[b] = c"), REPEATS, a, key, a[1]) == pcall(c_set, a, key, a[1]))
    end
  end
end

--- The compiler may keep the bits that it read from an element, though a float was stored there.
function indexing.overwritten_nans()
  for _, dtype in ipairs({ "float32", "float64" }) do
    local a = pp.zeros(1, dtype)
    local pointer = ffi.cast(dtype == "float32" and "float *" or "double *", a:pointer())
    for _, target in ipairs({ "a[c]", "b[c - 1]" }) do
      local body = "%s = 0 / 0 assert(a[1] ~= a[1]) %s = i assert(a[1] == i)"
      loop(body:format(target, target))(REPEATS, a, pointer, 1)
      -- Here the bits are a NaN's when the loop is compiled, and whenever it goes round.
      body = "local x = a[1] %s = i assert(x ~= x and a[1] == i) %s = 0 / 0"
      a[1] = 0 / 0
      loop(body:format(target, target))(REPEATS, a, pointer, 1)
    end
  end
end

function indexing.wrapped_memory()
  local ints = ffi.new("int32_t[1]")
  local union = ffi.new("union { int32_t ints[1]; uint16_t halves[2]; }")
  for _, pair in ipairs({
    { ints, pp.wrap(ints, 4, "uint8") },
    { ints, pp.wrap(ffi.cast("uint16_t *", ints), 2, "uint16") },
    { union.ints, pp.wrap(union.halves, 2, "uint16") },
  }) do
    local whole, part = pp.wrap(pair[1], 1, "int32"):fill(0), pair[2]
    loop("local x = b[1] a[1] = i assert(b[1] == i and x == i - 1)")(REPEATS, whole, part)
  end
  local record = ffi.new("struct { int32_t low; }")
  local low_half = pp.wrap(record, 2, "uint16")
  loop("local x = a[1] b.low = i assert(a[1] == i and x == i - 1)")(REPEATS, low_half, record)
  record.low = 0
  loop("local x = b.low a[1] = i assert(b.low == i and x == i - 1)")(REPEATS, low_half, record)
end

--- Every allocation runs a finaliser, and the nth of those frees the array.
function indexing.freed_meanwhile()
  local a, countdown
  local function count_down()
    countdown = countdown - 1
    if countdown == 0 then
      a:free()
    else
      collector.with_finaliser(count_down)
    end
  end
  collector.take_whole_cycles(1)
  for _, case in ipairs({
    { 0 / 0, "float64" },
    { 0 / 0, "float32" },
    { 1.5, "float16" },
    { int64(2 ^ 60), "uint64" },
  }) do
    local value, dtype = case[1], case[2]
    for nth = 1, 30 do
      a, countdown = pp.full(2 ^ 16, value, dtype), nth
      collector.leave_finaliser(count_down)
      local _, message = pcall(function()
        while true do
          local got = a[2 ^ 15]
          assert(got == value or (got ~= got and value ~= value), "a wrong element")
          a[2 ^ 15] = value
          assert(#a == 2 ^ 16 and a.dtype == dtype, "a wrong field")
        end
      end)
      assert(message:find("was freed$"), message)
    end
  end
end

--- Whatever was indexed before, a loop over float64s becomes one trace that never leaves itself.
function indexing.later_loops()
  local ones = pp.full(REPEATS, 1)
  for _, earlier in ipairs({
    { "c = a[i]", pp.full(REPEATS, 0 / 0) },
    { "c = a[i]", pp.full(REPEATS, 1, "float16") },
    { "a[i] = a[i]", pp.full(REPEATS, int64(2 ^ 60), "int64") },
    { "c = a[n + i], a.dtype, a.sum, #a", ones },
    { "c = a[true]", ones },
    { "a[i] = '7'", pp.range(1, REPEATS) },
    { "pcall(function() a[0] = 1 end)", ones },
  }) do
    jit.flush()
    for _ = 1, 10 do
      loop(earlier[1])(REPEATS, earlier[2])
    end
    local later, link = loop("a[i] = " .. ("a[i] * "):rep(20) .. "1"), nil
    local function watch(event, trace, func)
      if event == "stop" and func == later then
        link = link or require("jit.util").traceinfo(trace).linktype
      end
    end
    jit.attach(watch, "trace")
    for _ = 1, 10 do
      later(REPEATS, ones)
    end
    jit.attach(watch)
    assert(link == "loop", ("after `%s`: %s"):format(earlier[1], link))
  end
end

return indexing
