local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local model = require("spec.block.model")
local pp = require("parprim")
local prng = require("spec.support.prng")
local random_elements = require("spec.support.elements").random
local refusal = require("spec.support.refusal")
local runtime = require("spec.support.runtime")
local sweep = require("spec.support.sweep")

local SHUFFLES = { "offset", "rotate", "up", "down" }
local ONE_OF_EACH_WIDTH = require("spec.support.elements").ONE_OF_EACH_WIDTH
local TAKES_DISTANCE = { offset = true, rotate = true }

local function threads_in(shape)
  return type(shape) == "table" and shape[1] * shape[2] * shape[3] or shape
end

local function arguments(name, a, distance, options)
  if TAKES_DISTANCE[name] then
    return a, distance, options
  end
  return a, options
end

-- Compares a shuffle with the model in every setup: fresh, into `out` and in place.
local function check(name, dtype, elements, distance, options)
  local tile = options.shape and threads_in(options.shape) * (options.items or 1) or #elements
  local context = ("%s of %d %s by %d, tiles of %d"):format(name, #elements, dtype, distance, tile)
  local expected = list.map({ model.shuffle(name, elements, tile, distance) }, function(result)
    return { dtype = dtype, bytes = table.concat(result) }
  end)
  local function shuffle(a, out)
    return pp.block[name](arguments(name, a, distance, list.merge(options, { out = out })))
  end

  local bytes = table.concat(elements)
  local input, input_holds = sweep.guarded(bytes, dtype)
  sweep.check(context, expected, function(out)
    return shuffle(input, out)
  end)
  input_holds(bytes, context .. ", input")

  sweep.setups(context .. ", in place", function(setup)
    local a, holds = sweep.guarded(bytes, dtype)
    local _, edges = shuffle(a, a)
    holds(expected[1].bytes, setup)
    if expected[2] then
      expect.bytes(dtype, expected[2].bytes, edges, setup)
    end
  end)
end

describe("pp.block on CUB's BlockShuffle matrix #device", function()
  for _, shape in ipairs({ 64, 512, 1024, { 7, 2, 2 }, { 32, 2, 2 }, { 64, 2, 2 } }) do
    local threads = threads_in(shape)
    local block = type(shape) == "table" and table.concat(shape, " x ") or shape
    for _, dtype in ipairs({ "int32", "int64" }) do
      for _, name in ipairs({ "offset", "rotate" }) do
        local least = name == "offset" and 1 - threads or 0
        it(("%s moves %s across a block of %s"):format(name, dtype, block), function()
          local random = prng.new(threads)
          local elements = random_elements(random, threads, dtype)
          local distances = random:ints(4, least, threads - 1)
          for _, distance in ipairs({ least, threads - 1, list.unpack(distances) }) do
            check(name, dtype, elements, distance, { shape = shape })
          end
        end)
      end

      for _, name in ipairs({ "up", "down" }) do
        local edge = name == "up" and "suffix" or "prefix"
        it(
          ("%s moves %s in a block of %s, with its %s"):format(name, dtype, block, edge),
          function()
            local random = prng.new(threads)
            for _, items in ipairs({ 1, 2, 15 }) do
              local elements = random_elements(random, threads * items, dtype)
              check(name, dtype, elements, 0, { shape = shape, items = items })
              for _, observer in ipairs({ 0, threads - 1, random:int(1, threads - 2) }) do
                check(
                  name,
                  dtype,
                  elements,
                  0,
                  { shape = shape, items = items, observer = observer }
                )
              end
            end
          end
        )
      end
    end
  end

  it("shows every observer the same suffix and prefix", function()
    local a = device.range(1, 112, "int32")
    for observer = 0, 27 do
      local options = { shape = { 7, 2, 2 }, items = 2, observer = observer }
      expect.array("int32", { 56, 112 }, (select(2, pp.block.up(a, options))))
      expect.array("int32", { 1, 57 }, (select(2, pp.block.down(a, options))))
    end
  end)
end)

describe("pp.block against its model #device", function()
  for seed, name in ipairs(SHUFFLES) do
    for _, dtype in ipairs(dtypes.all) do
      it(("%s of %s, in tiles around each vector size"):format(name, dtype), function()
        local random = prng.new(seed)
        for _, n in ipairs(sweep.short_lengths(dtype)) do
          check(name, dtype, random_elements(random, n, dtype), random:int(-n, n), {})
          if n > 0 then
            local elements = random_elements(random, 2 * n + random:int(-1, 1), dtype)
            check(name, dtype, elements, random:int(-n, n), { shape = n })
          end
        end
      end)
    end

    for _, dtype in ipairs(ONE_OF_EACH_WIDTH) do
      it(("%s of %s, with tiles within, across and beyond chunks"):format(name, dtype), function()
        local random = prng.new(seed)
        local tilings =
          { {}, { shape = 256 }, { shape = 7, items = 3 }, { shape = 1000, items = 17 } }
        for _, n in ipairs(sweep.long_lengths) do
          local elements = random_elements(random, n, dtype)
          for _, options in ipairs(tilings) do
            local reach = options.shape and options.shape * (options.items or 1) or n
            check(name, dtype, elements, random:int(-reach, reach), options)
          end
        end
      end)
    end

    it(name .. " treats a short last tile of any length as a tile", function()
      local random = prng.new(seed)
      for n = 0, 25 do
        check(name, "int16", random_elements(random, n, "int16"), 5, { shape = 4, items = 3 })
      end
    end)

    it(name .. " takes a tile far longer than the array", function()
      local elements = random_elements(prng.new(seed), 100, "int64")
      check(name, "int64", elements, -7, { shape = 1024, items = 2 ^ 20 })
    end)
  end

  for _, name in ipairs({ "offset", "rotate" }) do
    it(name .. " takes every distance, inside and outside the tile", function()
      local elements = random_elements(prng.new(5), 31, "int32")
      for distance = -26, 26 do
        check(name, "int32", elements, distance, { shape = { 2, 3, 1 }, items = 2 })
      end
      for _, distance in ipairs({ 2 ^ 31, -2 ^ 31, 2 ^ 32 + 1, -2 ^ 32 - 1, 2 ^ 45 + 3 }) do
        check(name, "int32", elements, distance, { shape = 7 })
      end
    end)

    it(name .. " moves a long array by a little and by nearly all of it", function()
      local n = 2 * sweep.CHUNK + 5
      local elements = random_elements(prng.new(6), n, "int32")
      for _, distance in ipairs({ 0, 1, -1, sweep.CHUNK, -sweep.CHUNK, n - 1, 1 - n, n }) do
        check(name, "int32", elements, distance, {})
      end
    end)
  end
end)

describe("pp.block", function()
  it("moves bytes to just past their own place in a page, which has a loop of its own", function()
    local elements = random_elements(prng.new(7), 3 * 4096 + 77, "uint8")
    for _, distance in ipairs({ -4097, -31, -1, 4096 - 31, 4096 - 1 }) do
      check("offset", "uint8", elements, distance, {})
      check("rotate", "uint8", elements, distance, {})
    end
  end)

  it("takes the fewest and the most threads, however the axes share them", function()
    local values = list.range(1, 2100)
    -- stylua: ignore
    local shapes = {
      { 1 }, { 1, 1, 1 }, { 1024 }, { 1, 1024 }, { 1, 1, 1024 }, { 32, 32 }, { 16, 8, 8 },
      { 3, 11, 31 },
    }
    for _, shape in ipairs(shapes) do
      local threads = shape[1] * (shape[2] or 1) * (shape[3] or 1)
      local shuffled, suffixes = pp.block.up(values, { shape = shape, observer = threads - 1 })
      local expected, last = model.shuffle("up", values, threads)
      expect.list(expected, shuffled, table.concat(shape, " x "))
      expect.list(last, suffixes, table.concat(shape, " x "))
    end
  end)

  it("shuffles lists", function()
    local values = { 1, 2, 3, 4, 5 }
    assert.same({ 3, 4, 5, 4, 5 }, pp.block.offset(values, 2))
    assert.same({ 1, 2, 1, 2, 3 }, pp.block.offset(values, -2))
    assert.same({ 3, 4, 5, 1, 2 }, pp.block.rotate(values, 2))
    assert.same({ 3, 1, 2, 5, 4 }, pp.block.rotate(values, -1, { shape = 3 }))
    assert.same({ { 1, 1, 2, 4, 4 }, { 3, 5 } }, { pp.block.up(values, { shape = 3 }) })
    assert.same({ { 2, 3, 3, 5, 5 }, { 1, 4 } }, { pp.block.down(values, { shape = 3 }) })
    assert.same({ {}, {} }, { pp.block.up({}) })
  end)

  if runtime.has_int64 then
    it("takes the extreme 64-bit distances", function()
      local values, least, greatest = list.range(0, 9), dtypes.extremes("int64")
      assert.equal(7, pp.block.rotate(values, runtime.int64(greatest))[1])
      assert.equal(2, pp.block.rotate(values, runtime.int64(least))[1])
      if runtime.has_ffi then -- other Luas have no unsigned integer
        assert.equal(5, pp.block.rotate(values, runtime.uint64("18446744073709551615"))[1])
      end
      assert.same(values, pp.block.offset(values, runtime.int64(greatest)))
      assert.same(values, pp.block.offset(values, runtime.int64(least)))
    end)
  end
end)

describe("pp.block refuses #device", function()
  local bad_options = {
    { { "shape", "0" }, { shape = 0 } },
    { { "shape", "-4" }, { shape = -4 } },
    { { "shape", "1025" }, { shape = 1025 } },
    { { "shape", "2.5" }, { shape = 2.5 } },
    { "shape", { shape = "64" } },
    { "shape", { shape = {} } },
    { "shape", { shape = { 2, 2, 2, 2 } } },
    { { "shape", "0" }, { shape = { 4, 0, 1 } } },
    { { "shape", "-2" }, { shape = { -2, -2, 1 } } },
    { { "shape", "1024" }, { shape = { 16, 16, 5 } } },
    { { "shape", "1025" }, { shape = { 5, 5, 41 } } },
    { "shape", { shape = { 2 ^ 32, 2 ^ 32, 1 } } },
    { { "items", "0" }, { shape = 4, items = 0 } },
    { { "items", "1.5" }, { shape = 4, items = 1.5 } },
    { "items", { shape = 1024, items = 2 ^ 62 } },
    { { "items", "shape" }, { items = 2 } },
    { { "items", "shape" }, { items = 1 } },
  }

  for _, name in ipairs(SHUFFLES) do
    local refuses = refusal.of("block." .. name)

    it("a bad shape or items in " .. name, function()
      for _, case in ipairs(bad_options) do
        local options = list.merge(case[2], { out = device.full(8, 7, "int32") })
        refuses(case[1], arguments(name, device.range(1, 8, "int32"), 1, options))
      end
    end)

    it("data that is no array or list of values in " .. name, function()
      refuses("nil", arguments(name, nil, 1))
      refuses({}, arguments(name, 5, 1))
      refuses({}, arguments(name, "text", 1))
    end)

    if TAKES_DISTANCE[name] then
      it("a distance that is no integer in " .. name, function()
        local a = device.range(1, 8)
        refuses("distance", a)
        refuses({ "distance", "1.5" }, a, 1.5)
        for _, distance in ipairs({ dtypes.NAN, math.huge, true, "far", { shape = 4 } }) do
          refuses("distance", a, distance)
        end
      end)

      it("an observer in " .. name, function()
        refuses("observer", device.range(1, 8), 1, { shape = 4, observer = 0 })
      end)
    else
      it("an observer outside the block in " .. name, function()
        local a = device.range(1, 8)
        refuses({ "observer", "shape" }, a, { observer = 0 })
        refuses({ "observer", "-1" }, a, { shape = 4, observer = -1 })
        refuses({ "observer", "4" }, a, { shape = 4, items = 2, observer = 4 })
        refuses({ "observer", "28" }, a, { shape = { 7, 2, 2 }, observer = 28 })
        refuses({ "observer", "0.5" }, a, { shape = 4, observer = 0.5 })
      end)
    end
  end
end)
