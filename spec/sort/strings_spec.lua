-- Long lists of strings. Each string is made from a number, and sorts as that number does.
local core = require("parprim.core")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local model = require("spec.sort.model")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local runtime = require("spec.support.runtime")

-- From Lua 5.2 on, equal strings of over 40 bytes are copies.
local function spelled(ids, prefix_length)
  local prefix = ("\200"):rep(prefix_length)
  return list.map(ids, function(id)
    local digits = ("%06d"):format(id)
    return prefix .. digits:sub(1, 3) .. prefix .. digits:sub(4) .. ("\0"):rep(id % 3)
  end)
end

local function check_distinct(ids, strings)
  local order, offsets, counts, firsts = model.group(ids)
  local codes = {}
  for code = 1, #counts do
    for place = offsets[code] + 1, offsets[code + 1] do
      codes[order[place]] = code
    end
  end
  local unique, factors = { pp.unique(strings) }, { pp.factorize(strings) }
  expect.list(model.take(strings, firsts), unique[1])
  expect.list(counts, unique[2])
  expect.list(codes, factors[1])
  expect.list(unique[1], factors[2])
  expect.list(order, pp.argsort(strings))
  expect.list(model.take(strings, order), pp.sort(strings))
end

describe("a long list of strings", function()
  for _, case in ipairs({ { 1, 2049, 0 }, { 100, 3072, 70 }, { 30000, 12000, 20 } }) do
    local kinds, n, prefix_length = list.unpack(case)
    it(("gets codes in order, with %d strings of %d kinds"):format(n, kinds), function()
      local ids = prng.new(kinds):ints(n, 1, kinds)
      check_distinct(ids, spelled(ids, prefix_length))
    end)
  end

  it("gets them also where new strings come only at its end", function()
    local ids = list.build(5000, function(i)
      return i > 2500 and 5000 - i or 3000 + i % 7
    end)
    check_distinct(ids, spelled(ids, 0))
  end)

  it("gives its top k, whether few or most are wanted, and whatever its order", function()
    for _, ids in ipairs({ prng.new(1):ints(5000, 1, 9000), list.range(1, 3000) }) do
      local strings = spelled(ids, 25)
      for _, smallest in ipairs({ false, true }) do
        local order = model.order(ids, not smallest)
        for _, k in ipairs({ 0, 1, 100, 700, 2500, 9000 }) do
          local best, positions = pp.topk(strings, k, { smallest = smallest })
          expect.list(list.sub(order, 1, k), positions)
          expect.list(model.take(strings, positions), best)
        end
      end
      local by_segment = model.top(ids, 2, true, { 0, 10, #ids })
      expect.list(by_segment, (select(2, pp.topk(strings, 2, { offsets = { 0, 10, #ids } }))))
    end
  end)

  it("is searched, and searched for, among few strings or many", function()
    local random = prng.new(2)
    for _, sizes in ipairs({ { 50, 2000 }, { 3000, 2000 }, { 3000, 5 } }) do
      local ids, wanted = random:ints(sizes[1], 100, 2000), random:ints(sizes[2], 1, 2100)
      table.sort(ids)
      local below = { [1] = 0 } -- how many ids are below each number
      for id = 2, 2101 do
        below[id] = below[id - 1]
        while ids[below[id] + 1] == id - 1 do
          below[id] = below[id] + 1
        end
      end
      for side, step in pairs({ left = 0, right = 1 }) do
        local expected = list.map(wanted, function(id)
          return below[id + step]
        end)
        local options = { side = side, base = 0 }
        expect.list(expected, pp.searchsorted(spelled(ids, 25), spelled(wanted, 25), options))
      end
    end
  end)

  it("names an item far into it that is no string", function()
    local strings = spelled(list.range(1, 3000), 0)
    strings[2500] = 7
    refusal.of("unique")({ "a[2500]", "7" }, strings)
    refusal.of("topk")({ "a[2500]", "7" }, strings, 1)
    refusal.of("topk_by")({ "list[2500]", "7" }, strings, 1, function(item)
      return item
    end)
  end)

  -- Only LuaJIT's compiled loops read the list without copying it first.
  if runtime.has_ffi and jit.status() then
    it("is read anew if a finaliser changes it once its addresses are read", function()
      local copy_addresses = core.settings.copy_addresses
      finally(function()
        core.settings.copy_addresses = copy_addresses
      end)
      local ids = list.repeated(40, 5)
      local strings, replacement = spelled(ids, 0), "z"
      function core.settings.copy_addresses(...)
        local is_whole = copy_addresses(...)
        strings[1] = replacement
        collectgarbage()
        return is_whole
      end
      local values, counts = pp.unique(strings)
      expect.list({ strings[2], "z" }, values)
      expect.list({ 39, 1 }, counts)
      strings, replacement = spelled(ids, 0), true
      assert.matches("a[1] is true", select(2, pcall(pp.unique, strings)), 1, true)
    end)
  end
end)

describe("pp.topk_by with several keys", function()
  it("gives the start of their order, however many tie on each", function()
    local random, n = prng.new(3), 2500
    local ids = {
      same = list.repeated(n, 1),
      few = random:ints(n, 1, 4),
      many = random:ints(n, 1, 4000),
    }
    local records = list.build(n, function()
      return {}
    end)
    for name, column in pairs(ids) do
      for i, text in ipairs(spelled(column, 20)) do
        records[i][name], records[i][name .. "_text"] = column[i], text
      end
    end
    for nth, keys in ipairs({
      { "many_text" },
      { "same", "many_text" },
      { "few_text", "many" },
      { "many_text", "few" },
      { "few", "same_text", "many_text" },
      { "few", "same" },
    }) do
      local smallest = nth % 2 == 0
      local columns = list.map(keys, function(key)
        return ids[key:match("^%l+")]
      end)
      local order = model.order_by(n, columns, list.repeated(#keys, not smallest))
      for _, k in ipairs({ 0, 1, 50, 1249, 1250 }) do
        local best = pp.topk_by(records, k, keys, { smallest = smallest })
        expect.list(model.take(records, list.sub(order, 1, k)), best)
      end
    end
  end)
end)
