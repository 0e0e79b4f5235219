-- pp.sort_by and pp.topk_by: lists of anything, ordered by keys. Only the keys are worked out here,
-- so that a user's function may yield. src/sort/lua_records.c does the rest.
local check = require("parprim.check")
local core = require("parprim.core")

local floor, log, type = math.floor, math.log, type

local sort_by = {}

---A field, or a function that is called once for each item.
---@alias parprim.Key string|number|fun(item: any): any

---@class parprim.SortByOptions
---@field descending? boolean|boolean[] for all keys, or one for each
---@field out? any[] the list itself, to sort it in place

local SORT_OPTIONS, TOPK_OPTIONS = { "descending", "out" }, { "smallest" }

-- Lists that earlier calls are done with, by size, so that sorting frame after frame makes no
-- garbage. The next collection takes them, and whatever only they hold.
local spare_items, spare_values =
  setmetatable({}, { __mode = "v" }), setmetatable({}, { __mode = "v" })

---@param count integer
---@return integer size the same for counts within a factor of 3 or so
local function size_of(count)
  return floor(log(count + 1))
end

---@param spares table<integer, any[]|false>
---@param count integer
---@return any[]? list with at most that many stale items
local function take_spare(spares, count)
  local size = size_of(count)
  local list = spares[size] or nil
  spares[size] = false -- keeps the slot, so that to give the list back cannot run out of memory
  for position = list and #list or 0, count + 1, -1 do
    list[position] = nil
  end
  return list
end

---@param key any
---@return boolean
local function is_key(key)
  return type(key) == "string" or type(key) == "function" or type(key) == "number" and key == key
end

---@param fn string
---@param key any
---@return parprim.Key[]
local function key_list(fn, key)
  if is_key(key) then
    return { key }
  elseif type(key) ~= "table" then
    check.fail(
      fn,
      "key must be a field, a function or a list of those, got %s",
      check.describe(key)
    )
  end
  local all = core.snapshot(fn, "key", key)
  if #all == 0 then
    check.fail(fn, "key must be a field, a function or a list of those, got an empty list")
  end
  for nth = 1, #all do
    if not is_key(all[nth]) then
      check.fail(fn, "key[%d] must be a field or a function, got %s", nth, check.describe(all[nth]))
    end
  end
  return all
end

---@param fn string
---@param descending any
---@param key_count integer
---@return boolean[]
local function directions(fn, descending, key_count)
  if type(descending) ~= "table" then
    local flags = {}
    for nth = 1, key_count do
      flags[nth] = check.flag(fn, "descending", descending)
    end
    return flags
  end
  local flags = core.snapshot(fn, "descending", descending)
  if #flags ~= key_count then
    check.fail(fn, "descending must have one entry for each of %d keys, got %d", key_count, #flags)
  end
  for nth = 1, key_count do
    check.flag(fn, ("descending[%d]"):format(nth), flags[nth])
  end
  return flags
end

---@param item any
---@param field string|number
---@return any
local function index(item, field)
  return item[field]
end

---For an item that is no table.
---@param fn string
---@param item any
---@param position integer
---@param field string|number
---@return any
local function field_of_object(fn, item, position, field)
  local is_object = type(item) == "userdata" or type(item) == "cdata"
  local found, value = false, nil
  if is_object then
    found, value = pcall(index, item, field)
  end
  if not found then
    local cause = is_object and ": " .. tostring(value) or ""
    local format = "list[%d] is %s, which has no field %s%s"
    check.fail(fn, format, position, check.describe(item), check.describe(field), cause)
  end
  return value
end

---An array that is ordered as one key of the items is.
---@param fn string
---@param items any[] a copy that nobody else has
---@param key parprim.Key
---@param nth? integer its place in a list of keys
---@param keeps_strings boolean whether strings stay a list, as only a few will need an order
---@return parprim.Array|string[]
local function key_column(fn, items, key, nth, keeps_strings)
  local count, name = #items, "the key"
  local column = type(key) ~= "function" and core.number_keys(fn, items, count, key)
  if column then
    return column
  end
  local values = take_spare(spare_values, count) or core.snapshot(fn, "list", items) -- to size it
  if type(key) == "function" then
    for position = 1, count do
      values[position] = key(items[position])
    end
    name = nth and ("key %d"):format(nth) or name
  else
    for position = 1, count do
      local item = items[position]
      if type(item) == "table" then
        values[position] = item[key]
      else
        values[position] = field_of_object(fn, item, position, key)
      end
    end
    name = "field " .. check.describe(key)
  end
  column = core.number_keys(fn, values, count)
    or core.value_keys(fn, name .. " of list", values, count, keeps_strings)
  if column ~= values then
    spare_values[size_of(count)] = values
  end
  return column
end

---@param fn string
---@param list any
---@param key any
---@param descending any
---@param k? integer how many are wanted, if not all
---@param out? any[]
---@return any[]
local function sorted_items(fn, list, key, descending, k, out)
  local keys = key_list(fn, key)
  descending = directions(fn, descending, #keys)
  if type(list) == "userdata" then
    list = core.as_list(fn, list) -- a string column's pieces
  end
  if type(list) ~= "table" then
    check.fail(fn, "list must be a list, got %s", check.describe(list))
  end
  local spare = take_spare(spare_items, core.raw_length(list))
  local items, columns = core.snapshot(fn, "list", list, spare), {}
  for nth = 1, #keys do
    -- Only the few items that still tie need their last key, so a field of strings is left in them.
    local one, breaks_last_ties = keys[nth], k and nth > 1 and nth == #keys
    if breaks_last_ties and type(one) ~= "function" and core.have_string_field(items, one) then
      columns[nth] = one
    else
      columns[nth] = key_column(fn, items, one, #keys > 1 and nth or nil, k ~= nil)
    end
  end
  local sorted = core.order_items(fn, items, columns, descending, k, out)
  spare_items[size_of(#items)] = items
  for nth = 1, #keys do
    if type(columns[nth]) == "table" then
      spare_values[size_of(#items)] = columns[nth]
    end
  end
  return sorted
end

---The items in the order of their keys. Items whose keys are all equal keep their order.
---@generic T
---@param list T[]
---@param key parprim.Key|parprim.Key[]
---@param options? parprim.SortByOptions
---@return T[]
function sort_by.sort_by(list, key, options, ...)
  local fn = "sort_by"
  local descending, out = check.options(fn, SORT_OPTIONS, options, ...)
  if not rawequal(out, nil) and not (rawequal(out, list) and type(out) == "table") then
    check.fail(
      fn,
      "out may only be the list itself, to sort it in place, got %s",
      check.describe(out)
    )
  end
  return sorted_items(fn, list, key, descending, nil, out)
end

---The `k` items with the largest keys, largest first.
---@generic T
---@param list T[]
---@param k integer
---@param key parprim.Key|parprim.Key[]
---@param options? {smallest?: boolean}
---@return T[]
function sort_by.topk_by(list, k, key, options, ...)
  local fn = "topk_by"
  local smallest = check.flag(fn, "smallest", check.options(fn, TOPK_OPTIONS, options, ...))
  return sorted_items(fn, list, key, not smallest, check.integer(fn, "k", k, 0))
end

return sort_by
