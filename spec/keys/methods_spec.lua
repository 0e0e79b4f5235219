-- The CPU bins, hashes or sorts, as the keys suggest, and shares the rows among threads. Here one
-- grouping gets keys for each of those methods, and none may change a bit of any result.
local checks = require("spec.keys.checks")
local device = require("spec.support.device")
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local model = require("spec.keys.model")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local runtime = require("spec.support.runtime")
local snapshot = require("spec.support.snapshot")
local sortable = require("spec.sort.inputs")
local sweep = require("spec.support.sweep")

local N = device.is_cpu and 3 * sweep.CHUNK + 37 or 4500

local function among(count)
  return function(random)
    return random:int(1, count)
  end
end

-- Each gives row `i` a label from 1 to 2N.
local GROUPINGS = {
  { "one key", among(1) },
  { "100 keys", among(100) },
  { "keys that come about ten times", among(N / 10) },
  { "keys that seldom repeat", among(2 * N) },
  {
    "long runs",
    function(_, i)
      return math.ceil((N + 1 - i) / 1000)
    end,
  },
  {
    "keys that are in order",
    function(_, i)
      return math.ceil(i / 1000)
    end,
  },
  {
    "one key for most rows",
    function(random)
      return random:int(1, 3) > 1 and N or random:int(1, 2 * N)
    end,
  },
  {
    "few keys, and at last no repeats",
    function(random, i)
      return i < 0.7 * N and random:int(1, 50) or i
    end,
  },
}

-- Keys that ascend with their code `c`, as a source for each column.
local SPELLINGS = {
  { "int32(c - 7)" },
  { "c * 5" },
  { "(c - 50) * 1000000007" },
  { "uint64(c) << 44" },
  { "(c - 2) * 0.25" },
  { "int16(c // 100)", "uint8(c % 100)" },
  { "c // 16 << 48", "(c % 16 - 8) * 1e300" },
}

local function groups_of(label_of)
  local random, labels, code_of, count = prng.new(1), {}, {}, 0
  for i = 1, N do
    labels[i] = label_of(random, i)
    code_of[labels[i]] = true
  end
  for label = 1, 2 * N do
    if code_of[label] then
      count = count + 1
      code_of[label] = count
    end
  end
  return model.of_bins(model.take(code_of, labels), count)
end

--- The keys for these codes.
local function spelled(sources, codes)
  local columns = list.map(sources, function(source)
    return pp.eval(source, { c = codes }):to(device.name)
  end)
  return #columns > 1 and columns or columns[1]
end

local function same(expected, actual, context)
  assert(snapshot.matches(snapshot.take(expected), actual), context)
end

describe("the method for keys #device", function()
  for _, grouping in ipairs(GROUPINGS) do
    it("changes no result for " .. grouping[1], function()
      local groups = groups_of(grouping[2])
      local bins, codes = #groups.rows, pp.array(groups.codes, "int64")
      local order, offsets = sortable.integers(groups.order), sortable.integers(groups.offsets)
      local counts, own_codes = sortable.integers(groups.counts), sortable.integers(groups.codes)

      local a = device.random(N, "float64", { seed = 1, min = 1, max = 9 })
      local wanted = {
        count = "count",
        sum = { "sum", a },
        narrow = { "sum", a:astype("float32") },
        max = { "max", a },
        mean = { "mean", a },
        variance = { "variance", a },
        quantile = { "quantile", a, q = 0.9 },
      }
      local first, values =
        pp.aggregate(codes:to(device.name), wanted, { bins = bins }), a:totable()
      checks.result(counts, first.count)
      checks.near(model.statistic(groups, "quantile", values, { q = 1 }), first.max, 0)
      for _, op in ipairs({ "mean", "variance", "quantile" }) do
        checks.near(model.statistic(groups, op, values, wanted[op]), first[op], 1e-9, op)
      end
      local sums = model.statistic(groups, "sum", values)
      checks.near(sums, first.sum, 1e-12)
      checks.near(sums, first.narrow:astype("float64"), 1e-5)

      sweep.setups("bins", function(setup)
        local keys, options = codes:to(device.name), { bins = bins }
        local found, bounds = pp.group(keys, options)
        checks.result(order, found, setup)
        checks.result(offsets, bounds, setup)
        same(first, pp.aggregate(keys, wanted, options), setup)
      end)
      for nth, sources in ipairs(SPELLINGS) do
        local keys, distinct = spelled(sources, codes), spelled(sources, pp.range(1, bins))
        local function check(setup)
          local found = { pp.factorize(keys) }
          checks.result(own_codes, found[1], setup)
          same(distinct, found[2], setup)
          found = { pp.group(keys) }
          checks.result(order, found[1], setup)
          checks.result(offsets, found[2], setup)
          same(distinct, found[3], setup)
          checks.result(order, pp.argsort(keys), setup)
          same({ first, distinct }, { pp.aggregate(keys, wanted) }, setup)
          if #sources == 1 then
            same({ distinct, first.count }, { pp.unique(keys) }, setup)
          end
        end
        if device.is_cpu or nth >= 6 then -- one for a GPU's table, and one for its sort
          sweep.setups(sources[1], check)
        end
      end
    end)
  end
end)

