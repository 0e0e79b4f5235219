local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local model = require("spec.set.model")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local runtime = require("spec.support.runtime")
local sweep = require("spec.support.sweep")

local METHODS = { "auto", "hash", "linear" }
local NAN, NEGATIVE_ZERO = dtypes.NAN, dtypes.NEGATIVE_ZERO
local T, F = true, false

describe("membership of numbers #device", function()
  local function check(values, value_dtype, keys, key_dtype, methods)
    local positions, found, distinct = model.look_up(values, keys)
    local context = ("%d %s among %d %s"):format(#values, value_dtype, #keys, key_dtype)
    local a = sweep.guarded(dtypes.pack(values, value_dtype), value_dtype)
    local b = sweep.guarded(dtypes.pack(keys, key_dtype), key_dtype)
    local booleans = { sweep.result(found, "bool") }
    sweep.check("contains, " .. context, booleans, function(out)
      local set = pp.set(b)
      expect.list({ distinct }, { #set }, context)
      return set:contains(a, { out = out })
    end)
    sweep.check("find, " .. context, { sweep.result(positions, "int64") }, function(out)
      return pp.set(b):find(a, { out = out })
    end)
    for _, method in ipairs(methods or METHODS) do
      sweep.check(method .. " isin, " .. context, booleans, function(out)
        return pp.isin(a, b, { method = method, out = out })
      end)
    end
  end

  local function palette(dtype)
    local extras = { NAN, 2 ^ 62, 2 ^ 63, -2 ^ 63, 2 ^ 64, list.unpack(list.range(3, 40)) }
    local values = dtypes.samples(dtype)
    for _, value in ipairs(extras) do
      values[#values + 1] = dtypes.holds(dtype, value) and value or nil
    end
    return values
  end

  for seed, dtype in ipairs(dtypes.numbers) do
    it(dtype .. " follows the model at lengths around each vector size", function()
      local random, choices, lengths = prng.new(seed), palette(dtype), sweep.short_lengths(dtype)
      for i, n in ipairs(lengths) do
        check(
          random:picks(n, choices),
          dtype,
          random:picks(lengths[#lengths + 1 - i], choices),
          dtype
        )
      end
    end)

    it(dtype .. " keys match values of every dtype by exact value", function()
      for _, value_dtype in ipairs(dtypes.numbers) do
        check(palette(value_dtype), value_dtype, palette(dtype), dtype)
        check(palette(value_dtype), value_dtype, { 0, 1, 100 }, dtype)
      end
    end)

    it(dtype .. " follows the model around a chunk", function()
      local random, choices = prng.new(seed), palette(dtype)
      check(
        random:picks(sweep.long_lengths[seed % 4 + 1], choices),
        dtype,
        random:picks(20, choices),
        dtype
      )
    end)
  end

  it("answers once for each bit pattern of many narrow values", function()
    local random = prng.new(3)
    for _, key_count in ipairs({ 0, 8, 9, 300 }) do
      check(random:ints(1100, 0, 255), "uint8", random:ints(key_count, -9, 260), "int32")
      check(random:ints(1100, -128, 127), "int8", random:ints(key_count, -128, 127), "float32")
    end
    for _, dtype in ipairs({ "int16", "float16" }) do
      local choices, keys = palette(dtype), { NAN, -1, 0, 7, 0.5, -32768 }
      local positions, found = model.look_up(choices, keys)
      local copies = math.ceil((device.is_cpu and 2 ^ 18 or 99) / #choices)
      local values = device.frombytes(dtypes.pack(choices, dtype):rep(copies), dtype)
      sweep.setups(dtype, function(setup)
        local isin, find =
          pp.isin(values, device.array(keys)), pp.set(device.array(keys)):find(values)
        expect.bytes("bool", dtypes.pack(found, "bool"):rep(copies), isin, setup)
        expect.bytes("int64", dtypes.pack(positions, "int64"):rep(copies), find, setup)
      end)
    end
  end)

  it("finds first occurrences among many repeated keys", function()
    local random, n = prng.new(1), 2 * sweep.CHUNK + 1
    check(
      random:ints(n, -n, n),
      "int64",
      random:ints(n, -sweep.CHUNK, sweep.CHUNK),
      "int64",
      { "auto" }
    )
  end)

  it("finds many values among about as many keys as a perfect hash takes", function()
    local random = prng.new(2)
    local values = random:ints(5000, -20, 300)
    for _, count in ipairs({ 0, 255, 256 }) do
      check(values, "int64", list.range(1, count), "int64", {})
    end
  end)

  it("finds first occurrences among keys that any number of threads insert", function()
    local random = prng.new(7)
    for _, distinct in ipairs({ 30, 700, 9000 }) do
      local keys = list.map(random:ints(2 * distinct, 1, distinct), function(key)
        return key * 1000003
      end)
      local positions, found, count = model.look_up(keys, keys)
      local a = device.array(keys, "int64")
      for _, threads in ipairs({ 2, 5, 32 }) do
        sweep.with_threads(threads, function()
          local set = pp.set(a)
          assert.equal(count, #set)
          expect.array("int64", positions, set:find(a))
          expect.array("bool", found, pp.isin(a, a))
        end)
      end
    end
  end)

  for _, case in ipairs({
    { "int32", -40, "float64", 0.5 },
    { "uint16", 65000, "int64", 2 ^ 32 },
    { "uint64", 0, "int32", -600 },
    { "int64", -2 ^ 40, "int64", 2 ^ 41 },
  }) do
    it("finds values in and around a narrow range of " .. case[1] .. " keys", function()
      local random, key_dtype, lowest, value_dtype, astray = prng.new(8), list.unpack(case)
      for _, count in ipairs({ 40, 9000 }) do
        local keys = list.map(random:ints(count, 0, 250), function(step)
          return lowest + 2 * step
        end)
        local values = list.build(1500, function(i)
          return lowest + i % 510 - 5 + (i % 7 == 0 and astray or 0)
        end)
        check(values, value_dtype, keys, key_dtype, { "auto" })
      end
    end)
  end

  it("holds every count of keys around a table's growth", function()
    for _, n in ipairs(sweep.around({ 7, 14, 16, 28, 56, 96, 112, 256, 448, 1024 })) do
      check(list.range(-2, n + 2), "int32", list.range(1, n), "int32", { "hash" })
    end
  end)

  it("reserves no key as a marker", function()
    local edges = { "0", "-1", "1", dtypes.extremes("int64") }
    local values = device.array(edges, "int64")
    for position, edge in ipairs(edges) do
      local expected = list.map(edges, function(_, i)
        return i == position and 1 or 0
      end)
      expect.array("int64", expected, pp.set(device.array({ edge }, "int64")):find(values), edge)
    end
  end)

  it("tells apart what a cast would confuse", function()
    for _, case in ipairs({
      { "9007199254740993", "int64", 2 ^ 53, "float64" },
      { "9007199254740993", "int64", "9007199254740992", "int64" },
      { "9223372036854775807", "int64", 2 ^ 63, "float64" },
      { "18446744073709551615", "uint64", 2 ^ 64, "float32" },
      { "18446744073709551615", "uint64", -1, "int64" },
      { 2 ^ 63, "uint64", -2 ^ 63, "int64" },
      { 255, "uint8", -1, "int8" },
      { 2 ^ 24 + 1, "int32", 2 ^ 24, "float32" },
      { 0.1, "float64", 0.1, "float32" },
      { NAN, "float64", -2 ^ 63, "int64" },
    }) do
      local a, b = device.array({ case[1] }, case[2]), device.array({ case[3] }, case[4])
      for _, method in ipairs(METHODS) do
        local context = ("%s and %s by %s"):format(case[2], case[4], method)
        expect.array("bool", { F }, pp.isin(a, b, { method = method }), context)
        expect.array("bool", { F }, pp.isin(b, a, { method = method }), context)
      end
    end
  end)

  for _, dtype in ipairs(dtypes.floats) do
    it("holds the zeros one key, and all NaNs another, in " .. dtype, function()
      local odd_nan = ("\255"):rep(dtypes[dtype].width)
      local keys = device.frombytes(dtypes.pack({ NEGATIVE_ZERO, NAN, 0 }, dtype) .. odd_nan, dtype)
      local set = pp.set(keys)
      assert.equal(2, #set)
      assert.same({ 1, 1, 2 }, { set:find(0), set:find(NEGATIVE_ZERO), set:find(NAN) })
      expect.array("int64", { 1, 2, 1, 2 }, set:find(keys))
      expect.array("bool", { T, T, T, T }, pp.isin(keys, keys:slice(3), { method = "linear" }))
    end)

    it("rounds lists and single values to " .. dtype, function()
      local tenth = device.array({ 0.1 }, dtype)
      assert.is_true(pp.set(tenth):contains(0.1))
      expect.array("bool", { T, F }, pp.isin({ 0.1, 0.2 }, tenth))
      expect.array("bool", { T }, pp.isin(tenth, { 0.2, 0.1 }))
    end)
  end

  it("compares lists and single values exactly with integers", function()
    local bytes, outsiders =
      device.array({ 44, 2, 255, 0 }, "uint8"), { 300, 2.5, -1, 256, NAN, math.huge }
    local set = pp.set(bytes)
    for _, value in ipairs(outsiders) do
      assert.is_false(set:contains(value))
      assert.is_nil(set:find(value))
    end
    assert.is_true(set:contains(NEGATIVE_ZERO))
    expect.array("bool", list.repeated(#outsiders, F), pp.isin(outsiders, bytes))
    expect.array("bool", { F, T, F, F }, pp.isin(bytes, { 2, list.unpack(outsiders) }))
  end)

  local function check_list(values, keys, dtype)
    local set = pp.set(device.array(keys, dtype))
    local positions, found = model.look_up(values, keys)
    expect.list(found, set:contains(values))
    for base = 0, 1 do
      local expected = list.map(positions, function(position)
        return position - 1 + base
      end)
      expect.list(expected, set:find(values, { base = base }), "base " .. base)
      local options = { base = base, out = device.zeros(#values, "int32") }
      expect.array("int32", expected, set:find(values, options), "base " .. base)
    end
  end

  for _, dtype in ipairs(dtypes.numbers) do
    it("gives none from either base for a list's values that no " .. dtype .. " equals", function()
      local keys, values = { 44, 2, 0, 127 }, { 300, 2, 2.5, -1, 0, 256, NAN, 2 ^ 32, 127, 5 }
      check_list(values, keys, dtype)
      if runtime.has_int64 then -- with this one, float64 cannot hold the list either
        values[#values + 1] = runtime.int64("9007199254740993")
        check_list(values, keys, dtype)
      end
    end)
  end

  it("gives none as nil alone, and as base - 1 in an array", function()
    local set, values =
      pp.set(device.array({ 7, 9, 7 }, "int32")), device.array({ 9, 8, 7 }, "int32")
    assert.same({ 1, 0 }, { set:find(7), set:find(7, { base = 0 }) })
    assert.is_nil(set:find(8))
    assert.is_nil(set:find(8, { base = 0 }))
    expect.array("int64", { 2, 0, 1 }, set:find(values))
    expect.array("int64", { 1, -1, 0 }, set:find(values, { base = 0 }))
  end)

  it("keeps its own copy of the keys", function()
    local keys = device.range(1, 3)
    local set = pp.set(keys)
    keys:fill(9):free()
    runtime.collect()
    assert.same({ 3, T, F }, { #set, set:contains(2), set:contains(9) })
  end)

  it("refuses bool arrays, and strings beside numbers", function()
    local numbers, booleans = device.range(1, 3), device.array({ T, F })
    refusal.of("set")({ "keys" }, booleans)
    refusal.of("isin")({ "values" }, booleans, numbers)
    refusal.of("isin")({ "keys" }, numbers, booleans)
    refusal.of("isin")({}, numbers, { "1" })
    refusal.of("isin")({}, { "1" }, numbers)
    for _, method in ipairs({ "contains", "find" }) do
      for _, value in ipairs({ booleans, T, { T }, "1", { "1" } }) do
        refusal.of_method(method)({}, pp.set(numbers), value)
      end
    end
  end)

  if not device.is_cpu then
    it("counts work on the CPU only", function()
      refusal.of("isin")("stats", device.range(1, 3), device.range(1, 3), { stats = true })
    end)
  end
end)

describe("membership in lists", function()
  local function check(values, keys)
    local positions, found, distinct = model.look_up(values, keys)
    local set = pp.set(keys)
    assert.equal(distinct, #set)
    expect.list(found, set:contains(values))
    expect.list(positions, set:find(values))
    for i, value in ipairs(values) do
      expect.list({ found[i], positions[i] }, { set:contains(value), set:find(value) or 0 })
    end
    for _, method in ipairs(METHODS) do
      expect.list(found, pp.isin(values, keys, { method = method }), method)
    end
  end

  it("follows the model for numbers", function()
    local random, choices = prng.new(1), { NAN, list.unpack(dtypes.samples("float64")) }
    for n = 0, 40 do
      check(random:picks(40 - n, choices), random:picks(n, choices))
    end
  end)

  it("follows the model for strings of any bytes and length", function()
    local random = prng.new(2)
    for _, n in ipairs({ 0, 1, 2, 9, 100, 3000 }) do
      -- Made anew for each list, because Lua 5.2+ does not intern the long ones.
      local function strings(count)
        return list.build(count, function()
          local stem = random:pick({ "", "\0", "a\0", "A", "\255", ("long"):rep(20) })
          return stem .. random:pick({ "", "\0", tostring(random:int(0, n)) })
        end)
      end
      check(strings(300), strings(n))
    end
  end)

  it("does not read strings as numbers", function()
    assert.same({ T, F, F }, pp.isin({ "1", "1.0", "01" }, { "1" }))
  end)

  it("counts positions of strings from the base", function()
    local set = pp.set({ "b", "a", "b" })
    assert.equal(0, set:find("b", { base = 0 }))
    assert.is_nil(set:find("c", { base = 0 }))
    assert.same({ 1, -1 }, set:find({ "a", "c" }, { base = 0 }))
  end)

  it("fills out from strings too", function()
    local values, keys = { "a", "c" }, { "b", "a" }
    expect.array("bool", { T, F }, pp.isin(values, keys, { out = pp.zeros(2, "bool") }))
    expect.array("int32", { 2, 0 }, pp.set(keys):find(values, { out = pp.zeros(2, "int32") }))
  end)

  it("keeps its own copy of string keys", function()
    local function long_word(i)
      return ("long"):rep(20) .. i
    end
    local keys = list.build(100, long_word)
    local set = pp.set(keys)
    for i = 1, #keys do
      keys[i] = "changed"
    end
    runtime.collect()
    expect.list(list.range(1, 100), set:find(list.build(100, long_word)))
    assert.is_false(set:contains("changed"))
  end)

  it("looks up either kind where there are no keys", function()
    for _, keys in ipairs({ {}, pp.zeros(0, "int32") }) do
      local set = pp.set(keys)
      assert.same({ 0, F, F }, { #set, set:contains("a"), set:contains(1) })
      assert.same({ 1, F }, { #set:contains({ "a" }), set:contains({ "a" })[1] })
      assert.is_false(pp.isin({ "a" }, keys)[1])
      assert.is_false(pp.isin({ 1 }, keys)[1])
    end
  end)

  it("refuses keys of mixed or other kinds, naming the position", function()
    local set, isin = refusal.of("set"), refusal.of("isin")
    for _, bad in ipairs({
      { 5, 6, "7" },
      { "a", "b", 7 },
      { 5, 6, T },
      { "a", "b", {} },
      { "a", "b", nil, "d" },
    }) do
      set({ "keys", "3" }, bad)
      isin({ "keys", "3" }, { bad[1] }, bad)
      isin({ "values", "3" }, bad, { bad[1] })
    end
    set("keys", { T, F })
    set({ "keys", "extra" }, { "a", extra = "b" })
    set("keys", "abc")
    set("keys")
    isin("keys", { 1 })
  end)

  it("refuses numbers among strings", function()
    for _, method in ipairs({ "contains", "find" }) do
      for _, value in ipairs({ 1, { 1 }, pp.range(1, 2), T }) do
        refusal.of_method(method)({}, pp.set({ "1" }), value)
      end
      refusal.of_method(method)("nil", pp.set({ "1" }))
    end
    refusal.of("isin")({}, { 1 }, { "1" })
  end)

  it("refuses an unknown method, and stats that are no boolean", function()
    refusal.of("isin")({ "method", "sorted" }, { 1 }, { 1 }, { method = "sorted" })
    refusal.of("isin")("stats", { 1 }, { 1 }, { stats = "yes" })
  end)
end)
