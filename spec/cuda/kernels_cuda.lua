-- The GPU against the CPU, where the kernels have seams that the CPU's specs know nothing of:
-- every misalignment of a vector, a block's run, the limits of shared memory, and grids that loop.
local device = require("spec.support.device")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local pp = require("parprim")
local prng = require("spec.support.prng")
local seams = require("spec.cuda.support.seams")

local compare, integers = seams.compare, seams.integers
local misaligned, random_skips = seams.misaligned, seams.random_skips

local WORDS = { "uint8", "int16", "float32", "int64" }
local RUN_BYTES = 16384

describe("the kernels give the CPU's results #device", function()
  for _, dtype in ipairs(WORDS) do
    local width = dtypes[dtype].width
    local run = RUN_BYTES / width

    it("at every misalignment of " .. dtype .. " in and out", function()
      local values, long = integers(67, dtype, 0, 100), integers(run + 3, dtype, 0, 100)
      for from = 0, 16 / width - 1 do
        for to = 0, 16 / width - 1 do
          local function check(name, call, input)
            local skips = { from, to }
            compare(("%s from %d to %d"):format(name, from, to), function()
              return table.remove(skips)
            end, call, input)
          end
          for _, target in ipairs({ "int8", "float16", "uint32", "float64" }) do
            check(target, function(out, a)
              return a:astype(target, { out = out })
            end, values)
          end
          check("short tiles", function(out, a)
            return pp.block.rotate(a, 2, { shape = 7, out = out })
          end, values)
          check("one long tile", function(out, a)
            return pp.block.rotate(a, 32, { out = out })
          end, long)
        end
      end
    end)

    -- Around a run; beyond the shared memory of any kernel, and of one that opts in.
    for _, tile in ipairs({ 3, run / 2 + 1, run - 1, run, run + 1, 3 * run + 1, 15 * run + 5 }) do
      it(("in shuffles of %s in tiles of %d, in place too"):format(dtype, tile), function()
        local random = prng.new(tile)
        local n = (tile < run and 2 * run or 2 * tile) + random:int(1, tile)
        local values = pp.random(n, dtype, { seed = tile })
        for name, distance in pairs({ up = false, rotate = random:int(1, tile), offset = -2 }) do
          local function shuffle(out, a)
            local options = { shape = 1, items = tile, out = out }
            if distance then
              return pp.block[name](a, distance, options)
            end
            return pp.block[name](a, options)
          end
          compare(name, random_skips(random), shuffle, values)
          local in_place, edges = shuffle(nil, values)
          local there = misaligned(values, random:int(0, 15))
          local _, edges_there = shuffle(there, there)
          expect.bytes(dtype, in_place:tobytes(), there, name .. " in place")
          assert.equal(edges and edges:tobytes(), edges_there and edges_there:tobytes())
        end
      end)
    end
  end

  local KINDS = { "elect", "any", "all", "all_equal", "ballot" }

  local function compare_vote(random, kind, dtype, size, local_size, skip)
    local run = math.min(8192, RUN_BYTES / dtypes[dtype].width)
    local n = run + random:int(1, run / 2)
    -- Most values are alike, and over half the subgroups have an exception.
    local usual, exception = kind == "any" and 0 or 1, kind == "any" and 1 or 0
    local values = list.map(integers(n, "bool", 0, size):totable(), function(is_usual)
      return is_usual and usual or exception
    end)
    local mask = random:pick({ 0xffffffff, random:ints(4, 0, 0xffffffff), { 0, 0x10, 0, 0x80100 } })
    local has_active = random:int(0, 1) == 1
    local context = ("%s of %s, size %d in groups of %d"):format(kind, dtype, size, local_size)
    compare(context, skip, function(out, a, active)
      local options = { size = size, local_size = local_size, mask = mask, out = out }
      options.active = has_active and active or nil
      return pp.subgroup[kind](kind == "elect" and n or a, options)
    end, pp.array(values, dtype), integers(n + 1, "bool", 0, 3):slice(2))
  end

  it("in votes at every size, over several runs and with work groups of any length", function()
    local random = prng.new(1)
    for size = 1, 128 do
      for nth, kind in ipairs(KINDS) do
        local local_size = random:pick({ 1, size + 1, random:int(2, 300), 2049, 4097, 8193 })
        local dtype = WORDS[(size + nth) % #WORDS + 1]
        compare_vote(random, kind, dtype, size, local_size, random_skips(random))
      end
    end
  end)

  for _, dtype in ipairs(WORDS) do
    it("in votes on " .. dtype .. " at every size that is a whole number of vectors", function()
      local random, per_vector = prng.new(6), 16 / dtypes[dtype].width
      for size = per_vector, 128, per_vector do
        for _, kind in ipairs(KINDS) do
          local skips = { random:int(0, 15), random:int(0, 15), 0 } -- the last is the result's
          compare_vote(random, kind, dtype, size, size * random:int(1, 3), function()
            return table.remove(skips)
          end)
        end
      end
    end)
  end

  it("in pairs, across blocks and long stretches of groups that have none", function()
    local random = prng.new(2)
    local offsets = { 0 }
    for group = 1, 9000 do
      local is_barren = group > 300 and group < 8700
      offsets[group + 1] = offsets[group] + random:int(0, is_barren and 1 or 12)
    end
    for _, height in ipairs({ 1, 3, 100 }) do
      compare("height " .. height, random_skips(random), function(out, a)
        return pp.trapezoid.pairs(a, height, { first = 5, out = out })
      end, pp.array(offsets, "int64"))
    end
  end)

  it("in linear searches of many runs of keys", function()
    compare("isin", random_skips(prng.new(3)), function(out, values, keys)
      return pp.isin(values, keys, { method = "linear", out = out })
    end, integers(1100, "int32", 0, 4000), integers(2500, "float32", 0, 4000))
  end)

  -- More elements than the emulated device has threads in a grid.
  describe("where a grid loops", function()
    local N = 600001
    local values = integers(N, "int64", 0, 100000)

    it("in conversions, constructors and sets", function()
      local skip = random_skips(prng.new(4))
      compare("astype", skip, function(out, a)
        return a:astype("int32", { out = out })
      end, values)
      compare("find", skip, function(out, a)
        return pp.set(a:slice(1, 200000)):find(a, { out = out })
      end, values)
      compare("isin", skip, function(out, a)
        return pp.isin(a, a:slice(1, 3), { method = "linear", out = out })
      end, values)
      local drawn = pp.random(N, "float32", { seed = 1 })
      expect.bytes("float32", drawn:tobytes(), device.random(N, "float32", { seed = 1 }))
      expect.bytes("int64", pp.range(1, N):tobytes(), device.range(1, N))
    end)

    it("in totals over many tiles of the scan, and in the first that overflows", function()
      compare("totals", random_skips(prng.new(5)), function(out, a)
        return pp.trapezoid.segmented_threads(a, { out = out })
      end, pp.range(0, 7 * 50000, { step = 7 }))
      local offsets = pp.range(0, 2 ^ 25 * 50000, { step = 2 ^ 25 })
      local _, on_cpu = pcall(pp.trapezoid.segmented_threads, offsets)
      local _, on_gpu = pcall(pp.trapezoid.segmented_threads, offsets:to(device.name))
      assert.matches("overflows.*%[16386%]", on_cpu)
      assert.equal(on_cpu:match("parprim.*"), on_gpu:match("parprim.*"))
    end)

    it("in naming the first of many invalid elements", function()
      local a = values:to(device.name)
      a:slice(400002):fill(-1)
      local _, message = pcall(a.astype, a, "uint32")
      expect.mentions("a[400002] is -1", message)
    end)
  end)
end)
