-- Membership: numbers against Boost, strings against a Lua table, hostile keys against random ones.
local data = require("bench.harness.data")
local ffi = require("ffi")
local memory = require("bench.harness.memory")
local new_table = require("table.new")
local peers = require("bench.harness.native").peers
local pp = require("parprim")
local report = require("bench.harness.report")
local work = require("bench.harness.work")

ffi.cdef("void *boost_set_new(const void *keys, int64_t n); void boost_set_free(void *set);")

local function contains(key_count)
  return {
    name = ("`set:contains`, %s keys, half present"):format(report.count(key_count)),
    dtypes = { "int64" },
    headline = key_count == 1e6 and "int64",
    inputs = function(n)
      local keys, values = data.keys_and_values(math.min(key_count, n), n)
      local boost = ffi.gc(peers.boost_set_new(keys:pointer(), #keys), peers.boost_set_free)
      return { a = values, b = boost, set = pp.set(keys) }
    end,
    ours = function(x, options)
      return x.set:contains(x.a, options)
    end,
    whole = { { "`boost::unordered_flat_set`", "boost_contains" } },
  }
end

local rows = work.rows({
  contains(1e3),
  contains(1e6),
  {
    name = "`isin`, 10^5 keys, half present",
    dtypes = { "int64" },
    inputs = function(n)
      local keys, values = data.keys_and_values(n / 10, n)
      return { a = values, b = keys }
    end,
    ours = function(x, options)
      return pp.isin(x.a, x.b, options)
    end,
    whole = { { "`boost::unordered_flat_set`", "boost_isin" }, "np.isin(a, b)" },
  },
})

local function strings(key_count, n)
  local keys, values = {}, data.picks(n, 2 * key_count)
  for at = 1, key_count do
    keys[at] = "user-" .. 2 * at
  end
  for at = 1, n do
    values[at] = "user-" .. values[at]
  end
  local function ours()
    return pp.isin(values, keys)
  end
  local function theirs()
    local is_key, found = new_table(0, #keys), new_table(#values, 0)
    for at = 1, #keys do
      is_key[keys[at]] = true
    end
    for at = 1, #values do
      found[at] = is_key[values[at]] or false
    end
    return found
  end
  return { run = ours }, { name = "a Lua table, built and probed", run = theirs }
end

local function hostile(n)
  local out = pp.zeros(n, "bool")
  local function build_and_probe(values)
    return function()
      return pp.set(values:slice(1, n / 2)):contains(values, { out = out })
    end
  end
  return { run = build_and_probe(data.hostile_keys(n)) }, {
    name = "ours, on random keys",
    run = build_and_probe(data.random(n, "int64")),
  }
end

for _, key_count in ipairs({ 1e3, 1e5 }) do
  rows[#rows + 1] = {
    name = ("`isin`, a list of 10^5 strings, %s keys"):format(report.count(key_count)),
    size = 1e5,
    makes_garbage = true,
    prepare = function(n)
      return strings(math.min(key_count, n), n)
    end,
  }
end

rows[#rows + 1] = {
  name = "`isin` of bytes",
  headline = "`isin` of bytes",
  goal = 1.5,
  prepare = function(n)
    local a, keys = data.random(n, "uint8"), pp.array({ 9, 10, 13, 32, 160 }, "uint8")
    local options, out = { out = pp.zeros(n, "bool") }, pp.zeros(n, "bool")
    local look_up, is_key = dofile("bench/peers/bytes.lua").look_up, ffi.new("uint8_t[256]")
    for at = 1, #keys do
      is_key[keys[at]] = 1
    end
    local function ours()
      return pp.isin(a, keys, options)
    end
    local function theirs()
      look_up(is_key, data.pointer(a, "uint8_t"), n, data.pointer(out, "uint8_t"))
      return out
    end
    return { run = ours }, { name = "plain LuaJIT", run = theirs }
  end,
}

-- Level with random keys at every size is as linear as they are.
for _, size in ipairs({ 1e4, 1e5, 1e6 }) do
  rows[#rows + 1] = {
    name = ("`set` built and probed, %s multiples of 2^32"):format(report.count(size)),
    title = "Patterns of keys",
    size = size,
    makes_garbage = true,
    prepare = hostile,
  }
end

rows[#rows + 1] = {
  name = "a `set` of int64",
  title = "Memory",
  columns = { "Work", "Takes" },
  -- Tables grow in steps, so many sizes are tried and the worst counts.
  measure = function(n)
    local keys, worst = data.random(n, "int64"), 0
    for step = 0, 150 do
      local count = math.floor(1e3 * (n / 1e3) ^ (step / 150) + 0.5)
      local bytes = memory.held(function()
        return pp.set(keys:slice(1, count))
      end)
      worst = math.max(worst, bytes / count)
    end
    return { ("at most %.1f bytes a key, from 10^3 to %s keys"):format(worst, report.count(n)) }
  end,
}

return rows
