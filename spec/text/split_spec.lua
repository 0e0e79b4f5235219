local expect = require("spec.support.expect")
local list = require("spec.support.list")
local model = require("spec.text.model")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local runtime = require("spec.support.runtime")
local sweep = require("spec.support.sweep")

local SKIP = { skip_empty = true }

local function check(text, separators)
  for _, skips in ipairs({ false, true }) do
    local pieces, firsts, lasts = model.split(text, separators, skips)
    local context = ("%d bytes, %d separators, %s"):format(#text, #separators, tostring(skips))
    sweep.setups(context, function(setup)
      local column = pp.split(text, separators, { skip_empty = skips })
      expect.list(pieces, column:totable(), setup)
      local first, last = column:positions()
      expect.array("int64", firsts, first, setup)
      expect.array("int64", lasts, last, setup)
    end)
  end
end

describe("split", function()
  it("gives one more piece than there are separators", function()
    assert.same({ "a", "", "b", "" }, pp.split("a,,b,", ","):totable())
    assert.same({ "" }, pp.split("", ","):totable())
    assert.same({ "", "" }, pp.split(",", ","):totable())
    assert.same({ "a", "b" }, pp.split(",a,,b,", ",", SKIP):totable())
    assert.same({}, pp.split("", ",", SKIP):totable())
  end)

  it("reads lines alike with CRLF, with LF, and with no last newline", function()
    for _, text in ipairs({ "a b\nc d\n", "a b\r\nc d\r\n", "a b\nc d", "a b\r\n\r\nc d" }) do
      assert.same({ "a b", "c d" }, pp.split(text, "\r\n", SKIP):totable())
    end
    assert.same({ "a\r", "b" }, pp.split("a\r\nb", "\n"):totable())
  end)

  it("keeps NUL bytes and accents, and takes any byte as a separator", function()
    assert.same(
      { "a\0b", "\0", "café", "naïve" },
      pp.split("a\0b \0 café naïve", " "):totable()
    )
    assert.same({ "a", "b", "c" }, pp.split("a\0b\255c", "\255\0"):totable())
    assert.same({ "a", "b", "c", "d" }, pp.split("a%b.c]d", "%.]"):totable())
  end)

  it("agrees with a loop at every length, however dense the separators", function()
    local random = prng.new(14)
    for _, n in ipairs(sweep.around({ 1, 32, 64, 4096, 2 * sweep.CHUNK + 4096 })) do
      for _, others in ipairs({ 0, 1, 9, 90, 9000 }) do
        local bytes = list.build(n, function()
          return random:int(0, others) == 0 and "," or "x"
        end)
        check(table.concat(bytes), ",")
      end
    end
  end)

  it("takes few separators or many", function()
    local random = prng.new(15)
    for _, count in ipairs({ 1, 2, 8, 9, 40, 600 }) do
      check(random:bytes(1500), random:bytes(count))
    end
  end)

  it("takes a uint8 array, a view, a lazy array or a list", function()
    local bytes = pp.frombytes("Ab cD", "uint8")
    assert.same({ "Ab", "cD" }, bytes:split(" "):totable())
    assert.same({ "b", "c" }, bytes:slice(2, 4):split(" "):totable())
    local lower = pp.lazy("uint8(b >= 65 and b <= 90 and b + 32 or b)", { b = bytes })
    local from_lazy, from_list = lower:split(" "), pp.split({ 97, 32, 98 }, " ")
    runtime.collect()
    assert.same({ "ab", "cd" }, from_lazy:totable())
    assert.same({ "a", "b" }, from_list:totable())
  end)

  it("refuses what is no text, and no separators", function()
    local refuses = refusal.of("split")
    refuses({ "text", "string", "uint8", "12" }, 12, ",")
    refuses({ "text", "uint8", "int32" }, pp.zeros(2, "int32"), ",")
    refuses({ "text", "string" }, { "a,b" }, ",")
    refuses({ "text", "string column" }, pp.split("a", ","), ",")
    refuses({ "separators", "one or more" }, "a", "")
    refuses({ "separators", "10" }, "a", 10)
  end)
end)

describe("a string column", function()
  it("has a length, and pieces by position", function()
    local column = pp.split("to be or", " ")
    assert.same({ 3, "to", "or" }, { #column, column[1], column[3] })
    assert.same({}, { column[0], column[4], column[1.5], column.dtype })
    assert.is_false(pp.isarray(column))
    assert.equal('strings[3] {"to", "be", "or"}', tostring(column))
    assert.matches(', "", %.%.%.}$', tostring(pp.split((","):rep(8), ",")))
    refusal.of_store({ "read-only" }, column, 1, "x")
    refusal.of_read({ "one position", "gather" }, column, { 1 })
  end)

  it("makes no Lua string until it is asked", function()
    local text = table.concat(list.range(100000, 120000), " ")
    runtime.collect()
    local before = collectgarbage("count")
    collectgarbage("stop")
    local column = pp.split(text, " ")
    local order, found = column:argsort(), pp.isin(column, { "100001" })
    local grown = collectgarbage("count") - before
    collectgarbage("restart")
    assert.same({ 20001, 1 }, { order[20001], found:sum() })
    assert.is_true(grown < 50, grown .. " KiB")
  end)

  it("shows its array's bytes as they are now, and ends with them", function()
    local bytes = pp.frombytes("ab cd", "uint8")
    local column = bytes:split(" ")
    local part, set = column:gather({ 2 }), pp.set(column)
    bytes[4] = ("x"):byte()
    assert.equal("xd", part[1])
    bytes:free()
    refusal.of_read({ "text was freed" }, part, 1)
    refusal.of("unique")({ "text was freed" }, column)
    assert.equal("freed string column", tostring(column))
    assert.equal(2, set:find("cd"))
  end)

  it("gives positions from either base, and none for a default", function()
    local column = pp.split("ab,,c", ","):gather({ 1, 2, 0 }, { default = "?" })
    local first, last = column:positions()
    assert.same({ { 1, 4, 0 }, { 2, 3, -1 } }, { first:totable(), last:totable() })
    first, last = column:positions({ base = 0 })
    assert.same({ { 0, 3, -1 }, { 1, 2, -2 } }, { first:totable(), last:totable() })
  end)
end)

describe("a wrapped string", function()
  it("is its bytes, which can only be read", function()
    local bytes = pp.wrap("a\0é")
    expect.array("uint8", { 97, 0, 195, 169 }, bytes)
    expect.array("uint8", {}, pp.wrap(""))
    refusal.of_store({ "read-only" }, bytes, 1, 0)
    refusal.of("sort")({ "read-only" }, bytes, { out = bytes })
  end)

  it("may have a length and a dtype", function()
    local text = pp.array({ 1.5, -2, 8 }):tobytes()
    expect.array("float64", { 1.5, -2, 8 }, pp.wrap(text, nil, "float64"))
    expect.array("float64", { 1.5, -2 }, pp.wrap(text, 2, "float64"))
    expect.array("uint8", { 97, 98 }, pp.wrap("abc", 2))
    expect.array("uint8", { 97 }, pp.wrap("a", { device = "cpu" }))
  end)

  it("is never read past its end", function()
    local refuses = refusal.of("wrap")
    refuses({ "too short", "3 bytes" }, "abc", 4)
    refuses({ "too short" }, "abc", 1, "int32")
    refuses({ "length, 3", "multiple", "int16" }, "abc", nil, "int16")
  end)
end)