describe("rows that follow one another into a bin #device", function()
  it("are all folded, in few bins and in many", function()
    local n = 30000 -- several for each thread of an emulated GPU
    local values = prng.new(4):ints(n, -99999, 99999)
    local a = device.array(values, "int32")
    for _, bins in ipairs({ 2048, 2049 }) do
      local source = "i % 5 == 0 and i % bins + 1 or i < 20000 and bins or 1"
      local codes = pp.eval(source, { bins = bins }, { length = n })
      local groups, keys = model.of_bins(codes:totable(), bins), codes:to(device.name)
      local wanted = { n = "count", sum = { "sum", a }, min = { "min", a } }
      sweep.setups(bins .. " bins", function(setup)
        local by = pp.aggregate(keys, wanted, { bins = bins })
        expect.array("int64", groups.counts, by.n, setup)
        expect.array("int32", model.statistic(groups, "quantile", values, { q = 0 }), by.min, setup)
        expect.array("int64", model.statistic(groups, "sum", values), by.sum, setup)
      end)
    end
  end)
end)

describe("the borders between methods", function()
  -- Every key from 1 to `count` comes, in no order.
  local function check(n, count, sources)
    local codes = pp.eval("i * 7919 % n % count + 1", { n = n, count = count }, { length = n })
    local groups = model.of_bins(codes:totable(), count)
    local order, counts = sortable.integers(groups.order), sortable.integers(groups.counts)
    for _, source in ipairs(sources) do
      local keys = pp.eval(source, { c = codes, n = n, count = count })
      sweep.setups(("%d rows of %d keys, %s"):format(n, count, source), function(setup)
        same(codes, (pp.factorize(keys)), setup)
        checks.result(order, (pp.group(keys)), setup)
        checks.result(order, pp.argsort(keys), setup)
        checks.result(counts, select(2, pp.unique(keys)), setup)
      end)
    end
  end

  it("lose no row, at the lengths where the choice changes", function()
    for _, n in ipairs(sweep.around({ 512, 1024, 8192, 16384 })) do
      check(n, n < 2000 and n or 70, { "c", "c * 1000003" })
    end
  end)

  it("lose no row, where a sample promises few keys and the hash table gives up", function()
    -- Half of the rows share 600 keys, which a sample often has twice. The rest all differ.
    local n = 2 ^ 16
    local source = "i % 2 == 0 and i // 2 * 7 % 600 + 1 or (i - 1) // 2 * 7919 % 32768 + 601"
    local codes = pp.eval(source, nil, { length = n })
    local groups = model.of_bins(codes:totable(), 600 + n / 2)
    local keys = pp.eval("c * 1000003", { c = codes })
    sweep.setups("a fooled sample", function(setup)
      same(codes, (pp.factorize(keys)), setup)
      checks.result(sortable.integers(groups.order), pp.argsort(keys), setup)
    end)
  end)

  it("keep rows that ascend already, and their ties in either direction", function()
    local n = 20000
    local keys = pp.eval("(i - 1) // 2 * 0.5", nil, { length = n })
    local falling = pp.eval("n - (i - 1) // 2 * 2 - i % 2", { n = n }, { length = n })
    same(pp.range(1, n, "int64"), pp.argsort(keys), "ascending")
    same(falling, pp.argsort(keys, { descending = true }), "descending")
    local narrow = pp.argsort(keys, { base = 0, out = pp.zeros(n, "int32") })
    same(pp.range(0, n - 1, "int32"), narrow, "from 0")
  end)

  it("lose no row, where the distinct keys just fill a table or just do not", function()
    local n = 16384
    for _, count in ipairs(sweep.around({ n / 64, n / 8, n / 4 })) do
      check(n, math.floor(count), { "c * 1000003" })
    end
  end)

  it("lose no row, where one key just widens the range too far for a table", function()
    local n = 16384
    for _, range in ipairs(sweep.around({ n / 32, n / 4, n / 2, 2 * n })) do
      check(n, 100, { ("c < count and c or %d"):format(range + 1) })
    end
  end)
end)

