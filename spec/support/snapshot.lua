-- What a value holds, as a flat list that can be compared later.
local list = require("spec.support.list")
local pp = require("parprim")

local snapshot = {}

local FREED = "a freed object"

local PROBES = pp.range(0, 9)

-- The results that stand for each kind of object.
local READERS = {
  ["parprim.array"] = function(a)
    return a
  end,
  ["parprim.lazy"] = function(lazy)
    return lazy:copy(), "lazy "
  end,
  ["parprim.strings"] = function(column)
    return table.concat(column:totable(), "\n")
  end,
  ["parprim.set"] = function(set)
    local name = tostring(set)
    return set:find(name:find("string") and "word 3" or PROBES), name
  end,
  ["parprim.embedding"] = function(e)
    return e:gather(pp.range(1, e.rows))
  end,
  ["parprim.embedding.batch"] = function(batch)
    return batch:lookup({ 1, 2, 3, 4 }, { 0, 1, 2, 3, 4 })
  end,
}

local function exact_bytes(a)
  return a:tobytes()
end

local function contents_of(read, object, bytes_of)
  local probe, name = read(object)
  local contents = pp.isarray(probe) and bytes_of(probe) or tostring(probe)
  return name and name .. contents or contents
end

local function add(facts, value, bytes_of)
  local metatable = getmetatable(value)
  local read = type(metatable) == "table" and READERS[metatable.__name]
  if read then
    local is_alive, contents = pcall(contents_of, read, value, bytes_of)
    assert(is_alive or contents:find("freed"), contents)
    facts[#facts + 1] = is_alive and contents or FREED
  elseif type(value) == "table" then
    for _, key in ipairs(list.keys(value)) do
      facts[#facts + 1] = key
      add(facts, value[key], bytes_of)
    end
  elseif type(value) == "userdata" or type(value) == "cdata" or type(value) == "function" then
    facts[#facts + 1] = tostring(value):match("^%-?%d+U?LL$") or type(value)
  else
    facts[#facts + 1] = value ~= value and "NaN" or value
  end
  return facts
end

function snapshot.take(value)
  return add({}, value, exact_bytes)
end

--- The same as one string. `bytes_of` may stand in for `tobytes`.
function snapshot.text(value, bytes_of)
  local facts = list.map(add({}, value, bytes_of or exact_bytes), function(fact)
    return type(fact) == "number" and ("%.17g"):format(fact) or tostring(fact)
  end)
  return table.concat(facts, ";")
end

--- Whether `value` holds what was taken. With `may_be_freed`, a freed object matches any.
function snapshot.matches(taken, value, may_be_freed)
  local facts = snapshot.take(value)
  for i = 1, math.max(#facts, #taken) do
    if facts[i] ~= taken[i] and not (may_be_freed and facts[i] == FREED) then
      return false
    end
  end
  return true
end

return snapshot
