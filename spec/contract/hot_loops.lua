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

function hot_loops.free()
  local a = pp.zeros(N)
  local view, reads = a:slice(1), 0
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

return hot_loops
