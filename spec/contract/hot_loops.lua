-- Element access repeated until LuaJIT compiles it. Runs in a child process, where the compiler
-- can be switched at any moment, so it needs nothing from busted.
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local pp = require("parprim")
local runtime = require("spec.support.runtime")

local hot_loops = {}

local N = 600

local function cycled(values)
  return list.build(N, function(i)
    return values[i % #values + 1]
  end)
end

local function read_all(a)
  local values = {}
  for i = 1, N do
    values[i] = a[i]
  end
  return values
end

local function write_all(a, values)
  for i = 1, #values do
    a[i] = values[i]
  end
end

local function fails(cause, ...)
  local succeeded, message = pcall(...)
  assert(not succeeded, "expected an error about " .. cause)
  expect.mentions({ "hot_loops.lua", "parprim", cause }, message)
end

local function round_trip(values, dtype)
  local a = pp.zeros(N + 2, dtype):slice(2, -2)
  write_all(a, values)
  expect.list(values, read_all(a), dtype)
  expect.array(dtype, values, pp.array(values, dtype), dtype)
  assert(a:tobytes() == pp.array(values, dtype):tobytes(), dtype)
end

function hot_loops.values()
  for _, dtype in ipairs(dtypes.all) do
    round_trip(cycled(dtypes.samples(dtype)), dtype)
  end
  if runtime.has_int64 then
    round_trip(cycled({ 1, runtime.int64("-9007199254740993"), -2 ^ 53 + 1 }), "int64")
    round_trip(cycled({ 1, runtime.uint64("18446744073709551615") }), "uint64")
  end
  local trues = pp.frombytes(("\1\2\255"):rep(N), "bool")
  expect.list(list.repeated(N, true), read_all(trues))
end

-- LuaJIT keeps its type tags in NaN payloads: an unchecked load could turn into any value.
function hot_loops.nan_payloads()
  for _, dtype in ipairs(dtypes.floats) do
    local low_bytes = ("\255"):rep(dtypes[dtype].width - 2)
    local elements, expected = {}, {}
    for i = 1, N do
      local is_nan = i > N / 2 or i % 50 == 0
      local top_bytes = string.char(255 - i % 15, i % 2 == 0 and 255 or 127)
      elements[i] = is_nan and low_bytes .. top_bytes or dtypes.encode(1.5, dtype)
      expected[i] = is_nan and dtypes.NAN or 1.5
    end
    local a = pp.frombytes(table.concat(elements), dtype)
    expect.list(expected, read_all(a), dtype)
    expect.list(expected, a:totable(), dtype)
  end
end

function hot_loops.checks()
  local ones = list.repeated(N, 1)
  local short = pp.full(N, 7, "uint8"):slice(1, N - 1)
  assert(#read_all(short) == N - 1, "read past the end")
  fails(tostring(N), write_all, short, ones)
  for _, bad in ipairs({ 300, 1.5, -1 }) do
    ones[N] = bad
    fails(tostring(bad), write_all, pp.zeros(N, "uint8"), ones)
  end
end

function hot_loops.float_limits()
  local function check(dtype, kept, refused)
    local a, values = pp.zeros(N, dtype), list.repeated(N, kept[1])
    write_all(a, values)
    assert(a[N] == kept[2], dtype)
    values[N] = refused
    a:fill(1)
    fails(dtype, write_all, a, values)
    assert(a[N - 1] == kept[2] and a[N] == 1, dtype)
  end
  -- The largest finite value, and the tie above it, which would round to infinity.
  for dtype, ends in pairs({
    float16 = { 65504, 65520 },
    float32 = { 2 ^ 128 - 2 ^ 104, 2 ^ 128 - 2 ^ 103 },
  }) do
    for sign = -1, 1, 2 do
      local largest, tie = sign * ends[1], sign * ends[2]
      check(dtype, { tie * (1 - 2 ^ -52), largest }, tie)
      check(dtype, { sign * math.huge, sign * math.huge }, sign * 1e308)
    end
  end
  if runtime.has_int64 then
    for _, dtype in ipairs({ "float32", "float64" }) do
      local exact = { runtime.int64("1152921504606846976"), 2 ^ 60 }
      check(dtype, exact, runtime.int64("9007199254740993"))
      check(dtype, { 1, 1 }, runtime.int64("-9007199254740993"))
    end
  end
end

local function frees_in_mid_loop(a, view)
  local reads = 0
  fails("freed", function()
    for i = 1, N do
      reads = reads + 1 + view[i]
      if i == N - 10 then
        a:free()
      end
    end
  end)
  assert(reads == N - 10, "read after free")
end

function hot_loops.free()
  local a = pp.zeros(N)
  frees_in_mid_loop(a, a:slice(1))
end

function hot_loops.free_owner()
  local a = pp.zeros(N)
  frees_in_mid_loop(a, pp.wrap(a:pointer(), N, "int64", { owner = a }):slice(1))
end

-- A new function each time, so that it is compiled for its own dtypes. It reads before and after
-- each store, and stores the same value again after another's store.
local SHARING = [[
  local n, writer, reader, values, zero, seen = ...
  for i = 1, n do
    local before = reader[1]
    writer[1] = values[i]
    local after = reader[1]
    reader[1] = zero
    writer[1] = values[i]
    seen[i] = { before, after, reader[1] }
  end
]]

local function check_sharing(writer, reader, values)
  local expected, seen, zero = {}, {}, reader[1]
  for i = 1, #values do
    writer:fill(values[i])
    expected[i] = reader:totable()[1]
  end
  assert((loadstring or load)(SHARING))(#values, writer, reader, values, zero, seen)
  for i = 2, #values do
    local where = ("%s through %s"):format(writer.dtype, reader.dtype)
    expect.list({ expected[i - 1], expected[i], expected[i] }, seen[i], where)
  end
end

function hot_loops.shared_memory()
  local values = list.build(200, function(i)
    return i % 100 + 1
  end)
  for _, pair in ipairs({
    { "int32", "uint16" },
    { "uint16", "int32" },
    { "float32", "int32" },
    { "uint32", "float32" },
    { "int64", "float64" },
    { "uint8", "int64" },
    { "float16", "uint32" },
    { "int32", "uint8" },
  }) do
    local function over(a, dtype)
      return pp.wrap(a:pointer(), 1, dtype, { owner = a })
    end
    local written, read, bytes = pp.zeros(8, pair[1]), pp.zeros(8, pair[2]), pp.zeros(8, "uint8")
    check_sharing(written:slice(1, 1), over(written, pair[2]), values)
    check_sharing(over(read, pair[1]):slice(1), read, values)
    check_sharing(over(bytes, pair[1]), over(bytes, pair[2]), values)
  end
end

return hot_loops
