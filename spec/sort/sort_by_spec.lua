local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local model = require("spec.sort.model")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local runtime = require("spec.support.runtime")

local SCORES = { 0, dtypes.NEGATIVE_ZERO, dtypes.NAN, -1.5, 2, math.huge }

local function players(random, n)
  return list.build(n, function()
    return {
      random:int(1, 3),
      score = random:pick(SCORES),
      name = random:pick({ "", "Zoe", "ada", "ada\0", "adam" }),
      age = random:int(1, 90),
    }
  end)
end

local function decade(player)
  return math.floor(player.age / 10)
end

local function sorted(items, keys, descending)
  local columns = list.map(keys, function(key)
    return list.map(items, type(key) == "function" and key or function(item)
      return item[key]
    end)
  end)
  return model.take(items, model.order_by(#items, columns, descending))
end

local function identity(item)
  return item
end

describe("pp.sort_by and pp.topk_by", function()
  for _, n in ipairs({ 0, 1, 31, 32, 500 }) do
    it(("match the model on %d records"):format(n), function()
      local items = players(prng.new(n + 1), n)
      for _, key in ipairs({ "score", "name", 1, decade }) do
        local up, down = sorted(items, { key }, {}), sorted(items, { key }, { true })
        expect.list(up, pp.sort_by(items, key))
        expect.list(down, pp.sort_by(items, { key }, { descending = true }))
        expect.list(list.sub(down, 1, 7), pp.topk_by(items, 7, key))
        expect.list(list.sub(up, 1, 7), pp.topk_by(items, 7, key, { smallest = true }))
      end
      local keys, mixed = { "name", decade, "score" }, { true, false, true }
      local down = sorted(items, keys, { true, true, true })
      expect.list(sorted(items, keys, mixed), pp.sort_by(items, keys, { descending = mixed }))
      expect.list(down, pp.sort_by(items, keys, { descending = true }))
      expect.list(list.sub(down, 1, 20), pp.topk_by(items, 20, keys))
      expect.list({}, pp.topk_by(items, 0, keys))
      expect.list(down, pp.topk_by(items, 2 ^ 60, keys))

      local expected = sorted(items, keys, {})
      assert.is_true(rawequal(items, pp.sort_by(items, keys, { out = items })))
      expect.list(expected, items)
    end)
  end

  it("take items of any type, false among them", function()
    local items = list.build(40, function(i)
      return i % 2 == 0 and print
    end)
    local result = pp.sort_by(items, type)
    expect.list(list.repeated(20, false), list.sub(result, 1, 20))
    expect.list(list.repeated(20, print), list.sub(result, 21, 40))
  end)

  it("call a key function once for each item, in order, with nothing else", function()
    local seen = {}
    pp.sort_by({ 3, 1, 2 }, function(item, ...)
      seen[#seen + 1] = item + select("#", ...)
      return item, "a second result"
    end)
    assert.same({ 3, 1, 2 }, seen)
  end)

  it("read fields through __index, and from userdata", function()
    local inherited = setmetatable({}, { __index = { level = 2 } })
    local items = { { level = 3 }, inherited, { level = 1 } }
    expect.list({ items[3], inherited, items[1] }, pp.sort_by(items, "level"))
    local arrays = { pp.array({ 9 }), pp.array({ 4 }) }
    expect.list({ arrays[2], arrays[1] }, pp.sort_by(arrays, 1))
  end)

  if runtime.has_int64 then
    it("keep ids above 2^53 apart, and refuse to round them", function()
      local high = { id = runtime.int64("9007199254740993") }
      local low, small = { id = runtime.int64("9007199254740992") }, { id = 1 }
      expect.list({ small, low, high }, pp.sort_by({ high, low, small }, "id"))
      refusal.of("sort_by")({ '"id"', "list[2]", "1.5" }, { high, { id = 1.5 } }, "id")
    end)
  end

  for _, n in ipairs({ 3, 100 }) do
    describe(("with a key function that misbehaves on %d items"):format(n), function()
      local items
      before_each(function()
        items = list.build(n, function(i)
          return n + 1 - i
        end)
      end)

      it("pass its error on, and write nothing", function()
        local problem, before = {}, list.sub(items, 1, n)
        local function fails_last(item)
          return item > 1 and item or error(problem)
        end
        local succeeded, got = pcall(pp.sort_by, items, { identity, fails_last }, { out = items })
        assert.is_false(succeeded)
        assert.equal(problem, got)
        expect.list(before, items)
      end)

      it("let it yield", function()
        local resume = coroutine.wrap(function()
          return pp.sort_by(items, coroutine.yield)
        end)
        local got = resume()
        for _ = 1, n do
          collectgarbage("step")
          got = resume(got)
        end
        expect.list(list.range(1, n), got)
      end)

      it("sort the items as they were, if it changes the list", function()
        local function empties(item)
          table.remove(items)
          return pp.sort_by({ item }, identity)[1]
        end
        pp.sort_by(items, { empties, identity }, { out = items })
        expect.list(list.range(1, n), items)
      end)
    end)

    it(("name the item at fault among %d"):format(n), function()
      local refuses, last = refusal.of("sort_by"), ("list[%d]"):format(n)
      local function ending_in(item)
        local items = players(prng.new(1), n)
        items[n] = item
        return items
      end
      refuses({ '"age"', last, "missing" }, ending_in({}), "age")
      refuses({ '"age"', last, '"old"', "list[1]", "number" }, ending_in({ age = "old" }), "age")
      refuses({ '"name"', last, "5", "list[1]", "string" }, ending_in({ name = 5 }), "name")
      refuses({ '"age"', last, "true" }, ending_in({ age = true }), "age")
      refuses({ '"age"', last, "7", "no field" }, ending_in(7), "age")
      refuses({ '"len"', last, "no field" }, ending_in("text"), "len")
      refuses({ "key 2", "list[1]", "table" }, ending_in({ age = 1 }), { "age", identity })
      refusal.of("topk_by")({ '"age"', last, "missing" }, ending_in({}), 1, "age")

      local stray, holed = ending_in({ age = 1 }), ending_in({ age = 1 })
      stray.count, holed[2] = n, nil
      refuses({ "list", '"count"' }, stray, "age")
      refuses({ "list[2]", "hole" }, holed, "age")
    end)
  end

  it("refuse wrong arguments", function()
    local refuses, items = refusal.of("sort_by"), { { a = 1, b = 2 } }
    refuses({ "list", "an array" }, pp.zeros(2), identity)
    refuses({ "key", "nil" }, items)
    refuses({ "key", "empty" }, items, {})
    refuses({ "key[2]", "true" }, items, { "a", true })
    refuses({ "descending", "2", "1" }, items, { "a", "b" }, { descending = { true } })
    refuses({ "descending[2]", "0" }, items, { "a", "b" }, { descending = { true, 0 } })
    refuses({ "out", "itself" }, items, "a", { out = {} })
    refuses('"descending"', items, "a", { decending = true })
    refusal.of("topk_by")({ "k", '"a"' }, items, "a", 1)
    refusal.of("topk_by")({ "k", "-1" }, items, -1, "a")
  end)
end)
