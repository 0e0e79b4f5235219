-- Lists of strings: against LuaJIT's own tables, and the calls that need no whole sort against one.
local data = require("bench.harness.data")
local new_table = require("table.new")
local pp = require("parprim")
local report = require("bench.harness.report")

local K = 100
local PAGES = { "users", "items", "orders" }

local function url(id)
  return ("/api/v1/%s/%d"):format(PAGES[id % 3 + 1], id)
end

local function deep_path(id)
  return ("/folder"):rep(30) .. id
end

---`n` strings, each one of about `distinct`, or all different if that is nil.
local function strings(n, distinct, name)
  local ids = data.whole(distinct or n, "float64", 0, 1e12):totable()
  local list = distinct and data.picks(n, distinct) or pp.range(1, n):totable()
  for at = 1, n do
    list[at] = name(ids[list[at]])
  end
  return list
end

local function factorize_and_renumber(list)
  local codes, ids, distinct, count = new_table(#list, 0), {}, {}, 0
  for at = 1, #list do
    local item = list[at]
    local id = ids[item]
    if not id then
      count = count + 1
      id, ids[item], distinct[count] = count, count, item
    end
    codes[at] = id
  end
  table.sort(distinct)
  local ranks = new_table(count, 0)
  for rank = 1, count do
    ranks[ids[distinct[rank]]] = rank
  end
  for at = 1, #list do
    codes[at] = ranks[codes[at]]
  end
  return codes, distinct
end

local function factorize_in_two_passes(list)
  local codes, ranks, distinct, count = new_table(#list, 0), {}, {}, 0
  for at = 1, #list do
    local item = list[at]
    if not ranks[item] then
      count = count + 1
      ranks[item], distinct[count] = count, item
    end
  end
  table.sort(distinct)
  for rank = 1, count do
    ranks[distinct[rank]] = rank
  end
  for at = 1, #list do
    codes[at] = ranks[list[at]]
  end
  return codes, distinct
end

local function unique_by_table(list)
  local seen, distinct, count = {}, {}, 0
  for at = 1, #list do
    local item = list[at]
    local times = seen[item]
    if times then
      seen[item] = times + 1
    else
      count = count + 1
      seen[item], distinct[count] = 1, item
    end
  end
  table.sort(distinct)
  local counts = new_table(count, 0)
  for rank = 1, count do
    counts[rank] = seen[distinct[rank]]
  end
  return distinct, counts
end

local rows = {}

local function add_against_loops(name, distinct, ...)
  local loops = { ... }
  local work = ("`%s`, 2 x 10^6 strings, %s distinct"):format(name, report.count(distinct))
  rows[#rows + 1] = {
    name = work,
    headline = name == "factorize" and work,
    is_new = true,
    size = 2e6,
    goal = 1,
    makes_garbage = true,
    apart = true,
    prepare = function(n)
      local list, sides = strings(n, math.min(distinct, n), url), {}
      for at, run in ipairs({ pp[name], unpack(loops) }) do
        sides[at] = {
          name = at > 1 and "a Lua table, and `table.sort`" or nil,
          run = function()
            return run(list)
          end,
        }
      end
      return unpack(sides)
    end,
  }
end

for _, distinct in ipairs({ 100, 2e5 }) do
  add_against_loops("factorize", distinct, factorize_and_renumber, factorize_in_two_passes)
  add_against_loops("unique", distinct, unique_by_table)
end

---The first `K` positions, with the larger of two values first. `columns` are lists.
local function best_positions(columns)
  local order = pp.range(1, #columns[1]):totable()
  table.sort(order, function(a, b)
    for _, column in ipairs(columns) do
      if column[a] ~= column[b] then
        return column[a] > column[b]
      end
    end
    return a < b
  end)
  return { unpack(order, 1, math.min(K, #order)) }
end

local function take(list, positions)
  local taken = {}
  for at, position in ipairs(positions) do
    taken[at] = list[position]
  end
  return taken
end

local function against_sort(list, run, expected)
  local function sort()
    return pp.sort(list)
  end
  return { run = run }, { name = "our `sort`", run = sort, expected = expected }
end

local function topk(list)
  return against_sort(list, function()
    return pp.topk(list, K)
  end, function()
    local positions = best_positions({ list })
    return take(list, positions), positions
  end)
end

local function searchsorted(list)
  local sorted = pp.sort(list)
  return against_sort(list, function()
    return pp.searchsorted(sorted, list)
  end, function()
    local firsts = {}
    for position = #sorted, 1, -1 do
      firsts[sorted[position]] = position
    end
    return take(firsts, list)
  end)
end

---The first key has ten values, so the second decides among a tenth of the records.
local function topk_by(names)
  local levels, records = data.whole(#names, "float64", 1, 10):totable(), {}
  for at, name in ipairs(names) do
    records[at] = { at, level = levels[at], name = name }
  end
  local function by(key)
    return function()
      return pp.topk_by(records, K, key)
    end
  end
  local function expected()
    return take(records, best_positions({ levels, names }))
  end
  return { run = by({ "level", "name" }) }, {
    name = "ours, by the number alone",
    run = by("level"),
    expected = expected,
  }
end

for _, case in ipairs({
  { "`topk`, 100", topk, goal = 2 },
  { "`searchsorted`", searchsorted, limit = 3 },
  { "`topk_by` a number and a string, 100", topk_by, limit = 3 },
}) do
  for _, kind in ipairs({
    { "all distinct", url },
    { "100 distinct", url, 100 },
    { "a long common prefix", deep_path },
  }) do
    rows[#rows + 1] = {
      name = ("%s of 10^5 strings, %s"):format(case[1], kind[1]),
      title = "Patterns of keys",
      size = 1e5,
      goal = case.goal,
      limit = case.limit,
      makes_garbage = true,
      prepare = function(n)
        return case[2](strings(n, kind[3], kind[2]))
      end,
    }
  end
end

return rows
