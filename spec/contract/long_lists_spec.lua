-- LuaJIT converts long lists in compiled loops, which must keep every rule that short ones follow.
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local pp = require("parprim")
local refusal = require("spec.support.refusal")
local runtime = require("spec.support.runtime")

local N = 2500 -- more than two of the batches in which a list is filled
local refuses = refusal.of("array")

local function numbers(changes)
  local values = list.range(1, N)
  for _, key in ipairs(list.keys(changes or {})) do
    values[key] = changes[key]
  end
  return values
end

describe("a long list", function()
  it("may have table.pack's n, if that is its length", function()
    expect.array("float64", numbers(), pp.array(numbers({ n = N })))
    refuses({ "stray", "n" }, numbers({ n = N - 1 }))
    refuses("hole", numbers({ n = N + 1 }))
    refuses({ "stray", "n" }, numbers({ n = "many" }))
    refuses({ "stray", "size" }, numbers({ n = N, size = N }))
  end)

  it("may have a metatable, which fills no hole and hides no length", function()
    local filler = { __index = numbers() }
    expect.array("float64", numbers(), pp.array(setmetatable(numbers(), filler)))
    local holed = numbers()
    holed[700] = nil
    refuses({ "hole", "700" }, setmetatable(holed, filler))
    refusal.of("sort_by")({ "hole", "700" }, holed, math.abs)
    local function wrong_length()
      return N + 1
    end
    refuses("proxy", setmetatable(numbers(), { __len = wrong_length }))
  end)

  it("is sorted in place without its __newindex", function()
    local values = setmetatable(numbers({ [1] = N, [N] = 1 }), { __newindex = error })
    expect.list(numbers(), pp.sort(values, { out = values }))
  end)

  it("comes back with its infinities, its zeros and NaNs of any payload", function()
    local special = { math.huge, -math.huge, dtypes.NEGATIVE_ZERO, dtypes.NAN }
    local expected = list.build(N, function(i)
      return special[(i - 1) % 4 + 1]
    end)
    for _, dtype in ipairs({ "float16", "float32", "float64" }) do
      local nan = ("\255"):rep(dtypes[dtype].width)
      local bytes = (dtypes.pack(list.sub(special, 1, 3), dtype) .. nan):rep(N / 4)
      expect.list(expected, pp.frombytes(bytes, dtype):totable(), dtype)
    end
  end)

  it("comes back with one NaN of an odd payload, wherever it is", function()
    local length, zero = 39, ("\0"):rep(8)
    for place = 1, length do
      local bytes = zero:rep(place - 1) .. ("\255"):rep(8) .. zero:rep(length - place)
      local expected = list.build(length, function(i)
        return i == place and dtypes.NAN or 0
      end)
      expect.list(expected, pp.frombytes(bytes, "float64"):totable())
    end
  end)
end)

if not runtime.has_int64 then
  return
end

describe("a long list of 64-bit integers", function()
  local ID, LOWEST, HIGHEST = "9007199254740993", "-9223372036854775808", "18446744073709551615"
  local id, lowest = runtime.int64(ID), runtime.int64(LOWEST)

  local function decimals(changes)
    return list.merge(list.map(numbers(), tostring), changes)
  end

  it("is int64 among whole numbers, wherever they stand, and comes back the same", function()
    for _, at in ipairs({ 1, 1500, N - 1 }) do
      local values = numbers({ [at] = id, [at + 1] = lowest })
      local a = pp.array(values)
      assert.equal("int64", a.dtype)
      assert.same(decimals({ [at] = ID, [at + 1] = LOWEST }), a:tostrings())
      expect.list(values, a:totable())
    end
  end)

  it("names a fraction, and what a narrower dtype cannot hold", function()
    refuses({ "values[9]", "0.5" }, numbers({ [5] = id, [9] = 0.5 }))
    refuses({ "values[5]", ID }, numbers({ [5] = id }), "int32")
  end)

  it("keeps the sign of a zero among them as floats", function()
    local a = pp.array(numbers({ [1] = id - 1, [2] = dtypes.NEGATIVE_ZERO }), "float64")
    expect.array("float64", { 2 ^ 53, dtypes.NEGATIVE_ZERO }, a:slice(1, 2))
  end)

  it("is looked up exactly", function()
    local found = pp.set(pp.array({ ID, 7 }, "int64")):find(numbers({ [1] = 2 ^ 53, [2] = id }))
    assert.same({ 0, 1, 0, 0, 0, 0, 2, 0 }, list.sub(found, 1, 8))
  end)

  if runtime.has_ffi then
    local ffi, highest = require("ffi"), runtime.uint64(HIGHEST)

    it("is uint64 if a value needs it, and then holds none that is negative", function()
      local values = numbers({ [900] = highest, [901] = runtime.uint64(ID) })
      local a = pp.array(values)
      assert.same(decimals({ [900] = HIGHEST, [901] = ID }), a:tostrings())
      assert.same(
        { HIGHEST .. "ULL", ID .. "ULL" },
        list.map(list.sub(a:totable(), 900, 901), tostring)
      )
      refuses({ "values[3]", "-1" }, numbers({ [3] = -1, [900] = highest }))
    end)

    it("tells a boxed number from the type with that id, and from a reference", function()
      local int64 = ffi.typeof("int64_t")
      local boxes = list.map(numbers(), function(number)
        return int64(number)
      end)
      expect.array("int64", numbers(), pp.array(boxes))
      for _, alien in ipairs({ int64, ffi.new("int64_t &", ffi.new("int64_t[1]")) }) do
        boxes[2000] = alien
        refuses({ "values[2000]", "cdata" }, boxes)
      end
    end)
  end
end)
