local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local pp = require("parprim")
local refusal = require("spec.support.refusal")
local runtime = require("spec.support.runtime")

local ODD, LARGEST = "9007199254740993", "18446744073709551615" -- 2^53 + 1 and 2^64 - 1
local BEYOND_DOUBLES = {
  int64 = { ODD, "-" .. ODD, "9007199254740994", dtypes.extremes("int64") },
  uint64 = { ODD, "9223372036854775807", "9223372036854775808", LARGEST },
}
local int64, uint64 = runtime.int64, runtime.uint64

describe("64-bit elements #device", function()
  it("are plain numbers up to 2^53 in magnitude", function()
    local a = device.array({ "9007199254740992", "-9007199254740992" }, "int64")
    expect.list({ 2 ^ 53, -2 ^ 53 }, { a[1], a[2] })
    expect.list({ 2 ^ 53, -2 ^ 53 }, a:totable())
    expect.list({ 2 ^ 53 }, { a:slice(1, 1):astype("uint64")[1] })
  end)

  for _, dtype in ipairs({ "int64", "uint64" }) do
    local decimals = BEYOND_DOUBLES[dtype]

    it("pass through decimal strings exactly in " .. dtype, function()
      local a = device.array(decimals, dtype)
      expect.bytes(dtype, dtypes.pack(decimals, dtype), a)
      assert.same(decimals, a:tostrings())
    end)

    if runtime.has_int64 then
      it("are read and stored as this Lua's own integers in " .. dtype, function()
        local values = list.map(decimals, runtime[dtype])
        local a = device.array(decimals, dtype)
        expect.list(values, a:totable())
        assert.same(decimals, device.array(values, dtype):tostrings())
        for i, value in ipairs(values) do
          assert.equal(tostring(value), tostring(a[i]))
          local stored = device.zeros(2, dtype)
          stored:slice(2):fill(value)
          stored[1] = value
          assert.same({ decimals[i], decimals[i] }, stored:tostrings())
        end
      end)
    else
      it("raise rather than round when read beyond 2^53 in " .. dtype, function()
        local a = device.array(decimals, dtype)
        for i, decimal in ipairs(decimals) do
          refusal.of_read(decimal, a, i)
        end
        refusal.of_method("totable")(ODD, a)
      end)
    end
  end

  it("are looked up exactly by a list of plain numbers", function()
    local keys = device.array({ ODD, "1152921504606846976" }, "int64")
    expect.array("bool", { false, true }, pp.isin({ 2 ^ 53, 2 ^ 60 }, keys))
    assert.is_false(pp.set(device.array({ LARGEST }, "uint64")):contains(-1.0))
  end)
end)

if runtime.has_int64 then
  describe("a 64-bit integer beyond 2^53", function()
    it("makes its list int64", function()
      local a = pp.array({ 1, -2.0, int64(ODD) })
      assert.same({ "int64", { "1", "-2", ODD } }, { a.dtype, a:tostrings() })
      assert.equal("int64", pp.full(1, int64("-" .. ODD)).dtype)
      expect.list({ int64(ODD), 1 }, pp.block.rotate({ 1, int64(ODD) }, 1))
    end)

    it("makes its list uint64 if another value needs that", function()
      local a = pp.array({ int64(ODD), 2 ^ 63 })
      assert.same({ "uint64", { ODD, "9223372036854775808" } }, { a.dtype, a:tostrings() })
    end)

    it("makes a fraction in its list an error, before or after it", function()
      refusal.of("array")({ "2", "0.5" }, { int64(ODD), 0.5 })
      refusal.of("array")({ "1", "0.5" }, { 0.5, int64(ODD) })
      refusal.of("array")("2", { int64(ODD), 1e30 })
    end)

    it(
      "is refused by a narrow integer dtype, and rounded once in arithmetic with floats",
      function()
        refusal.of("array")(ODD, { int64(ODD) }, "int32")
        refusal.of_store(ODD, pp.zeros(1, "uint32"), 1, int64(ODD))
        expect.array("float64", { 2 ^ 53 }, pp.zeros(1) + { int64(ODD) })
        local above_tie = int64("1152921573326323713") -- 2^60 + 2^36 + 1
        expect.array("float32", { 2 ^ 60 + 2 ^ 37 }, pp.zeros(1, "float32") + { above_tie })
        assert.is_true(pp.full(1, 2 ^ 60 + 2 ^ 37, "float32"):transform("==", { above_tie })[1])
      end
    )

    it("is its own key", function()
      local set = pp.set({ int64(ODD), 5 })
      assert.same({ true, false }, { set:contains(int64(ODD)), set:contains(2 ^ 53) })
      assert.same({ false, true }, pp.isin({ int64(ODD), 5 }, { 2 ^ 53, 5, 0.5 }))
      expect.array(
        "bool",
        { true, false },
        pp.isin(pp.array({ ODD, 0 }, "int64"), { 0.5, int64(ODD) })
      )
    end)

    it("bounds a range exactly", function()
      local least, greatest = dtypes.extremes("int64")
      assert.same({ ODD, "9007199254740994" }, pp.range(int64(ODD), int64(ODD) + 1):tostrings())
      local wide = pp.range(int64(least), int64(greatest), { step = int64(greatest) })
      assert.same({ least, "-1", "9223372036854775806" }, wide:tostrings())
      local top = pp.range(uint64(LARGEST) - 1, uint64(LARGEST), "uint64")
      assert.same({ "18446744073709551614", LARGEST }, top:tostrings())
    end)

    it("is too long for a length", function()
      refusal.of("zeros")(ODD, int64(ODD))
    end)
  end)
