local calls = require("spec.contract.device_calls").typical
local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local pp = require("parprim")
local refusal = require("spec.support.refusal")

local function takes_out(call)
  return call.results > 0 and (device.is_cpu or not call.cpu_only)
end

local function marked(n, dtype)
  return device.full(n, dtype == "bool" or 99, dtype)
end

for _, call in ipairs(list.filter(calls, takes_out)) do
  describe("out in " .. call.name .. " #device", function()
    local expected, n, dtype

    local function refuses(facts, out)
      call:refuses(facts, call:arguments({ out = out }))
    end

    local function arrays_for(count, other_dtype)
      return list.build(count, function(i)
        return marked(#expected[i], other_dtype or expected[i].dtype)
      end)
    end

    local function check_filled(out, arrays)
      local results = call:run(call:arguments({ out = out }))
      for i = 1, call.results do
        local filled = arrays[i] or expected[i]
        expect.array(filled.dtype, expected[i]:totable(), results[i])
        assert.equal(arrays[i] ~= nil, rawequal(arrays[i], results[i]))
      end
    end

    before_each(function()
      expected = call:run(call:arguments())
      n, dtype = #expected[1], expected[1].dtype
    end)

    it("is an array for the first result, or a list for the first few", function()
      local single = marked(n, dtype)
      check_filled(single, { single })
      for count = 1, call.results do
        local arrays = arrays_for(count)
        check_filled(arrays, arrays)
      end
    end)

    it("has the result's length and dtype", function()
      if call.longer then
        local filled = call:run(call:arguments({ out = marked(n + 1, dtype) }))[1]
        expect.array(dtype, expected[1]:totable(), filled)
      else
        refuses({ "out", tostring(n), tostring(n + 1) }, marked(n + 1, dtype))
      end
      refuses({ "out", tostring(n), tostring(n - 1) }, marked(n - 1, dtype))
      for _, other in ipairs({ "float64", "int16" }) do
        if call.any_out_dtype then
          local out = marked(n, other)
          check_filled(out, { out })
        else
          refuses({ "out", other }, marked(n, other))
        end
      end
    end)

    it("is made of live arrays, and no more of them than results", function()
      local freed, too_many = marked(n, dtype), arrays_for(call.results)
      freed:free()
      too_many[call.results + 1] = marked(n, dtype)
      refuses({ "out", "freed" }, freed)
      refuses("out", too_many)
      refuses("out", expected[1]:totable())
      refuses("out", true)
    end)

    if call.positions then
      it("holds positions in any 32- or 64-bit integer dtype", function()
        for _, position_dtype in ipairs({ "int32", "uint32", "uint64" }) do
          local arrays = arrays_for(call.results, position_dtype)
          check_filled(arrays, arrays)
        end
      end)
    end

    for nth = 2, call.results do
      local name = ("out[%d]"):format(nth)
      it("is called " .. name .. " where that array is at fault", function()
        local arrays = arrays_for(call.results)
        arrays[nth]:free()
        refuses({ name, "freed" }, arrays)
        arrays[nth] = marked(#expected[nth] - 1, expected[nth].dtype)
        refuses({ name, "length" }, arrays)
        arrays[nth] = marked(#expected[nth], "int16")
        refuses({ name, "int16" }, arrays)
      end)
    end

    if call.results == 2 then
      it("is unchanged when its second array is wrong, or overlaps the first", function()
        local first = marked(n, dtype)
        refuses("out", { first, marked(#expected[2] - 1, dtype) })
        refuses("overlap", { first, first:slice(-#expected[2]) })
      end)
    end
  end)
end

describe("out #device", function()
  it("may overlap the input of a shuffle only by being all of it", function()
    local a = device.range(1, 9)
    for _, name in ipairs({ "up", "down" }) do
      local refuses = refusal.of("block." .. name)
      refuses("overlap", a:slice(1, 8), { out = a:slice(2, 9) })
      refuses("overlap", a:slice(5, 9), { out = a:slice(1, 5) })
      refuses("overlap", a, { out = { device.zeros(9, "int64"), a:slice(9) } })
    end
    refusal.of("block.rotate")("overlap", a:slice(1, 8), 1, { out = a:slice(2, 9) })
    refusal.of("block.offset")("overlap", a:slice(2, 9), 1, { out = a:slice(1, 8) })
    pp.block.rotate(a:slice(1, 3), 1, { out = a:slice(1, 3) })
    pp.block.rotate(a:slice(4, 6), 1, { out = a:slice(7, 9) })
    expect.array("int64", { 2, 3, 1, 4, 5, 6, 5, 6, 4 }, a)
  end)

  it("may not be an input anywhere else", function()
    local a, booleans = device.range(1, 3), device.full(3, true)
    local offsets, words = device.array({ 0, 3, 3 }, "int64"), device.full(1, 1, "uint32")
    refusal.of_method("astype")("overlap", a, "int64", { out = a })
    refusal.of("trapezoid.unravel")("overlap", a, 8, { out = a })
    refusal.of("trapezoid.ravel")("overlap", a, 8, 8, { out = a })
    refusal.of("trapezoid.pairs")("overlap", offsets, { out = offsets })
    refusal.of("trapezoid.segmented_threads")("overlap", offsets, { out = offsets })
    refusal.of("subgroup.any")("overlap", booleans, { out = booleans })
    refusal.of("subgroup.all")("overlap", a, { active = booleans, out = booleans })
    refusal.of("subgroup.elect")("overlap", 3, { active = booleans, out = booleans })
    refusal.of("subgroup.ballot")("overlap", words, { out = words })
    refusal.of_method("find")("overlap", pp.set(a), a, { out = a })
  end)

  it("may not be an input that is converted on the way in", function()
    local a = device.range(1, 3, "int32")
    refusal.of("trapezoid.unravel")("overlap", a, 8, { out = a })
  end)

  it("may have another width for each of a pair's positions", function()
    for _, widths in ipairs({ { "int32", "int64" }, { "uint64", "uint32" } }) do
      local i, j = marked(19, widths[1]), marked(19, widths[2])
      pp.trapezoid.pairs(device.array({ 0, 20 }), 1, { out = { i, j } })
      expect.array(widths[1], list.repeated(19, 1), i)
      expect.array(widths[2], list.range(2, 20), j)
    end
  end)

  it("may be too narrow for some position, if it holds those that come up", function()
    local i, j = marked(2, "int32"), marked(2, "int32")
    pp.trapezoid.pairs(device.array({ 0, 2 ^ 32 }), { count = 2, out = { i, j } })
    expect.array("int32", { 1, 1 }, i)
    expect.array("int32", { 2, 3 }, j)
  end)

  it("is refused where its dtype cannot hold the positions", function()
    local offsets = device.array({ 0, 2 ^ 31 }, "int64")
    local last = { first = 2 ^ 31 - 1, count = 1 }
    local function into(dtype)
      return list.merge(last, { out = { marked(1, dtype), marked(1, dtype) } })
    end
    expect.array("uint32", { 2 ^ 31 }, (select(2, pp.trapezoid.pairs(offsets, into("uint32")))))
    refusal.of("trapezoid.pairs")({ "out", "int32" }, offsets, into("int32"))
    local i = device.array({ 99999 }, "int64")
    refusal.of("trapezoid.ravel")("uint32", i, 100000, 100000, { out = marked(1, "uint32") })
    local none = { base = 0, out = marked(1, "uint32") }
    refusal.of_method("find")("uint32", pp.set(offsets), i, none)
  end)

  it("is named when it is freed and the data is a list, as is any other array", function()
    local freed = device.full(2, true)
    freed:free()
    refusal.of("subgroup.any")("out was freed", { 1, 0 }, { out = freed })
    refusal.of("subgroup.any")("active was freed", { 1, 0 }, { active = freed })
    refusal.of("argsort")("offsets was freed", { 1, 0 }, { offsets = freed })
  end)

  it("is returned as an array although the data is a list", function()
    local out = marked(2, "float64")
    assert.is_true(rawequal(out, pp.block.rotate({ 1, 2 }, 1, { out = out })))
    expect.array("float64", { 2, 1 }, out)
  end)
end)

describe("out in copy and to #device", function()
  it("may overlap the array of a copy, from either side", function()
    for _, n in ipairs({ 5, 300000 }) do
      local a = device.range(1, n, "int32")
      a:slice(1, -3):copy({ out = a:slice(3) })
      assert(a:slice(3):tobytes() == pp.range(1, n - 2, "int32"):tobytes())
      a:slice(3):copy({ out = a:slice(1, -3) })
      assert(a:slice(1, -3):tobytes() == pp.range(1, n - 2, "int32"):tobytes())
    end
  end)

  it("gives a copy its dtype and device, and each value is checked", function()
    local a, here = device.array({ 1, 300 }, "int32"), pp.zeros(2, "float16")
    expect.array("float16", { 1, 300 }, a:copy({ out = here }))
    expect.array("int32", { 1, 300 }, here:copy({ out = a:fill(0) }))
    local _, message = pcall(a.copy, a, { out = pp.zeros(2, "int8") })
    expect.mentions({ "300", "int8" }, message)
  end)

  it("takes an array to the device that is named, and no other", function()
    local a, here = device.range(1, 2), pp.zeros(2, "int64")
    assert.is_true(rawequal(here, a:to("cpu", { out = here })))
    expect.array("int64", { 1, 2 }, here:to(device.name, { out = a:fill(0) }))
    if not device.is_cpu then
      refusal.of_method("to")("different devices", a, device.name, { out = here })
    end
  end)
end)

describe("out in the memory of an input", function()
  local VALUES, INPUT_AT, T, F = { 3, 1, 4, 2 }, 40, true, false

  -- The function, its further arguments, the input's dtype, and the result's dtype and values.
  local cases = {
    { "astype", { "int64" }, "int8", "int64", VALUES },
    { "astype", { "int8" }, "int64", "int8", VALUES },
    { "argsort", {}, "int32", "int32", { 2, 4, 1, 3 } },
    { "scan", {}, "int16", "int64", { 3, 4, 8, 10 } },
    { "scan", {}, "uint64", "uint64", { 3, 4, 8, 10 }, in_place = true },
    { "sort", {}, "int16", "int16", { 1, 2, 3, 4 }, in_place = true },
    { "transform", { ">", 2 }, "int32", "bool", { T, F, T, F } },
    { "transform", { ">", 2 }, "uint8", "bool", { T, F, T, F } },
    { "transform", { "/", 2 }, "int64", "float64", { 1.5, 0.5, 2, 1 } },
    { "transform", { "*", 2 }, "int32", "int32", { 6, 2, 8, 4 }, in_place = true },
  }

  for _, case in ipairs(cases) do
    local name, further, from, to, expected = list.unpack(case)
    local input_end, width = INPUT_AT + #VALUES * dtypes[from].width, dtypes[to].width
    local title = ("%s of %s to %s"):format(name, from, to)

    it("is refused just where bytes are shared, in " .. title, function()
      for out_at = 0, 2 * INPUT_AT, width do
        local memory = pp.zeros(3 * INPUT_AT, "uint8")
        local function view(at, dtype)
          return pp.wrap(memory:slice(at + 1):pointer(), #VALUES, dtype, { owner = memory })
        end
        local a = pp.array(VALUES):astype(from, { out = view(INPUT_AT, from) })
        local arguments = { a, list.unpack(further) }
        arguments[#arguments + 1] = { out = view(out_at, to) }
        local is_apart = out_at >= input_end or out_at + #VALUES * width <= INPUT_AT
        if is_apart or (case.in_place and out_at == INPUT_AT) then
          expect.array(to, expected, a[name](list.unpack(arguments)), "out at " .. out_at)
        else
          refusal.of_method(name)("overlap", list.unpack(arguments))
        end
      end
    end)
  end
end)

describe("out for a list's values", function()
  local VALUES = { 5, 5, 2, 7 }

  -- The function, its further arguments, and its results. `nth` is the one that holds the values.
  local cases = {
    { "sort", {}, { { 2, 5, 5, 7 } } },
    { "topk", { 2 }, { { 7, 5 }, { 4, 1 } } },
    { "unique", {}, { { 2, 5, 7 }, { 1, 2, 1 } } },
    { "group", {}, { { 3, 1, 2, 4 }, { 0, 1, 3, 4 }, { 2, 5, 7 } }, nth = 3 },
    { "run_lengths", {}, { { 5, 2, 7 }, { 2, 1, 1 } } },
    { "select", { { true, false, false, true } }, { { 5, 7 } } },
    { "gather", { { 4, 3 } }, { { 7, 2 } } },
    { "column", { 2, 2 }, { { 5, 7 } } },
    { "expand", { { 0, 1, 1, 3, 4 } }, { { 5, 2, 2, 7 } } },
    { "block.offset", { 2 }, { { 2, 7, 2, 7 } } },
    { "block.rotate", { 1 }, { { 5, 2, 7, 5 } } },
    { "block.up", {}, { { 5, 5, 5, 2 } } },
    { "block.down", {}, { { 5, 2, 7, 7 } } },
  }

  for _, case in ipairs(cases) do
    local name, further, expected = list.unpack(case)

    local function arguments(values, dtype)
      local all = { values, list.unpack(further) }
      local out = list.map(expected, function(result, nth)
        return pp.zeros(#result, nth == (case.nth or 1) and dtype or "int64")
      end)
      all[#all + 1] = { out = out }
      return list.unpack(all)
    end

    it("may have any dtype that holds them in " .. name, function()
      for _, dtype in ipairs(dtypes.numbers) do
        local results = { refusal.resolve(name)(arguments(VALUES, dtype)) }
        for nth, values in ipairs(expected) do
          expect.array(nth == (case.nth or 1) and dtype or "int64", values, results[nth], dtype)
        end
      end
      refusal.of(name)({ "300", "int8" }, arguments({ 5, 5, 300, 7 }, "int8"))
    end)

    it("is rounded into after " .. name .. " has read the list as it is", function()
      local function near_1(values)
        return list.map(values, function(value)
          return 1 + value / 2 ^ 30
        end)
      end
      for _, dtype in ipairs({ "float16", "float32" }) do
        local results = { refusal.resolve(name)(arguments(near_1(VALUES), dtype)) }
        for nth, values in ipairs(expected) do
          local is_rounded = nth == (case.nth or 1)
          expect.list(is_rounded and list.repeated(#values, 1) or values, results[nth]:totable())
        end
      end
      local succeeded, message =
        pcall(refusal.resolve(name), arguments({ 5e5, 5e5, 2e5, 7e5 }, "float16"))
      assert.is_false(succeeded)
      expect.mentions({ "float16", "infinite" }, message)
    end)
  end
end)

describe("out where the result is no array", function()
  local options = { out = pp.zeros(1, "int64") }

  it("is refused for a single value", function()
    local a, facts = pp.range(1, 3), { "out", "single value" }
    for _, name in ipairs({ "sum", "min", "max", "argmin", "argmax" }) do
      refusal.of(name)(facts, a, options)
    end
    refusal.of("reduce")(facts, a, "xor", options)
    refusal.of("searchsorted")(facts, a, 2, options)
    refusal.of("searchsorted")(facts, { "a" }, "b", options)
    refusal.of("trapezoid.unravel")(facts, 1, 8, options)
    refusal.of("trapezoid.ravel")(facts, 1, 2, 8, options)
    refusal.of_method("contains")(facts, pp.set(a), 2, options)
    refusal.of_method("find")(facts, pp.set(a), 2, options)
  end)

  it("is refused for strings", function()
    local facts = { "out", "list" }
    for _, name in ipairs({ "sort", "unique", "run_lengths" }) do
      refusal.of(name)(facts, { "a" }, options)
    end
    refusal.of("topk")(facts, { "a" }, 1, options)
    refusal.of("select")(facts, { "a" }, { true }, options)
    refusal.of("gather")(facts, { "a" }, { 1 }, options)
    local out = { pp.zeros(1, "int64"), pp.zeros(2, "int64"), pp.zeros(1, "int64") }
    refusal.of("group")(facts, { "a" }, { out = out })
  end)
end)
