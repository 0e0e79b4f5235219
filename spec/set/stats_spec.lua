local expect = require("spec.support.expect")
local list = require("spec.support.list")
local model = require("spec.set.model")
local pp = require("parprim")
local prng = require("spec.support.prng")
local sweep = require("spec.support.sweep")

local T, F = true, false

local function names(n, prefix)
  return list.build(n, function(i)
    return prefix .. (i - 1)
  end)
end

describe("pp.isin on the TensorFlow study of host-memory arguments", function()
  for _, n in ipairs({ 50, 100, 200, 500 }) do
    it(("scans n * n times where it hashes 2 * n, for %d absent strings"):format(n), function()
      local values, keys = names(n, "x"), names(n, "y")
      local scanned, linear = pp.isin(values, keys, { method = "linear", stats = true })
      local hashed, hash = pp.isin(values, keys, { method = "hash", stats = true })
      assert.same({ method = "linear", operations = n * n, comparisons = n * n }, linear)
      assert.same({ "hash", 2 * n }, { hash.method, hash.operations })
      assert.is_true(linear.operations >= 10 * hash.operations)
      expect.list(list.repeated(n, F), scanned)
      expect.list(list.repeated(n, F), hashed)
    end)
  end

  it("finds the same two of five names by each method", function()
    for _, method in ipairs({ "auto", "hash", "linear" }) do
      local found = pp.isin({ "x", "y", "z", "w", "v" }, { "y", "v" }, { method = method })
      assert.same({ F, T, F, F, T }, found)
    end
  end)
end)

describe("pp.isin's stats", function()
  local function stats(values, keys, method)
    return (select(2, pp.isin(values, keys, { method = method, stats = true })))
  end

  it("come only when asked for", function()
    assert.is_nil((select(2, pp.isin({ 1 }, { 1 }))))
    assert.is_nil((select(2, pp.isin({ "a" }, { "a" }, { stats = false }))))
  end)

  for _, kind in ipairs({ "strings", "uint8", "int32", "float64" }) do
    local function convert(numbers)
      return kind == "strings"
          and list.map(numbers, function(number)
            return "key " .. number
          end)
        or pp.array(numbers, kind)
    end

    it("count the work on " .. kind .. " in every setup", function()
      local random = prng.new(1)
      for _, n in ipairs({ 0, 33, 2 * sweep.CHUNK + 1 }) do
        local numbers, key_numbers = random:ints(n, 0, 60), random:ints(37, 0, 60)
        local values, keys = convert(numbers), convert(key_numbers)
        local scans = model.linear_comparisons(numbers, key_numbers)
        local hits = #list.filter(select(2, model.look_up(numbers, key_numbers)), function(found)
          return found
        end)
        sweep.setups(kind, function(setup)
          local linear, hash = stats(values, keys, "linear"), stats(values, keys, "hash")
          assert.same({ method = "linear", operations = scans, comparisons = scans }, linear, setup)
          assert.same({ "hash", n + 37 }, { hash.method, hash.operations }, setup)
          assert.is_true(hash.comparisons >= hits, setup)
        end)
      end
    end)

    it("name the method that auto chose for " .. kind, function()
      local few, many = convert({ 1 }), convert(prng.new(2):ints(2000, 0, 255))
      local chosen = stats(few, few, "auto")
      assert.equal(stats(few, few, chosen.method).operations, chosen.operations)
      assert.is_true(chosen.method == "hash" or chosen.method == "linear")
      assert.equal("hash", stats(many, many).method)
    end)
  end

  it("stay linear on keys that defeat a weak hash", function()
    local n = 30000
    for _, case in ipairs({
      { "int64", 2 ^ 32 },
      { "uint64", 2 ^ 48 },
      { "int64", 2 ^ 32 + 1 },
      { "int32", 2 ^ 16 },
      { "float64", 2 ^ 32 },
      { "float32", 2 ^ -10 },
    }) do
      local dtype, step = case[1], case[2]
      local multiples = pp.range(step, n * step, dtype, { step = step })
      local counted = stats(multiples, multiples:slice(1, n / 2), "hash")
      assert.is_true(counted.comparisons <= 16 * counted.operations, dtype)
    end
  end)
end)
