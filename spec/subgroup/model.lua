-- Subgroup votes on lists, lane by lane.
local subgroup = {}

local function lane_switches(mask, size)
  local words, switches = type(mask) == "table" and mask or { mask or -1 }, {}
  for lane = 0, size - 1 do
    local word = words[math.floor(lane / 32) % #words + 1]
    switches[lane] = math.floor(word / 2 ^ (lane % 32)) % 2 == 1
  end
  return switches
end

--- The subgroups of `n` work items, each `{first, last, active}` with `active` a list of positions.
function subgroup.layout(n, options)
  local size, local_size = options.size or 32, options.local_size or math.max(n, 1)
  local switches, groups = lane_switches(options.mask, size), { n = n, size = size }
  for group_first = 1, n, local_size do
    local group_last = math.min(group_first + local_size - 1, n)
    for first = group_first, group_last, size do
      local last, active = math.min(first + size - 1, group_last), {}
      for i = first, last do
        if switches[i - first] and (not options.active or options.active[i]) then
          active[#active + 1] = i
        end
      end
      groups[#groups + 1] = { first = first, last = last, active = active }
    end
  end
  return groups
end

local function nonzero(value)
  return value ~= 0 and value ~= false
end

-- How many active lanes pass `test(value, lowest_active_value)`.
local function count(values, active, test)
  local passed = 0
  for _, i in ipairs(active) do
    passed = passed + (test(values[i], values[active[1]]) and 1 or 0)
  end
  return passed
end

local function equal(a, b)
  return a == b
end

local verdicts = {
  any = function(values, active)
    return count(values, active, nonzero) > 0
  end,
  all = function(values, active)
    return count(values, active, nonzero) == #active
  end,
  all_equal = function(values, active)
    return count(values, active, equal) == #active
  end,
}

local function ballot(layout, values)
  local words = {}
  for _, group in ipairs(layout) do
    local before = #words
    for word = 1, math.ceil(layout.size / 32) do
      words[before + word] = 0
    end
    for _, i in ipairs(group.active) do
      local lane = i - group.first
      local word = before + math.floor(lane / 32) + 1
      words[word] = words[word] + (nonzero(values[i]) and 2 ^ (lane % 32) or 0)
    end
  end
  return words
end

--- The result of the vote called `name`, and its dtype. "elect" needs no values.
function subgroup.vote(name, layout, values)
  if name == "ballot" then
    return ballot(layout, values), "uint32"
  end
  local results = {}
  for i = 1, layout.n do
    results[i] = false
  end
  for _, group in ipairs(layout) do
    local verdict = name ~= "elect" and verdicts[name](values, group.active)
    for nth, i in ipairs(group.active) do
      results[i] = verdict or (name == "elect" and nth == 1)
    end
  end
  return results, "bool"
end

return subgroup
