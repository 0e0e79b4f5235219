local core = require("parprim.core")
local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local model = require("spec.sort.model")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local sortable = require("spec.sort.inputs")
local sweep = require("spec.support.sweep")

local NAN, MINUS_ZERO, INF = dtypes.NAN, dtypes.NEGATIVE_ZERO, math.huge
local ONE_OF_EACH_WIDTH = { "int8", "float16", "float32", "uint64" }

-- Compares sort and argsort with the model in every setup: fresh, into `out` and in place.
local function check(input, descending, offsets)
  local dtype, bytes = input.dtype, table.concat(input.elements)
  local context = ("%d %s, descending: %s"):format(#input.values, dtype, tostring(descending))
  local order = model.order(input.values, descending, offsets)
  local sorted = sortable.result(input, order)
  local a, holds = sweep.guarded(bytes, dtype)
  local function options(out)
    return { descending = descending, offsets = offsets, out = out }
  end
  sweep.check("sort of " .. context, { sorted }, function(out)
    return pp.sort(a, options(out))
  end)
  sweep.check("argsort of " .. context, { sortable.integers(order) }, function(out)
    return pp.argsort(a, options(out))
  end)
  holds(bytes, context .. ", input")
  sweep.setups(context .. ", in place", function(setup)
    local own, own_holds = sweep.guarded(bytes, dtype)
    pp.sort(own, options(own))
    own_holds(sorted.bytes, setup)
  end)
end

describe("pp.sort and pp.argsort #device", function()
  for seed, dtype in ipairs(dtypes.all) do
    it("match the model on " .. dtype .. ", whole and in segments", function()
      local random = prng.new(seed)
      for _, descending in ipairs({ false, true }) do
        check(sortable.draw(random, 600, dtype), descending)
        local offsets, n = sortable.offsets({ 0, 0, 5, 1, 0, 100, 2, 300, 17, 0 })
        check(sortable.draw(random, n, dtype), descending, offsets)
      end
    end)
  end

  it("take nothing, no segments and only empty segments", function()
    for _, dtype in ipairs(ONE_OF_EACH_WIDTH) do
      local nothing = sortable.of({}, dtype)
      check(nothing, false)
      check(nothing, true, { 0 })
      check(nothing, false, { 0, 0, 0 })
    end
  end)

  it("take more than one tile of a GPU", function()
    local random = prng.new(20)
    check(sortable.draw(random, 7001, "float32"), true)
    check(sortable.draw(random, 7001, "int64"), false, { 0, 3, 6990, 7001 })
    check(sortable.draw(random, 7001, "uint8"), true, { 0, 0, 5000, 5000, 7001 })
    local offsets, n = sortable.offsets(random:ints(600, 0, 9))
    check(sortable.draw(random, n, "float64"), true, offsets)
  end)

  for _, dtype in ipairs(dtypes.floats) do
    it("put every NaN of " .. dtype .. " last, whatever its sign, and lose nothing", function()
      local width = dtypes[dtype].width
      local ones, low_bit = ("\255"):rep(width), "\1" .. dtypes.encode(-INF, dtype):sub(2)
      local function with(value)
        return dtypes.encode(value, dtype)
      end
      local parts =
        { ones, with(INF), low_bit, with(-INF), with(NAN), with(1), ones:sub(2) .. "\127" }
      local a = device.frombytes(table.concat(parts), dtype)
      sweep.setups(dtype, function(setup)
        expect.array(dtype, { -INF, 1, INF, NAN, NAN, NAN, NAN }, a:sort(), setup)
        expect.array(
          dtype,
          { INF, 1, -INF, NAN, NAN, NAN, NAN },
          a:sort({ descending = true }),
          setup
        )
        expect.array("int64", { 4, 6, 2, 1, 3, 5, 7 }, a:argsort(), setup)
        expect.array("int64", { 2, 6, 4, 1, 3, 5, 7 }, a:argsort({ descending = true }), setup)
        local in_segments = a:sort({ offsets = { 0, 4, 7 } })
        expect.array(dtype, { -INF, INF, NAN, NAN, 1, NAN, NAN }, in_segments, setup)
      end)
    end)

    it("keep the zeros of " .. dtype .. " in their order, in both directions", function()
      local a = device.array({ 0, 1, MINUS_ZERO, MINUS_ZERO, -1, 0, MINUS_ZERO }, dtype)
      local zeros = { 0, MINUS_ZERO, MINUS_ZERO, 0, MINUS_ZERO }
      for first, descending in pairs({ [-1] = false, [1] = true }) do
        local expected = { first, list.unpack(zeros) }
        expected[7] = -first
        expect.array(dtype, expected, a:sort({ descending = descending }))
      end
    end)
  end

  it("do not reverse ties when descending", function()
    local order = device.array({ 1, 2, 1, 2, 1 }, "uint8"):argsort({ descending = true })
    expect.array("int64", { 2, 4, 1, 3, 5 }, order)
  end)

  it("keep ids above 2^53 apart", function()
    local ids = { "9007199254740993", "18446744073709551615", "9007199254740992", "0" }
    local a = device.array(ids, "uint64")
    assert.same({ ids[4], ids[3], ids[1], ids[2] }, a:sort():tostrings())
    expect.array("int64", { 4, 3, 1, 2 }, a:argsort())
  end)

  it("take any nonzero bool byte as true", function()
    local bytes = device.frombytes("\2\0\255\1\0", "uint8")
    local a = pp.wrap(bytes:pointer(), 5, "bool", device.options({ owner = bytes }))
    expect.array("bool", { false, false, true, true, true }, a:sort())
    expect.array("int64", { 1, 3, 4, 2, 5 }, a:argsort({ descending = true }))
  end)

  it("count positions from the start of the array, at either base and in 32 bits", function()
    local a, offsets = device.array({ 2, 1, 9, 7, 8 }, "int16"), device.array({ 0, 2, 5 }, "uint8")
    expect.array("int64", { 1, 0, 3, 4, 2 }, a:argsort({ offsets = offsets, base = 0 }))
    for _, dtype in ipairs({ "int32", "uint32", "uint64" }) do
      local out = device.zeros(5, dtype)
      expect.array(dtype, { 2, 1, 4, 5, 3 }, a:argsort({ offsets = offsets, out = out }))
    end
  end)

  it("refuse wrong offsets, directions and overlaps", function()
    local a = device.array({ 3, 1, 2, 0 }, "int64")
    for _, name in ipairs({ "sort", "argsort" }) do
      local refuses = refusal.of(name)
      refuses({ "offsets", "4", "3" }, a, { offsets = { 0, 3 } })
      refuses({ "offsets[3]", "decrease" }, a, { offsets = { 0, 3, 2, 4 } })
      refuses({ "offsets", "false" }, a, { offsets = false })
      refuses({ "descending", "1" }, a, { descending = 1 })
      refuses("overlap", a:slice(1, 3), { out = a:slice(2, 4) })
    end
    refusal.of("argsort")("overlap", a, { out = a })
  end)
end)

describe("pp.sort and pp.argsort on the CPU", function()
  it("match the model at every length that a network or a partition treats apart", function()
    local random = prng.new(30)
    local lengths = list.range(0, 70)
    for _, length in ipairs(sweep.around({ 128, 256, 320, 512, 640, 2048 })) do
      lengths[#lengths + 1] = length
    end
    local offsets, n = sortable.offsets(lengths)
    for _, dtype in ipairs(ONE_OF_EACH_WIDTH) do
      check(sortable.draw(random, n, dtype), dtype == "float16", offsets)
    end
  end)

  it("share long arrays, long segments and many short ones among threads", function()
    local random = prng.new(31)
    check(sortable.draw(random, sweep.CHUNK + 1, "float64"), true)
    local lengths = random:ints(200, 0, 150)
    lengths[100], lengths[150] = sweep.CHUNK + 9, 3000
    local offsets, n = sortable.offsets(lengths)
    check(sortable.draw(random, n, "float16"), false, offsets)
  end)

  for name, key in pairs(sortable.patterns) do
    it("match the model on keys that are " .. name, function()
      local values = list.build(4500, function(i)
        return key(i, 4500)
      end)
      check(sortable.of(values, "int32"), false)
      check(sortable.of(values, "float64"), true)
    end)
  end

  it("match the model on a few distinct keys, extremes among them", function()
    local random = prng.new(32)
    for _, dtype in ipairs({ "uint32", "int64", "float32" }) do
      check(sortable.draw(random, 4500, dtype, 2), false)
      check(sortable.draw(random, 4500, dtype, 5), true)
    end
  end)

  it("match the model on more distinct keys than can be counted, close together or not", function()
    local random = prng.new(34)
    local values = list.build(sweep.CHUNK + 3, function(i)
      local far = random:int(-3, 3) * 2 ^ 40
      return i % 3 == 0 and far or far + random:int(1, 2000) * 2 ^ -10
    end)
    check(sortable.of(values, "float64"), false)
    check(sortable.of(random:ints(2 * sweep.CHUNK + 3, -9999, 9999), "int32"), true)
  end)

  -- Both signs stretch the range to 64 bits, so the last bits fit beside no position.
  it("match the model on clusters of any size whose keys differ only in their last bits", function()
    local random, values = prng.new(37), {}
    local sizes = { sweep.CHUNK + 5, 255, 256, 257, 700, list.unpack(random:ints(900, 1, 12)) }
    for cluster, size in ipairs(sizes) do
      local centre, spread = (-1) ^ cluster * (1 + cluster * 2 ^ -12), random:pick({ 0, 3, 4000 })
      for _ = 1, size do
        local at = random:int(1, #values + 1)
        values[#values + 1] = values[at]
        values[at] = centre + random:int(0, cluster == 1 and 4000 or spread) * 2 ^ -52
      end
    end
    check(sortable.of(values, "float64"), true)
  end)

  it("match the model on clusters within clusters, which tie in one round after another", function()
    local random = prng.new(38)
    local offsets, n = sortable.offsets({ 9, 60, 64, 200, 256, 256, 3000 })
    for _, fields in ipairs({ { 40 }, { 25, 4 }, { 27, 14, 1 }, { 30, 20, 10, 2 } }) do
      local values = list.build(n, function()
        local value = 2 ^ 52 + random:int(0, 2)
        for _, bit in ipairs(fields) do
          value = value + random:int(0, 2) * 2 ^ bit
        end
        return value * random:pick({ -1, 1, 2 ^ 500 })
      end)
      check(sortable.of(values, "float64"), false, offsets)
    end
  end)

  it("match the model once the sampled pivots run out, and ranges are halved instead", function()
    local random, before = prng.new(35), core.set_most_guesses(0)
    finally(function()
      core.set_most_guesses(before)
    end)
    for guesses = 0, 1 do
      core.set_most_guesses(guesses)
      for _, dtype in ipairs({ "int32", "int64" }) do
        check(sortable.draw(random, 900, dtype), guesses == 1)
        check(sortable.draw(random, 1500, dtype, 4), false) -- both extremes, 0 and 1
        check(sortable.of(random:ints(1500, -2, 1), dtype), false)
      end
    end
  end)

  it("match the model on keys whose low bits change only from one long run to the next", function()
    for _, step in ipairs({ 4, 2 ^ 20 }) do -- few enough to count, and too many
      local values = list.build(2048, function(i)
        return i % 7 * step + ({ 1, 0, 3, 2 })[math.ceil(i / 512)]
      end)
      check(sortable.of(values, "int32"), false)
    end
  end)

  -- A hash by the golden ratio sends small multiples of this Fibonacci number to the last slot.
  it("match the model on a few distinct keys that share a hash", function()
    for _, distinct in ipairs({ 7, 12 }) do
      local values = list.map(prng.new(36):ints(sweep.CHUNK, 1, distinct), function(multiple)
        return multiple * 832040
      end)
      local a, order = pp.array(values, "int64"), sortable.integers(model.order(values))
      sweep.setups(distinct .. " keys", function(setup)
        expect.bytes("int64", order.bytes, a:argsort(), setup)
      end)
    end
  end)

  -- The model of these is the order in which the keys were made, before they were shuffled.
  local function check_shuffled(seed, n, dtype, key_at)
    local random, sorted = prng.new(seed), list.build(n, key_at)
    local values = {}
    for nth, value in ipairs(sorted) do
      local at = random:int(1, nth)
      values[nth] = values[at]
      values[at] = value
    end
    local a, expected = pp.array(values, dtype), pp.array(sorted, dtype):tobytes()
    local function sorts(setup)
      assert(a:sort():tobytes() == expected, ("%s, seed %d"):format(setup, seed))
    end
    sweep.setups(dtype, sorts)
    core.time_jobs(true) -- so that the caller runs all tasks, and no workers are left behind
    finally(function()
      core.time_jobs(false)
    end)
    for _, threads in ipairs({ 2, 7, 200 }) do
      sweep.with_threads(threads, sorts, threads .. " threads")
    end
    core.time_jobs(false)
  end

  it("partition long arrays together on any number of threads", function()
    local n = 9 * sweep.CHUNK + 5
    check_shuffled(40, n, "int32", function(i)
      return (i - 999) * 7001
    end)
    check_shuffled(41, n, "float64", function(i) -- most are equal, and the rest far from even
      return i < n * 0.8 and -1 or 1.0001 ^ i
    end)
  end)

  it("count keys that lie close together, beside an outlier or not", function()
    for seed, span in ipairs({ 5, 14, 300, 4096 }) do
      local n, dtype = 64 * span + 9000, seed % 2 == 0 and "int32" or "int64"
      check_shuffled(seed, n, dtype, function(i)
        return seed == 3 and i == n and 2 ^ 30 or math.floor((i - 1) * span / n) - 9
      end)
    end
  end)

  it("count two keys, but not where a third hides among them", function()
    local n, random = 5 * 1024 + 3, prng.new(44)
    local values = list.build(n, function()
      return random:int(0, 1) * 2 ^ 20 - 5
    end)
    for _, dtype in ipairs({ "int32", "float64" }) do
      check(sortable.of(values, dtype), false)
      for _, third in ipairs({ { 1, 2 ^ 21 }, { 1024, 9 }, { n, -6 } }) do
        local at, held = third[1], values[third[1]]
        values[at] = third[2]
        check(sortable.of(values, dtype), false)
        values[at] = held
      end
    end
  end)

  it("find one descent in a long array, wherever threads cut it", function()
    local n = 2 * sweep.CHUNK
    local sorted = pp.array(list.range(1, n), "int32")
    for _, at in ipairs(sweep.around({ 512, n / 8, n / 2, n - 2 })) do
      local a = sorted:copy()
      a[at], a[at + 1] = a[at + 1], a[at]
      sweep.with_threads(2, pp.sort, a, { out = a })
      assert(a:tobytes() == sorted:tobytes(), at)
    end
  end)

  it("count bytes and close keys in slices, one for each thread", function()
    local random = prng.new(42)
    check(sortable.draw(random, sweep.CHUNK + 77, "int8"), true)
    check(sortable.draw(random, sweep.CHUNK + 1, "bool"), false)
    local values = random:ints(sweep.CHUNK + 600, -700, 700)
    check(sortable.of(values, "float32"), true, { 0, 3, #values })
    check(sortable.of(values, "int32"), false, { 0, 3, #values })
  end)

  it("keep the signs of zeros among many short segments, and few in a long array", function()
    local random = prng.new(43)
    local function with_zeros(n, rarity)
      return list.build(n, function()
        return ({ 0, MINUS_ZERO })[random:int(1, rarity)] or random:int(-99, 99) + 0.5
      end)
    end
    local offsets, n = sortable.offsets(random:ints(500, 0, 9))
    for _, dtype in ipairs(dtypes.floats) do
      check(sortable.of(with_zeros(n, 5), dtype), false, offsets)
      check(sortable.of(with_zeros(3000, 300), dtype), true, { 0, 700, 3000 })
    end
  end)

  it("match the model on one long array of 16-bit elements, too few to count", function()
    check(sortable.draw(prng.new(37), 4500, "int16"), false)
  end)

  it("count many float16s that have zeros, but no -0", function()
    local function repeated(values, times)
      return table.concat(list.map(values, function(value)
        return dtypes.encode(value, "float16"):rep(times)
      end))
    end
    local a = pp.frombytes(repeated({ 2, 0, -1 }, 1):rep(50000), "float16")
    sweep.setups("float16", function(setup)
      expect.bytes("float16", repeated({ -1, 0, 2 }, 50000), a:sort(), setup)
    end)
  end)

  -- Too long for the model, and so compared with argsort, which works in another way.
  it("count 16-bit elements when there are many", function()
    local random = prng.new(33)
    for _, dtype in ipairs({ "int16", "uint16", "float16" }) do
      local bytes = table.concat(sortable.draw(random, 1009, dtype).elements):rep(261)
      for _, options in ipairs({ {}, { offsets = { 0, 7, 1009 * 261 }, descending = true } }) do
        local a = pp.frombytes(bytes, dtype)
        local expected = a:gather(a:argsort(options)):tobytes()
        sweep.setups(dtype, function(setup)
          local own = a:copy()
          assert(a:sort(options):tobytes() == expected, setup)
          assert(own:sort(list.merge(options, { out = own })):tobytes() == expected, setup)
        end)
      end
    end
  end)
end)
