-- Puts values of every type in each argument and option of every call, one at a time and then in
-- seeded pairs. The call succeeds or is refused in the usual form. Gives how many calls it made.
local Call = require("spec.faults.call")
local folder = require("spec.faults.folder")
local list = require("spec.support.list")
local pp = require("parprim")
local prng = require("spec.support.prng")
local runtime = require("spec.support.runtime")

local SEED, PAIRS_A_CALL, SAMPLES_A_PLACE = 6, 20, 12

local function freed()
  local array = pp.zeros(2)
  array:free()
  return array
end

local function array_of(values, dtype)
  return function()
    return pp.array(values, dtype)
  end
end

local function small_set()
  return pp.set({ 1 })
end

local anchor = pp.zeros(8)
local embedding = pp.embedding.new({ 1, 2 }, 1)

-- No argument takes the type of a `foreign` one, so an error can blame nothing else. What a call
-- could change is made afresh. No length is both possible and large.
-- stylua: ignore
local VALUES = {
  { "nil" }, { "true", true }, { "false", false },
  { "0", 0 }, { "-1", -1 }, { "0.5", 0.5 }, { "300", 300 },
  { "2^63", 2 ^ 63 }, { "-2^63", -2 ^ 63 }, { "NaN", 0 / 0 }, { "infinity", math.huge },
  { "an empty string", "" }, { "a numeral", "2" }, { "a format", "%s%n\0" },
  { "an empty table", {} }, { "a list", { 2, 1 } }, { "booleans", { true, false } },
  { "strings", { "x", "y" } }, { "a mixed list", { 1, "x", true } },
  { "a list of lists", { {}, { 1 } } },
  { "a list of functions", { type } }, { "a list with a hole", { [1] = 1, [3] = 3 } },
  { "a record", { x = 1 } }, { "an embedding table", embedding },
  { "an empty array", make = array_of({}) }, { "a bool array", make = array_of({ true, true }) },
  { "an array of NaN", make = array_of(list.repeated(8, 0 / 0), "float16") },
  { "a freed array", freed() },
  { "a function", type }, { "a coroutine", coroutine.create(function() end), foreign = true },
  { "a file", io.stdout, foreign = true }, { "a light userdata", anchor:pointer(), foreign = true },
  { "a set", make = small_set }, { "a string column", pp.split("1 x", " ") },
}
if runtime.has_int64 then
  table.insert(VALUES, { "the largest int64", runtime.int64("9223372036854775807") })
end
if runtime.has_ffi then
  local ffi = require("ffi")
  table.insert(VALUES, { "a boxed 1", runtime.uint64("1") })
  table.insert(VALUES, { "a null pointer", ffi.cast("void *", 0) })
  table.insert(VALUES, { "a struct", ffi.new("struct { int x; }"), foreign = true })
  table.insert(VALUES, { "a C type", ffi.typeof("int64_t"), foreign = true })
end

--- Each place for a value, as `{ name, key }` in the arguments, or with `is_option` in the options.
local function places_of(call)
  local places = list.map(call.parameters, function(name, position)
    return { name = name, key = position }
  end)
  local options = call.entry.options
  places[#places + 1] = { name = options[1] and "options" or "arguments", key = #places + 1 }
  for _, name in ipairs(options) do
    places[#places + 1] = { name = name, key = name, is_option = true }
  end
  return places
end

local function put(call, arguments, place, value)
  local last = #call.parameters + 1
  if call.name == "save" and place.name == "path" and type(value) == "string" then
    value = folder.path .. "/none/" .. value
  end
  if not place.is_option then
    arguments[place.key] = value
  elseif type(arguments[last]) == "nil" or type(arguments[last]) == "table" then
    arguments[last] = list.merge(arguments[last] or {}, { [place.key] = value })
  end
end

local function names(cause, place)
  if place.name == "a" then -- and not the article
    cause = cause:gsub("got an? ", ""):gsub("be an? ", ""):gsub("is an? ", "")
  end
  return cause:find("%f[%w_]" .. place.name .. "%f[^%w_]")
end

--- Without a family, a run takes seconds. A null pointer equals nil, here as there.
local function is_slow(call, options)
  return call.name == "scenario.run"
    and (options == nil or type(options) == "table" and options.family == nil)
end

local function try(call, right, changes)
  local count = #call.parameters + 1
  local arguments = { list.unpack(call.changes and call:arguments() or right, 1, count) }
  for _, change in ipairs(changes) do
    put(call, arguments, change.place, change.value.make and change.value.make() or change.value[2])
  end
  if is_slow(call, arguments[1]) then
    return 0
  end
  local succeeded, message = pcall(Call.invoke, call.func, list.unpack(arguments, 1, count))
  local place, value, cause = changes[1].place, changes[1].value, call:cause(message)
  local is_foreign = value.foreign and #changes == 1
  local is_self = place.name == "self" or place.name == "array"
  local is_right = succeeded and not (is_foreign and is_self)
    or not succeeded and cause and (not is_foreign or names(cause, place))
  if not is_right then
    local made = list.map(changes, function(change)
      return change.value[1] .. " as " .. change.place.name
    end)
    call:expect(false, "%s raised %s", table.concat(made, " and "), tostring(message))
  end
  return 1
end

return function()
  local random, calls, seen = prng.new(SEED), 0, {}
  Call.sweep({ "arrays", "lists" }, function(call)
    local right, places = call:arguments(), places_of(call)
    for _, place in ipairs(places) do
      -- A function's further calls and forms get a sample.
      local id = call.name .. " " .. place.name
      local values = seen[id] and random:picks(SAMPLES_A_PLACE, VALUES) or VALUES
      seen[id] = true
      for _, value in ipairs(values) do
        calls = calls + try(call, right, { { place = place, value = value } })
      end
    end
    local function any_change()
      return { place = random:pick(places), value = random:pick(VALUES) }
    end
    for _ = 1, PAIRS_A_CALL do
      calls = calls + try(call, right, list.build(2, any_change))
    end
  end)
  return calls
end
