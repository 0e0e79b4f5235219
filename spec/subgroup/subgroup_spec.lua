local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local model = require("spec.subgroup.model")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local sweep = require("spec.support.sweep")

local VOTES = { "any", "all", "all_equal", "ballot" }
local NAN, NEGATIVE_ZERO = dtypes.NAN, dtypes.NEGATIVE_ZERO
local T, F = true, false

local function vote(name, a, options)
  if name == "elect" then
    return pp.subgroup.elect(#a, device.options(options))
  end
  return pp.subgroup[name](a, options)
end

local function describe_options(options)
  local mask = type(options.mask) == "table" and table.concat(options.mask, " ") or options.mask
  local format = "size %s, local_size %s, mask %s"
  return format:format(tostring(options.size), tostring(options.local_size), tostring(mask))
end

describe("pp.subgroup on the OpenCL conformance suite's non-uniform votes #device", function()
  -- stylua: ignore
  local MASKS = {
    0xffffffff, 0x55aaaa55, 0x5555aaaa, 0xaaaa5555, 0x0f0ff0f0,
    0x0f0f0f0f, 0xff0000ff, 0xff00ff00, 0x00ffff00, 0x80000000,
  }
  local DTYPES = { "int32", "uint32", "int64", "uint64", "float16", "float32", "float64" }

  -- Subgroups are all 0, all 1 or alternating in turn; three values of `turn` give each all three.
  local function patterned(layout, turn)
    local values = {}
    for index, group in ipairs(layout) do
      local pattern = (index + turn) % 3
      for i = group.first, group.last do
        values[i] = pattern == 2 and (i - group.first) % 2 or pattern
      end
    end
    return values
  end

  local function check_size(n, local_size, size, masks)
    for turn = 1, 3 do
      local values = patterned(model.layout(n, { size = size, local_size = local_size }), turn)
      local inputs = list.map(DTYPES, function(dtype)
        return device.array(values, dtype)
      end)
      for _, mask in ipairs(masks) do
        local options = { size = size, local_size = local_size, mask = mask }
        local layout, context = model.layout(n, options), describe_options(options)
        for _, name in ipairs({ "elect", "any", "all", "all_equal" }) do
          local expected = dtypes.pack(model.vote(name, layout, values))
          -- As upstream, all_equal takes every dtype and the others int32.
          for i = 1, name == "all_equal" and #inputs or 1 do
            local where = ("%s of %s, %s"):format(name, DTYPES[i], context)
            expect.bytes("bool", expected, vote(name, inputs[i], options), where)
          end
        end
      end
    end
  end

  for size = 1, 128 do
    it(("170 work items in groups of 64, under ten masks, at size %d"):format(size), function()
      check_size(170, 64, size, MASKS)
    end)

    it(("600 work items in groups of 256, under four words, at size %d"):format(size), function()
      check_size(
        600,
        256,
        size,
        { list.sub(MASKS, 2, 5), { 0, 0x80000000, 0x00ffff00, 0xff0000ff } }
      )
    end)
  end
end)

describe("pp.subgroup against its model #device", function()
  local function palette(dtype)
    local values = dtypes.samples(dtype)
    if dtypes.is_float(dtype) then
      return { NAN, NEGATIVE_ZERO, list.unpack(values) }
    elseif dtype ~= "bool" then
      values[#values + 1] = dtypes[dtype].limit / 2 -- only a high bit
    end
    return values
  end

  -- Uniform subgroups, most with one odd lane: under plain noise nearly every vote comes out alike.
  local function nearly_uniform(random, layout, dtype)
    local choices, values = palette(dtype), {}
    local zero = dtype ~= "bool" and 0
    local function draw()
      return random:pick({ zero, random:pick(choices) })
    end
    for _, group in ipairs(layout) do
      local common = draw()
      for i = group.first, group.last do
        values[i] = common
      end
      if random:int(1, 3) > 1 then
        values[random:int(group.first, group.last)] = draw()
      end
    end
    return values
  end

  local function random_mask(random)
    local words = list.build(random:int(1, 4), function()
      return random:pick({
        -1,
        0,
        1,
        0x80000000,
        random:int(0, 65535) * 65536 + random:int(0, 65535),
      })
    end)
    return random:pick({ words, words[1] })
  end

  local function check(random, n, dtype, options, with_active)
    local active = with_active and random:picks(n, { T, T, T, F }) or nil
    local layout = model.layout(n, list.merge(options, { active = active }))
    local values = nearly_uniform(random, layout, dtype)
    local bytes = dtypes.pack(values, dtype)
    local input, input_holds = sweep.guarded(bytes, dtype)
    local switches = active and sweep.guarded(dtypes.pack(active, "bool"), "bool")
    for _, name in ipairs({ "elect", list.unpack(VOTES) }) do
      local context = ("%s of %d %s, %s"):format(name, n, dtype, describe_options(options))
      sweep.check(context, { sweep.result(model.vote(name, layout, values)) }, function(out)
        return vote(name, input, list.merge(options, { active = switches, out = out }))
      end)
    end
    input_holds(bytes, "input")
  end

  for seed, dtype in ipairs(dtypes.all) do
    it(dtype .. " in 32 lanes, at lengths around each vector size", function()
      local random = prng.new(seed)
      for _, n in ipairs(sweep.short_lengths(dtype)) do
        check(random, n, dtype, {})
        check(random, n, dtype, { mask = random_mask(random) }, random:pick({ T, F }))
      end
    end)

    it(dtype .. " in long work groups of 32 lanes under a mask alone", function()
      local random = prng.new(seed)
      for _, mask in ipairs({ -1, 0, 0x80000000, 0x7f0ff0fe }) do
        check(random, 2500, dtype, { mask = mask, local_size = random:pick({ 1000, 1024 }) })
      end
    end)

    it(dtype .. " in one long work group, at the sizes that have loops of their own", function()
      local random = prng.new(seed)
      for _, size in ipairs({ 1, 5, 8, 64 }) do
        check(random, 777, dtype, { size = size })
      end
      check(random, 777, dtype, { size = 64, mask = { 0, 0x7f0ff0fe } })
    end)

    it(dtype .. " in subgroups and work groups of many sizes", function()
      local random = prng.new(seed)
      for _, size in ipairs(sweep.around({ 2, 4, 8, 16, 32, 64, 96, 127 })) do
        local local_size = random:pick({ size, 4 * size, random:int(1, 300), 100000 })
        local options = { size = size, local_size = local_size, mask = random_mask(random) }
        check(random, random:int(300, 700), dtype, options, random:pick({ T, F }))
      end
    end)

    it(dtype .. " around a chunk", function()
      local random = prng.new(seed)
      check(random, sweep.long_lengths[seed % 3 + 1], dtype, { mask = 0x7f0ff0fe }, seed % 2 == 0)
    end)
  end

  for seed, options in ipairs({
    {},
    { size = 7 },
    { size = 128, mask = { -1, 0x0f0f0f0f, 0 } },
    { size = 33, local_size = 100 },
    { size = 32, local_size = 50 },
    { size = 48, local_size = sweep.CHUNK + 5 },
  }) do
    it("several chunks with " .. describe_options(options), function()
      check(prng.new(seed), 2 * sweep.CHUNK + 37, "int32", options, seed % 2 == 0)
    end)
  end
end)

describe("pp.subgroup #device", function()
  local function check(name, expected, a, options)
    sweep.check(name .. " of " .. a.dtype, { sweep.result(expected, "bool") }, function(out)
      return vote(name, a, list.merge(options or {}, { out = out }))
    end)
  end

  it("starts subgroups afresh in each work group", function()
    local elected = pp.subgroup.elect(9, device.options({ size = 3, local_size = 4 }))
    expect.array("bool", { T, F, F, T, T, F, F, T, T }, elected)
  end)

  it("gives inactive items false, and leaves them out of the vote", function()
    local a = device.array({ 0, 5, 5, 0, 5, 0, 0, 7 }, "int32")
    local options = { size = 4, mask = 6 }
    check("elect", { F, T, F, F, F, T, F, F }, a, options)
    check("any", { F, T, T, F, F, F, F, F }, a, options)
    check("all", { F, T, T, F, F, F, F, F }, a, options)
    check("all_equal", { F, T, T, F, F, T, T, F }, a, options)
    check("all_equal", list.repeated(8, F), a, { mask = 0 })
  end)

  it("takes `active` as a list, together with the mask", function()
    check("elect", { F, F, T, F }, device.zeros(4), { mask = 14, active = { T, F, T, T } })
  end)

  it("repeats mask words, low word first, and reads negative ones as their bits", function()
    local ones = device.full(128, 1, "int8")
    local function ballot(mask)
      return pp.subgroup.ballot(ones, { size = 128, mask = mask })
    end
    expect.array("uint32", { 5, 5, 5, 5 }, ballot(5))
    expect.array("uint32", { 1, 2, 1, 2 }, ballot({ 1, 2 }))
    expect.array("uint32", { 1, 2, 3, 1 }, ballot({ 1, 2, 3 }))
    expect.array("uint32", { 0xffffffff, 0x80000000, 0, 4 }, ballot({ -1, -2 ^ 31, 0, 4 }))
  end)

  it("gives a short subgroup all its ballot words", function()
    local words = pp.subgroup.ballot(device.full(35, true), { size = 33 })
    expect.array("uint32", { 0xffffffff, 1, 3, 0 }, words)
  end)

  for _, dtype in ipairs(dtypes.floats) do
    it("holds -0 zero and NaN nonzero and unequal in " .. dtype, function()
      for _, size in ipairs({ 1, 2, 32 }) do
        local zeros = device.array(prng.new(size):picks(64, { 0, NEGATIVE_ZERO }), dtype)
        local nans, options = device.full(64, NAN, dtype), { size = size }
        check("any", list.repeated(64, F), zeros, options)
        check("all_equal", list.repeated(64, T), zeros, options)
        check("all", list.repeated(64, T), nans, options)
        check("all_equal", list.repeated(64, F), nans, options)
      end
    end)
  end

  for _, dtype in ipairs(dtypes.integers) do
    it("notices each single bit of " .. dtype, function()
      local width = dtypes[dtype].width
      local function lone_bits(common, flipped)
        local subgroups = list.build(8 * width, function(bit)
          local byte, lane = math.floor((bit - 1) / 8), (bit - 1) % 32
          local before = lane * width + byte
          local odd = string.char(flipped(2 ^ ((bit - 1) % 8)))
          return common:rep(before) .. odd .. common:rep(32 * width - before - 1)
        end)
        return device.frombytes(table.concat(subgroups), dtype)
      end
      local one_clear = lone_bits("\255", function(weight)
        return 255 - weight
      end)
      check("any", list.repeated(#one_clear, T), lone_bits("\0", math.floor))
      check("all_equal", list.repeated(#one_clear, F), one_clear)
    end)
  end

  it("holds all nonzero bool bytes equal", function()
    local a = device.frombytes(("\1\2\128\255"):rep(16), "bool")
    check("all", list.repeated(64, T), a)
    check("all_equal", list.repeated(64, T), a)
    check("all", list.repeated(64, T), a, { active = a })
  end)
end)

describe("pp.subgroup on lists", function()
  it("gives lists", function()
    assert.same({ T, T, F, F }, pp.subgroup.any({ 0, 0.5, 0, 0 }, { size = 2 }))
    assert.same({ T, T, F }, pp.subgroup.all({ T, T, F }, { size = 2 }))
    assert.same({ F, F, T }, pp.subgroup.all_equal({ 1, 2, 3 }, { size = 2 }))
    assert.same({ 5 }, pp.subgroup.ballot({ 1, 0, 1 }))
    assert.same({}, pp.subgroup.ballot({}))
  end)

  it("gives an array from elect all the same", function()
    expect.array("bool", { F, T }, pp.subgroup.elect(2, { active = { F, T } }))
  end)
end)

describe("pp.subgroup refuses #device", function()
  local bad_options = {
    { { "size", "0" }, { size = 0 } },
    { { "size", "129" }, { size = 129 } },
    { { "size", "1.5" }, { size = 1.5 } },
    { "size", { size = "32" } },
    { { "local_size", "0" }, { local_size = 0 } },
    { { "local_size", "-64" }, { local_size = -64 } },
    { { "local_size", "0.5" }, { local_size = 0.5 } },
    { { "mask", "4294967296" }, { mask = 2 ^ 32 } },
    { { "mask", "-2147483649" }, { mask = -2 ^ 31 - 1 } },
    { { "mask", "1.5" }, { mask = 1.5 } },
    { "mask", { mask = true } },
    { "mask", { mask = {} } },
    { "mask", { mask = { 1, 2, 3, 4, 5 } } },
    { { "mask", "2", "4294967296" }, { mask = { 1, 2 ^ 32 } } },
    { "mask", { mask = { 1, nil, 3 } } },
    { "active", { active = true } },
    { { "active", "3", "4" }, { active = { T, T, T } } },
    { { "active", "5", "4" }, { active = { T, T, T, T, T } } },
    { "active", { active = { 1, 1, 0, 1 } } },
  }

  for _, name in ipairs({ "elect", list.unpack(VOTES) }) do
    it("bad options in " .. name, function()
      local refuses = refusal.of("subgroup." .. name)
      local data = name == "elect" and 4 or device.range(1, 4)
      for _, case in ipairs(bad_options) do
        refuses(case[1], data, case[2])
      end
      refuses({ "active", "uint8" }, data, { active = device.zeros(4, "uint8") })
    end)
  end

  it("a bad count of work items", function()
    local refuses = refusal.of("subgroup.elect")
    refuses("n", nil, device.options())
    refuses({ "n", "-1" }, -1, device.options())
    refuses({ "n", "2.5" }, 2.5, device.options())
    refuses("1099511627777", 2 ^ 40 + 1, device.options())
  end)
end)
