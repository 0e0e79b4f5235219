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
        expect.list(list.range(1, n), pp.sort_by(items, { empties, identity }))
      end)

      for name, change in pairs({
        appended = function(changed)
          changed[n + 1] = 0
        end,
        inserted = function(changed)
          table.insert(changed, 1, 0)
        end,
        removed = table.remove,
        ["taken out"] = function(changed)
          changed[2] = nil
        end,
        replaced = function(changed)
          changed[n - 1] = 0
        end,
        moved = function(changed)
          changed[1], changed[n] = changed[n], changed[1]
        end,
      }) do
        it(
          ("refuse to sort in place once an item was %s, and write nothing"):format(name),
          function()
            local expected = list.sub(items, 1, n)
            change(expected)
            local sort = coroutine.create(function()
              pp.sort_by(items, function(item)
                if item == 2 then
                  coroutine.yield()
                end
                return item
              end, { out = items })
            end)
            assert(coroutine.resume(sort))
            change(items)
            local succeeded, message = coroutine.resume(sort)
            assert.is_false(succeeded)
            expect.mentions(
              { "sort_by_spec.lua", "parprim.sort_by", "changed", "had " .. n },
              message
            )
            assert.same(expected, items)
          end
        )
      end

      it("see a change that a field's __index makes", function()
        local records = list.map(items, function(item)
          return { level = item }
        end)
        records[1] = setmetatable({}, {
          __index = function()
            records[n + 1] = "new"
            return 0
          end,
        })
        local _, message = pcall(pp.sort_by, records, "level", { out = records })
        expect.mentions({ "changed", ("list[%d]"):format(n + 1) }, message)
      end)

      it("take neither a NaN nor a change inside an item for a change of the list", function()
        local inside = {}
        items[1], items[2] = dtypes.NAN, inside
        pp.sort_by(items, function(item)
          inside[#inside + 1] = item
          return item == inside and 0 or item
        end, { out = items })
        assert.is_true(items[1] == inside and items[n] ~= items[n] and #items == n)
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

  it("carry nothing over between calls, even if they take turns", function()
    local random = prng.new(3)
    local sorts = list.build(4, function()
      return coroutine.wrap(function()
        for _ = 1, 30 do
          local items = players(random, random:int(0, 60))
          local expected = sorted(items, { "name", decade }, {})
          expect.list(
            expected,
            pp.sort_by(items, {
              "name",
              function(item)
                coroutine.yield(true)
                return decade(item)
              end,
            }, { out = random:pick({ true, false }) and items or nil })
          )
        end
      end)
    end)
    while #sorts > 0 do
      local nth = random:int(1, #sorts)
      if not sorts[nth]() then
        table.remove(sorts, nth)
      end
    end
  end)

  it("keep no item alive", function()
    local watched = setmetatable({}, { __mode = "k" })
    coroutine.wrap(function()
      local items = players(prng.new(1), 50)
      watched[items[1]] = true
      pp.sort_by(items, decade, { out = items })
    end)()
    runtime.collect()
    assert.is_nil(next(watched))
  end)

  it("add little to the heap, frame after frame", function()
    local output = expect.script([[
      local pp, sprites = require("parprim"), {}
      for i = 1, 20000 do sprites[i] = { depth = i * 7919 % 1000, id = i } end
      local function id(sprite) return sprite.id end
      collectgarbage()
      local before, most = collectgarbage("count"), 0
      for _ = 1, 30 do
        table.remove(sprites)
        pp.sort_by(sprites, { "depth", id }, { out = sprites })
        pp.topk_by(sprites, 5, id)
        most = math.max(most, collectgarbage("count"))
      end
      print(most / before)
    ]])
    assert.is_true(tonumber(output) < 1.7, output)
  end)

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
