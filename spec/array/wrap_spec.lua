local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local pp = require("parprim")
local refusal = require("spec.support.refusal")
local runtime = require("spec.support.runtime")

local refuses = refusal.of("wrap")

describe("pp.wrap over an array's pointer #device", function()
  local function alias(a, n, dtype)
    return pp.wrap(a:pointer(), n, dtype, device.options({ owner = a }))
  end

  it("shares the memory in every dtype", function()
    for _, dtype in ipairs(dtypes.all) do
      local a, value = device.zeros(4, dtype), dtype == "bool" or 5
      alias(a:slice(2), 2, dtype):fill(value)
      local zero, filled = device.zeros(1, dtype):tobytes(), dtypes.encode(value, dtype)
      expect.bytes(dtype, zero .. filled .. filled .. zero, a)
      expect.bytes(dtype, a:tobytes(), alias(a, 4, dtype))
    end
  end)

  it("gives back the pointer it was given", function()
    local a = device.zeros(4)
    assert.equal("userdata", type(a:pointer()))
    assert.equal(a:pointer(), alias(a, 8, "int32"):pointer())
  end)

  it("never frees the memory", function()
    local a = device.range(1, 3)
    local wrapped = alias(a, 3, "int64")
    wrapped:free()
    alias(a, 3, "int64")
    runtime.collect()
    refusal.of_read("freed", wrapped, 1)
    expect.array("int64", { 1, 2, 3 }, a)
  end)

  it("holds any nonzero bool byte true", function()
    local booleans = alias(device.frombytes(("\1\2\128\255"):rep(16), "uint8"), 64, "bool")
    local ones = ("\1"):rep(64)
    expect.bytes("uint8", ones, booleans:astype("uint8"))
    expect.bytes("bool", ones, pp.subgroup.all_equal(booleans, { active = booleans }))
  end)

  it("is seen to overlap the array", function()
    local a = device.range(1, 8)
    refusal.of("block.up")("overlap", a:slice(2), { out = alias(a, 7, "int64") })
  end)

  it("refuses misaligned memory", function()
    local bytes = device.zeros(64, "uint8")
    for _, dtype in ipairs(dtypes.all) do
      local width = dtypes[dtype].width
      assert.equal(2, #alias(bytes:slice(1 + width), 2, dtype))
      if width > 1 then
        refuses("misaligned", bytes:slice(1 + width / 2):pointer(), 2, dtype, device.options())
      end
    end
  end)

  it("refuses bad arguments", function()
    local a = device.zeros(4)
    refuses({ "n", "-1" }, a:pointer(), -1, "uint8")
    refuses({ "n", "1099511627777" }, a:pointer(), 2 ^ 40 + 1, "uint8")
    refuses("dtype", a:pointer(), 4)
    refuses("memory", nil, 1, "uint8")
    for _, other in ipairs({ 4096, "bytes", {}, io.stdout, a }) do
      refuses("memory", other, 1, "uint8")
    end
  end)
end)

describe("pp.wrap", function()
  it("is read-only over the memory of a read-only owner, and over no other", function()
    local path = os.tmpname()
    assert(pp.save(path, pp.range(1, 4)))
    local mapped, other = pp.load(path, { mmap = true }), pp.zeros(2, "int32")
    os.remove(path)
    local words = pp.wrap(mapped:slice(4):pointer(), 2, "int32", { owner = mapped })
    refusal.of_method("fill")("read-only", words, 1)
    expect.array("int32", { 4, 0 }, words)
    pp.wrap(other:pointer(), 2, "int32", { owner = mapped }):fill(1)
    expect.array("int32", { 1, 1 }, other)
  end)

  it("keeps the owner as long as the array or a view of it lives, and no longer", function()
    local watched, held = setmetatable({}, { __mode = "v" }), {}
    local function make_view()
      local owner = { pp.range(1, 4) }
      watched.owner = owner
      held.view = pp.wrap(owner[1]:pointer(), 4, "int64", { owner = owner }):slice(2):slice(2)
    end
    make_view()
    runtime.collect()
    assert.is_true(watched.owner ~= nil)
    assert.equal(3, held.view[1])
    held.view = nil
    runtime.collect()
    assert.is_true(watched.owner == nil)
  end)
end)

if runtime.has_ffi then
  local ffi = require("ffi")

  describe("pp.wrap over FFI memory", function()
    it("shares arrays, pointers and structs", function()
      local memory = ffi.new("int32_t[?]", 4, { 1, 2, 3, 4 })
      local a = pp.wrap(memory, 4, "int32")
      memory[0], a[4] = 10, 40
      expect.array("int32", { 10, 2, 3, 40 }, a)
      assert.equal(40, memory[3])
      expect.array("int32", { 2, 3 }, pp.wrap(memory + 1, 2, "int32"))
      assert.is_true(ffi.cast("int32_t *", a:slice(3):pointer()) == memory + 2)
      local point = ffi.new("struct { float x, y; }", 1.5, 2.5)
      expect.array("float32", { 1.5, 2.5 }, pp.wrap(point, 2, "float32"))
    end)

    it("does not take a pointer's own size for its memory's", function()
      local memory = ffi.new("double[100]")
      assert.equal(100, #pp.wrap(ffi.cast("double *", memory), 100, "float64", { owner = memory }))
    end)

    it("shares a struct's member of variable length", function()
      local record = ffi.new("struct { int32_t count; int32_t items[?]; }", 2)
      pp.wrap(record.items, 2, "int32", { owner = record }):fill(7)
      assert.same({ 0, 7, 7 }, { record.count, record.items[0], record.items[1] })
    end)

    it("shares volatile memory, and only reads it if it is const too", function()
      local memory = ffi.new("volatile int32_t[2]")
      pp.wrap(memory, 2, "int32"):fill(7)
      local constant = pp.wrap(ffi.cast("const volatile int32_t *", memory), 2, "int32")
      expect.array("int32", { 7, 7 }, constant)
      refusal.of_method("fill")("read-only", constant, 1)
      assert.equal(7, memory[1])
    end)

    it("keeps the memory alive", function()
      local released = false
      local function make_view()
        local memory = ffi.gc(ffi.new("double[3]", 1, 2, 3), function()
          released = true
        end)
        return pp.wrap(memory, 3, "float64"):slice(2)
      end
      local view = make_view()
      runtime.collect()
      assert.is_false(released)
      expect.array("float64", { 2, 3 }, view)
    end)

    it("refuses memory that is too short, misaligned, null or no memory", function()
      refuses("5", ffi.new("int32_t[4]"), 5, "int32")
      refuses("3", ffi.new("int32_t[?]", 4), 3, "int64")
      refuses("3", ffi.new("uint8_t[8]"), 3, "int32")
      refuses("3", ffi.new("struct { float x, y; }"), 3, "float32")
      local memory = ffi.new("double[4]")
      refuses("misaligned", ffi.cast("char *", memory) + 4, 1, "float64")
      refuses("null", ffi.cast("void *", 0), 1, "uint8")
      refuses("memory", runtime.int64("4096"), 1, "uint8")
      refuses("memory", ffi.typeof("double[4]"), 1, "uint8")
    end)
  end)
end
