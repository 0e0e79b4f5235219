-- Small tools for plain lists and option tables.
local list = { unpack = table.unpack or unpack }

--- The list of `item(i)` for `i` from 1 to `n`.
function list.build(n, item)
  local result = {}
  for i = 1, n do
    result[i] = item(i)
  end
  return result
end

function list.map(values, change)
  local result = {}
  for i = 1, #values do
    result[i] = change(values[i], i)
  end
  return result
end

function list.filter(values, keep)
  local result = {}
  for _, value in ipairs(values) do
    if keep(value) then
      result[#result + 1] = value
    end
  end
  return result
end

function list.sub(values, first, last)
  return list.build(math.min(last, #values) - first + 1, function(i)
    return values[first + i - 1]
  end)
end

function list.range(first, last)
  return list.build(last - first + 1, function(i)
    return first + i - 1
  end)
end

function list.repeated(n, value)
  return list.build(n, function()
    return value
  end)
end

--- One table with the fields of both; those of `changes` win.
function list.merge(options, changes)
  local result = {}
  for _, source in ipairs({ options, changes }) do
    for _, name in ipairs(list.keys(source)) do
      result[name] = source[name]
    end
  end
  return result
end

local function by_text(a, b)
  return tostring(a) < tostring(b)
end

--- A table's keys, in the same order every time.
function list.keys(source)
  local keys, names, is_sorted = {}, {}, true
  for key in pairs(source) do
    if type(key) == "number" then
      keys[#keys + 1] = key
      is_sorted = is_sorted and key == #keys
    else
      names[#names + 1] = key
    end
  end
  if not is_sorted then
    table.sort(keys)
  end
  table.sort(names, by_text)
  for _, name in ipairs(names) do
    keys[#keys + 1] = name
  end
  return keys
end
if jit then
  jit.off(list.keys) -- some builds compile `pairs` wrongly
end

--- The names in a text, whatever stands between them.
function list.words(text)
  local words = {}
  for word in text:gmatch("[%w_]+") do
    words[#words + 1] = word
  end
  return words
end

return list
