local core = require("parprim.core")
local expect = require("spec.support.expect")
local fixture = require("spec.io.svmlight_fixtures")
local pp = require("parprim")
local process = require("spec.support.process")
local refusal = require("spec.support.refusal")
local runtime = require("spec.support.runtime")
local scratch = require("spec.support.scratch")

local file_of = scratch.file_of

local FIELDS = { "labels", "values", "indices", "row_offsets", "qids", "offsets" }
local CLEAN = "2 qid:7 1:0.5 3:-2\n0 qid:7\n1 qid:3 9:1500 2:1\n"

describe("pp.rank.read", function()
  after_each(scratch.remove_all)

  local function spelled(array)
    return array and table.concat(array:tostrings(), " ")
  end

  local function read(text, options)
    local data, fields = assert(pp.rank.read(file_of(text), options)), {}
    for _, name in ipairs(FIELDS) do
      fields[name] = spelled(data[name])
    end
    return fields
  end

  local function expect_fault(path, line, facts, data, message)
    assert.is_nil(data)
    local start = ("%s: line %d: "):format(path, line)
    assert.equal(start, message:sub(1, #start))
    expect.mentions(facts, message:sub(#start))
  end

  it("reads what scikit-learn reads, to the last bit", function()
    local data = assert(pp.rank.read(file_of(fixture.text)))
    for _, name in ipairs({ "labels", "values", "indices", "row_offsets", "qids" }) do
      assert.equal(fixture[name].dtype, data[name].dtype)
      assert.equal(
        spelled(pp.frombytes(fixture[name].bytes, data[name].dtype)),
        spelled(data[name])
      )
    end
  end)

  it("keeps features as they are written, and marks the queries", function()
    assert.same({
      labels = "2 0 1",
      values = "0.5 -2 1500 1",
      indices = "1 3 9 2",
      row_offsets = "0 2 2 4",
      qids = "7 7 3",
      offsets = "0 2 3",
    }, read(CLEAN))
  end)

  it("has no qids or offsets where the file has none", function()
    assert.same({ labels = "1", values = "2", indices = "0", row_offsets = "0 1" }, read("1 0:2"))
    assert.same({ labels = "", values = "", indices = "", row_offsets = "0" }, read("# nothing\n"))
  end)

  for _, variant in ipairs({
    { "CRLF", (CLEAN:gsub("\n", "\r\n")) },
    { "CR", (CLEAN:gsub("\n", "\r")) },
    { "a byte-order mark", "\239\187\191" .. CLEAN },
    { "the marks of joined files", (CLEAN:gsub("[^\n]+", "\239\187\191%0")) },
    { "tabs", (CLEAN:gsub(" ", "\t")) },
    { "runs of spaces", "  " .. CLEAN:gsub("%s", "  %0 ") },
    { "blank lines", "\n \n" .. CLEAN:gsub("\n", "\n\r\n\t\n") },
    { "comment lines", "# a: b, c\n" .. CLEAN .. "#" },
    { "LETOR's comments", (CLEAN:gsub("\n", " #docid = GX0-1 inc = 1 url:http://a\n")) },
    { "comments with no space", (CLEAN:gsub("\n", "#\255\0\n")) },
    { "no final newline", CLEAN:sub(1, -2) },
    { "signs and exponents", "+2.0 qid:+7 1:5e-1 3:-2.\n0e0 qid:007\n+1 qid:3 9:1.5E+3 02:+1\n" },
  }) do
    it("gives the same result with " .. variant[1], function()
      assert.same(read(CLEAN), read(variant[2]))
    end)
  end

  it("gives the same result, and the same decimals, under a decimal comma", function()
    local folder = file_of("")
    local script = [[
      assert(os.setlocale("comma", "numeric"))
      io.write(table.concat(require("parprim").rank.read(%q).values:tostrings(), " "))]]
    local source =
      file_of('LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n')
    -- The system's own character maps are in a package that may not be installed.
    local ascii = "<code_set_name> ANSI_X3.4-1968\nCHARMAP\n<U0000>..<U007F> \\x00\nEND CHARMAP\n"
    local place, map = process.quote(folder), process.quote(file_of(ascii))
    local define = "rm %s && mkdir %s && localedef -c -f %s -i %s %s/comma 2>/dev/null"
    os.execute(define:format(place, place, map, process.quote(source), place))
    local arguments = { "-e", script:format(file_of(fixture.text)) }
    local output = process.run_lua(arguments, { env = { LOCPATH = folder } })
    os.execute("rm -r " .. place)
    assert.equal(read(fixture.text).values, output)
  end)

  it("keeps 64-bit query ids apart", function()
    local data = read("1 qid:9007199254740992\n1 qid:9007199254740993\n1 qid:18446744073709551615")
    assert.same({ "9007199254740992 9007199254740993 -1", "0 1 2 3" }, { data.qids, data.offsets })
  end)

  for _, case in ipairs({
    { 1, "CSV", "label,f1,f2\n1,2,3\n" },
    { 2, "CSV", "\n1;2;3\n" },
    { 1, { "decimal", "1:0,5" }, "1 1:0,5\n" },
    { 1, "gzip", "\31\139\8\0" },
    { 1, "bzip2", "BZh91AY" },
    { 1, "UTF-16", "\255\254" .. CLEAN:gsub(".", "%0\0") },
    { 1, "zero byte", (CLEAN:gsub(".", "%0\0")) },
    { 2, { "cut off", "3:" }, "1 1:2\r\n1 1:2 3:" },
    { 1, { "cut off", "3" }, "1 1:2 3" },
    { 1, { "value", "1:2e" }, "1 1:2e" },
    { 1, { "value", "1:2:3" }, "1 1:2:3" },
    { 1, { "value", "1:0x10" }, "1 1:0x10" },
    { 1, { "value", "1:." }, "1 1:." },
    { 1, { "index", "-1:2" }, "1 -1:2" },
    { 1, "index", "1 9223372036854775808:2" },
    { 1, "index", "1 99999999999999999999999:2" },
    { 1, "no label", "1:2 3:4" },
    { 3, { "label", "%s" }, "1\n#\n%s 1:2" },
    { 2, "no qid", "1 qid:1\n1 1:2" },
    { 2, "has a qid", "1 1:2\n1 qid:1" },
    { 1, "after the label", "1 1:2 qid:1" },
    { 1, { "64-bit", "qid:a" }, "1 qid:a" },
    { 2, "negative", "1 qid:-1\n1 qid:18446744073709551615" },
    { 5, { "regroup", "qid:7" }, CLEAN .. "\n1 qid:7" },
  }) do
    it(("names the line and the cause for %q"):format(case[3]:gsub("[^%w%p ]", "?")), function()
      local path = file_of(case[3])
      expect_fault(path, case[1], case[2], pp.rank.read(path))
    end)
  end

  it("brings a query's rows together, in order of first appearance", function()
    local mixed = "1 qid:9 1:1\n2 qid:4\n3 qid:9 2:3 3:3\n4 qid:5 4:4\n5 qid:4 5:5\n6 qid:9 6:6\n"
    local grouped = "1 qid:9 1:1\n3 qid:9 2:3 3:3\n6 qid:9 6:6\n2 qid:4\n5 qid:4 5:5\n4 qid:5 4:4\n"
    assert.same(read(grouped), read(mixed, { regroup = true }))
    assert.same(read(grouped), read(grouped, { regroup = true }))
  end)

  it("takes the queries from a file of sizes, which wins over qids", function()
    local groups = file_of("\239\187\1911\r\n\r\n0 3 # the rest")
    local data = read(CLEAN .. "1 qid:7", { groups = groups })
    assert.same({ "0 1 1 4", "7 7 3 7" }, { data.offsets, data.qids })
  end)

  it("takes sizes that are written as floats, as NumPy's savetxt does", function()
    local groups = file_of("2.000000000000000000e+00\n0.0\n1.\n")
    assert.equal("0 2 2 3", read(CLEAN, { groups = groups }).offsets)
  end)

  it("refuses sizes that are no counts, or do not add up", function()
    for _, case in ipairs({
      { 2, { "add up", "2", "3" }, "1\n1\n" },
      { 2, { "more than", "3" }, "1\n9223372036854775807\n" },
      { 1, { "count", "-1" }, "-1\n4" },
      { 1, { "count", "1.5" }, "1.5" },
      { 1, { "count", "-1.0" }, "-1.0\n4" },
      { 1, { "count", "3.0x" }, "3.0x" },
      { 1, { "count", "nan" }, "nan" },
      { 1, { "count", "16777217.0" }, "16777217.0" },
    }) do
      local groups = file_of(case[3])
      expect_fault(groups, case[1], case[2], pp.rank.read(file_of(CLEAN), { groups = groups }))
    end
  end)

  it("returns a missing file's fault, and raises for a wrong call", function()
    assert.matches("^no%-such: No such file", (select(2, pp.rank.read("no-such"))))
    refusal.of("rank.read")("path", 1)
    refusal.of("rank.read")("groups", "a", { groups = { 1 } })
    refusal.of("rank.read")("regroup", "a", { regroup = 1 })
  end)

  it("leaks nothing wherever memory runs out", function()
    local path, failures = file_of(CLEAN .. "1 qid:7 1:1"), 0
    runtime.collect()
    local before = core.live_allocations()
    repeat
      core.fail_allocation(failures + 1)
      local succeeded, message = pcall(pp.rank.read, path, { regroup = true })
      core.fail_allocation()
      if not succeeded then
        failures = failures + 1
        expect.mentions("memory", message)
        assert.equal(before, core.live_allocations())
      end
    until succeeded
    assert.is_true(failures > 10)
  end)
end)