describe("many rows", function()
  it("give a key a sum and a mean that other keys and their values have no say in", function()
    local a = pp.random(N, "float64", { seed = 2, min = -1, max = 1 })
    local is_own = pp.eval("i % 3 == 0", nil, { length = N })
    local function own_results(keys, values)
      local by = pp.aggregate(keys, { sum = { "sum", values }, mean = { "mean", values } })
      return { by.sum[1], by.mean[1] }
    end
    local alone = own_results(pp.zeros(is_own:sum()), a:select(is_own))
    for _, others in ipairs({ "1", "i % 50 + 1", "i * 1000003" }) do
      local keys = pp.eval("is_own and 0 or " .. others, { is_own = is_own })
      sweep.setups(others, function(setup)
        expect.list(alone, own_results(keys, pp.where(is_own, a, 1e308)), setup)
      end)
    end
  end)

  it("are added up in one bin as exactly as reduce adds them", function()
    local n = 2 ^ 21
    local keys, tenths = pp.full(n, 1, "uint8"), pp.full(n, 0.1)
    local wanted = {
      sum = { "sum", tenths },
      narrow = { "sum", tenths:astype("float32") },
      mean = { "mean", tenths },
      variance = { "variance", pp.eval("1e9 + 0.1 + i % 2", nil, { length = n }) },
    }
    sweep.setups("tenths", function(setup)
      local by = pp.aggregate(keys, wanted, { bins = 1 })
      checks.near({ 0.1 * n }, by.sum, 1e-12, setup)
      checks.near({ 0.1 * n }, by.narrow:totable(), 1e-5, setup)
      checks.near({ 0.1 }, by.mean, 1e-12, setup)
      checks.near({ 0.25 }, by.variance, 1e-9, setup)
    end)
  end)

  it("fill nearly as many bins alike, however threads share those out", function()
    local random, n, bins = prng.new(9), 9001, 7000
    local keys, values = random:ints(n, 1, bins), random:picks(n, { 0.1, 1e9, -1e9, 1 / 3 })
    local rows_of, order, offsets, sums, codes = {}, {}, { 0 }, {}, {}
    for row, key in ipairs(keys) do
      rows_of[key] = rows_of[key] or {}
      table.insert(rows_of[key], row)
    end
    local distinct = 0
    for bin = 1, bins do
      sums[bin], distinct = 0, distinct + (rows_of[bin] and 1 or 0)
      for _, row in ipairs(rows_of[bin] or {}) do
        order[#order + 1], sums[bin], codes[row] = row, sums[bin] + values[row], distinct
      end
      offsets[bin + 1] = #order
    end
    local a, b = pp.array(keys, "int32"), pp.array(values, "float64")
    for _, threads in ipairs({ 2, 3, 32 }) do
      sweep.with_threads(threads, function()
        local found, bounds = pp.group(a, { bins = bins })
        expect.array("int64", order, found, threads)
        expect.array("int64", offsets, bounds, threads)
        expect.list(codes, pp.factorize(a):totable())
        expect.array("float64", sums, pp.aggregate(a, { x = { "sum", b } }, { bins = bins }).x)
        local astray = a:copy()
        astray[n - 1] = bins + 1
        refusal.of("group")({ "keys[" .. n - 1 .. "]", "out of range" }, astray, { bins = bins })
      end)
    end
  end)

  it("report the first zero, whichever thread meets it", function()
    for _, others in ipairs({ "i % 50 + 0.5", "i + 0.5" }) do
      for _, zero in ipairs({ 0.0, -1 / math.huge }) do
        local source = "i == 9 and zero or i > 9 and i % 3 == 0 and -zero or " .. others
        local keys = pp.eval(source, { zero = zero }, { length = N })
        sweep.setups(others, function(setup)
          expect.list({ zero, zero, zero, zero }, {
            keys:unique()[1],
            select(2, keys:factorize())[1],
            select(3, keys:group())[1],
            select(2, keys:aggregate({}))[1],
          }, setup)
        end)
      end
    end
  end)

  it("have their first key outside the bins named, whichever thread meets it", function()
    local keys = pp.full(N, 2, "int32")
    keys[N - 5000], keys[N - 1], keys[sweep.CHUNK + 3] = 0, -1, 3
    local facts = { ("keys[%d]"):format(sweep.CHUNK + 3), "3" }
    sweep.setups("outside", function()
      refusal.of("group")(facts, keys, { bins = 2 })
      refusal.of("aggregate")(facts, keys, { sum = { "sum", keys } }, { bins = 2 })
    end)
  end)
end)

if not (runtime.sanitized or runtime.qemu) then
  describe("scratch memory", function()
    -- The most that is in use at once, less the results, in bytes a row.
    local MEASURE = [[
      local pp, status = require("parprim"), require("spec.support.runtime").status
      pp.threading.set_max_threads(3)
      local n = 2 ^ 20
      local function column(count)
        return pp.eval("(i * 7919 %% count) * 1099511627791", { count = count }, { length = n })
      end
      local few, ids, values = column(100), column(math.floor(n)), pp.random(n)
      local close, repeated = pp.eval("i * 7919 %% 262144", nil, { length = n }), column(116508)
      local wanted = { sum = { "sum", values }, p50 = { "quantile", values, q = 0.5 } }
      local before = status("VmHWM")
      local kept = { %s }
      print((status("VmHWM") - before) * 1024 / n - %d)
    ]]

    -- The call, the bytes of its results, and the manual's figure.
    for _, case in ipairs({
      { "pp.unique(few)", 0, 8 },
      { "pp.unique(repeated)", 2, 20 },
      { "pp.argsort(few)", 8, 5 },
      { "pp.argsort(close)", 8, 20 },
      { "pp.argsort(repeated)", 8, 20 },
      { "pp.factorize(ids)", 16, 32 },
      { "pp.group(ids)", 24, 16 },
      { "pp.aggregate(few, wanted)", 0, 16 },
      { "pp.aggregate(ids, wanted)", 24, 56 },
      { "pp.argsort({ few, ids, ids, ids, ids, ids, ids, ids, ids })", 8, 56 },
    }) do
      it("is as the manual says in " .. case[1], function()
        local bytes = tonumber(expect.script(MEASURE:format(case[1], case[2])))
        -- Huge pages round each array up by as much as 2 bytes a row.
        assert.is_true(bytes > 1 and bytes <= case[3] + 4, bytes .. " bytes a row")
      end)
    end
  end)
end
