-- Equal strings need not share an address. From 5.2 on Lua keeps several copies of a long string,
-- and 5.5 also of a short one that was built in a buffer on the heap.
local list = require("spec.support.list")
local pp = require("parprim")

local T, F = true, false

local function same(text)
  return text
end

local function copy_of(text)
  local file = assert(io.tmpfile())
  assert(file:write(text))
  assert(file:seek("set"))
  local copy = file:read(4096)
  file:close()
  return copy
end

local function each(make, texts)
  return list.build(#texts, function(i)
    return make(texts[i])
  end)
end

describe("strings that Lua keeps several copies of", function()
  if _VERSION >= "Lua 5.5" then
    it("are what a large read gives", function()
      assert.are_not.equal(("%p"):format("ab"), ("%p"):format(copy_of("ab")))
    end)
  end

  for length, stem in pairs({ short = "", long = ("long"):rep(20) }) do
    local a, b, c = stem .. "a", stem .. "b\0", stem .. "c"

    for _, case in ipairs({
      { "keys", copy_of, same },
      { "values", same, copy_of },
      { "keys and values", copy_of, copy_of },
    }) do
      describe(("as %s %s"):format(length, case[1]), function()
        local keys, values = each(case[2], { b, a, b }), each(case[3], { a, c, b })

        it("are found in a set", function()
          local set = pp.set(keys)
          assert.equal(2, #set)
          assert.same({ T, F, T }, set:contains(values))
          assert.same({ 2, 0, 1 }, set:find(values))
          assert.same({ T, F }, { set:contains(values[1]), set:contains(values[2]) })
          assert.equal(1, set:find(values[3]))
        end)

        it("are found by isin", function()
          for _, method in ipairs({ "auto", "hash", "linear" }) do
            assert.same({ T, F, T }, pp.isin(values, keys, { method = method }), method)
          end
        end)

        it("are found by searchsorted", function()
          local sorted = each(case[2], { a, b, b, c })
          assert.same({ 1, 4, 2 }, pp.searchsorted(sorted, values))
          assert.same({ 2, 5, 4 }, pp.searchsorted(sorted, values, { side = "right" }))
        end)
      end)
    end

    it("tie with their equals, when " .. length, function()
      local texts = { copy_of(b), a, b, copy_of(b), copy_of(a) }
      assert.same({ a, a, b, b, b }, pp.sort(texts))
      assert.same({ 2, 5, 1, 3, 4 }, pp.argsort(texts))
      assert.same({ { b, b }, { 1, 3 } }, { pp.topk(texts, 2) })
      assert.same({ { a, b }, { 2, 3 } }, { pp.unique(texts) })
      assert.same({ { 2, 5, 1, 3, 4 }, { 0, 2, 5 }, { a, b } }, { pp.group(texts) })
      assert.same({ { b, a, b, a }, { 1, 1, 2, 1 } }, { pp.run_lengths(texts) })
      local function text_at(position)
        return texts[position]
      end
      assert.same({ 2, 5, 1, 3, 4 }, pp.sort_by(list.range(1, 5), text_at))
      assert.same({ 1, 3 }, pp.topk_by(list.range(1, 5), 2, text_at))
    end)
  end

  it("are told apart by any one byte, at every length, among many", function()
    local keys, absent = { "" }, {}
    for length = 1, 50 do
      keys[#keys + 1] = ("\0"):rep(length)
      for at = 1, length do
        keys[#keys + 1] = ("\0"):rep(at - 1) .. "k" .. ("\0"):rep(length - at)
        absent[#absent + 1] = ("\0"):rep(at - 1) .. "v" .. ("\0"):rep(length - at)
      end
    end
    local set = pp.set(keys)
    assert.same(list.range(1, #keys), set:find(keys))
    assert.same(list.repeated(#absent, false), set:contains(absent))
    assert.same({ keys, list.repeated(#keys, 1) }, { pp.run_lengths(keys) })
  end)

  it("serve as names of options, choices, dtypes, fields and methods", function()
    local a = pp.array({ 1, 3, 2 }, copy_of("int32"), { device = copy_of("cpu") })
    assert.equal("int32", a[copy_of("dtype")])
    assert.equal(a.sum, a[copy_of("sum")])
    assert.equal(3, pp.reduce(a, copy_of("max")))
    assert.same({ 2, 4, 3 }, pp.transform(a, copy_of("+"), 1):totable())
    assert.same({ 1, 3, 3 }, pp.scan(a, { [copy_of("op")] = copy_of("max") }):totable())
    assert.same({ { x = 1 }, { x = 2 } }, pp.sort_by({ { x = 2 }, { x = 1 } }, copy_of("x")))
  end)
end)