end

if runtime.has_integers then
  describe("a Lua integer", function()
    it("is what every integer dtype gives", function()
      for _, dtype in ipairs(dtypes.numbers) do
        local a, kind = pp.full(1, 1.0, dtype), dtypes.is_float(dtype) and "float" or "integer"
        assert.same({ kind, kind }, { math.type(a[1]), math.type(a:totable()[1]) })
      end
    end)

    it("stands for its bits when negative, beside uint64 only", function()
      local largest = pp.array({ -1 }, "uint64")
      assert.same({ LARGEST }, largest:tostrings())
      assert.is_true(pp.set(largest):contains(-1))
      expect.array("bool", { true }, pp.isin({ -1 }, largest))
      expect.array("bool", { true }, pp.isin(largest, { -1 }))
      refusal.of("array")("-1", { -1 }, "uint32")
      refusal.of("array")("1", { -1.0 }, "uint64")
    end)
  end)
end

if runtime.has_ffi then
  local ffi = require("ffi")

  describe("a boxed integer", function()
    it("makes its list int64 even when small, and uint64 only when it must", function()
      expect.array("int64", { 1, 2 }, pp.array({ 1, int64("2") }))
      expect.array("int64", { -1, 2 }, pp.array({ -1, uint64("2") }))
      assert.equal("uint64", pp.array({ 1, uint64(LARGEST) }).dtype)
      refusal.of("array")({}, { -1, uint64(LARGEST) })
    end)

    it("keeps its sign", function()
      refusal.of("array")("-1", { int64("-1") }, "uint64")
      refusal.of("array")(LARGEST, { uint64(LARGEST) }, "int64")
      assert.is_false(pp.set({ uint64(LARGEST) }):contains(int64("-1")))
      assert.is_false(pp.set({ -1 }):contains(uint64(LARGEST)))
    end)

    it("serves wherever a whole number does", function()
      local two, a = int64("2"), pp.range(1, 4, "uint8")
      a[two] = uint64("9")
      assert.equal(9, a[two])
      assert.equal(2, #pp.zeros(two))
      expect.array("uint8", { 9, 3 }, a:slice(two, uint64("3")))
      expect.array("uint8", { 9, 1, 4, 3 }, pp.block.rotate(a, int64("1"), { shape = two }))
      assert.equal(13, pp.trapezoid.area(uint64("8"), two))
      assert.same({ 2 }, pp.subgroup.ballot({ 1, 1 }, { mask = two }))
    end)

    it("is the only cdata that counts as a number", function()
      local others = { ffi.new("int32_t[1]"), ffi.cast("void *", 8), ffi.typeof("int64_t") }
      for _, other in ipairs(others) do
        refusal.of("array")("2", { 1, other })
        refusal.of("zeros")("n", other)
        refusal.of_store({}, pp.zeros(1, "int64"), 1, other)
      end
    end)
  end)
end
