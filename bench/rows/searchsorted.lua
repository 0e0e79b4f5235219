-- Values in no order against compiled peers, and values that ascend against a merge in LuaJIT.
local data = require("bench.harness.data")
local pp = require("parprim")
local work = require("bench.harness.work")

local rows = work.rows({
  {
    name = "`searchsorted`",
    headline = "float64",
    inputs = function(n, dtype)
      return { a = pp.sort(data.random(n, dtype)), b = pp.random(n, dtype, { seed = 2 }) }
    end,
    options = { base = 0 },
    ours = function(x, options)
      return pp.searchsorted(x.a, x.b, options)
    end,
    whole = {
      { "a batched C loop", "searchsorted_%s" },
      "a.searchsorted(b)",
      "torch.searchsorted(t.a, t.b, out=t.out)",
    },
  },
})

local function ascending(sorted, values)
  local options = { base = 0, out = pp.zeros(#values, "int64") }
  local sides = { {} }
  sides[1].run = function()
    return sorted:searchsorted(values, options)
  end
  for _, loop in ipairs({ "merge_by_values", "merge_by_elements", "merge_in_step" }) do
    local merge, out = dofile("bench/peers/series.lua")[loop], pp.zeros(#values, "int64")
    local function run()
      local a, b = data.pointer(sorted, "double"), data.pointer(values, "double")
      merge(a, #sorted, b, #values, data.pointer(out, "int64_t"))
      return out
    end
    sides[#sides + 1] = { name = "plain LuaJIT, a merge", run = run }
  end
  return unpack(sides)
end

local function add(name, is_headline, prepare)
  name = "`searchsorted` of ascending values, " .. name
  rows[#rows + 1] = { name = name, goal = 1.5, headline = is_headline and name, prepare = prepare }
end

add("windows by time", true, function(n)
  local times = data.times(n, 1)
  return ascending(times, times - 60)
end)

add("windows over even samples", false, function(n)
  local times = pp.range(1, n, "float64")
  return ascending(times, times - 60)
end)

for _, ratio in ipairs({ 10, 100, 1000 }) do
  add(("one for each %d elements"):format(ratio), false, function(n)
    return ascending(data.times(n, 1), data.times(n / ratio, 2))
  end)
  add(("%d for each element"):format(ratio), false, function(n)
    return ascending(data.times(n / ratio, 1), data.times(n, 2))
  end)
end

return rows
