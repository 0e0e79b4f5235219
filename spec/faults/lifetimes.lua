-- What keeps what alive, and objects that are used after their end. Each function here needs a
-- process of its own.
local collector = require("spec.faults.collector")
local core = require("parprim.core")
local pp = require("parprim")
local runtime = require("spec.support.runtime")

local lifetimes = {}

local N = 2 ^ 15 -- large enough that the C library unmaps it when it is freed

local function numbers()
  return pp.range(1, N, "float32")
end

local function first_of_row_2(e)
  return e:gather({ 2 })[1] - 1
end

local function second(a)
  return a[2]
end

local function word(i)
  return ("word"):rep(i * 10) -- made at run time, so that only the set holds it
end

-- Each object is all that is left of what made it, and using it gives 2.
-- stylua: ignore
local OBJECTS = {
  { "array", numbers, second },
  { "view of a view", function() return numbers():slice(1, -2):slice(1, -2) end, second },
  { "set", function() return pp.set(numbers()) end, function(set) return set:find(2) end },
  {
    "set of strings",
    function() return pp.set({ word(1), word(2) }) end,
    function(set) return set:find(word(2)) end,
  },
  { "wrapped string", function() return pp.wrap(word(0) .. "\1\2" .. word(3)) end, second },
  {
    "string column",
    function() return pp.split(word(2) .. " 1 2", " "):gather({ 0, 3 }, { default = word(3) }) end,
    function(column) return column[1] == word(3) and column:slice(2):astype("int8")[1] end,
  },
  { "table", function() return pp.embedding.new(numbers():slice(1), 2) end, first_of_row_2 },
  {
    "table over another's packed rows",
    function()
      local rows = pp.embedding.new(numbers(), 2, { format = "int8" }):packed()
      return pp.embedding.from_packed(rows, 2, "int8")
    end,
    first_of_row_2,
  },
  {
    "batch",
    function() return pp.embedding.batch({ pp.embedding.new(numbers(), 1) }) end,
    function(batch) return batch:lookup({ 2 }, { 0, 1 })[1] end,
  },
  {
    "lazy array over another and a list",
    function() return pp.lazy("x + t[1]", { x = pp.lazy("y", { y = numbers() }), t = { 1 } }) end,
    function(lazy) return pp.eval("x", { x = lazy })[1] end,
  },
  {
    "column view",
    function() return pp.column_view(numbers(), 2, 2) end,
    function(column) return column:copy()[1] end,
  },
  {
    "view of a wrapped pointer",
    function()
      local owner = numbers()
      return pp.wrap(owner:pointer(), N, "float32", { owner = owner }):slice(1)
    end,
    second,
  },
}

if runtime.has_ffi then
  local ffi = require("ffi")
  local function wrapped()
    local memory = ffi.gc(ffi.new("float[4]", 1, 2, 3, 4), function(dying)
      ffi.fill(dying, ffi.sizeof(dying))
    end)
    return pp.wrap(memory, 4, "float32")
  end
  local function table_over_wrapped()
    return pp.embedding.new(wrapped():slice(1), 2)
  end
  table.insert(OBJECTS, { "wrapped FFI array", wrapped, second })
  table.insert(OBJECTS, { "table over FFI memory", table_over_wrapped, first_of_row_2 })
end

--- In a coroutine, so that no stack keeps anything that it made.
local function apart(func, ...)
  return coroutine.wrap(func)(...)
end

local function check_all_released()
  runtime.collect()
  runtime.collect()
  assert(core.live_allocations() == 0, "memory was never released")
end

function lifetimes.kept_alive()
  collector.take_whole_cycles(1)
  for _, kind in ipairs(OBJECTS) do
    apart(function()
      local object = apart(kind[2])
      runtime.collect()
      assert(kind[3](object) == 2, kind[1])
    end)
  end
  check_all_released()
end

local function check_refused(kind, object)
  local succeeded, message = pcall(kind[3], object)
  assert(not succeeded, kind[1] .. " was used after its end")
  assert(message:find("lifetimes%.lua:%d+: parprim%.%S+: .* was freed$"), message)
end

function lifetimes.resurrected()
  for _, kind in ipairs(OBJECTS) do
    local survivor
    apart(function()
      local object = kind[2]()
      collector.with_finaliser(function()
        survivor = object
      end)
    end)
    runtime.collect()
    check_refused(kind, assert(survivor))
  end
  check_all_released()
end

--- Finalisers run newest first, so this one comes after those of all the objects.
function lifetimes.at_close()
  local objects = {}
  lifetimes.last = collector.with_finaliser(function()
    for index, kind in ipairs(OBJECTS) do
      check_refused(kind, objects[index])
    end
    io.write("all refused, and the sum is ", ("%d"):format(pp.sum({ 1, 2 })))
  end)
  for index, kind in ipairs(OBJECTS) do
    objects[index] = kind[2]()
  end
end

--- Compiled loops, with the collector's own pace: a finaliser frees the array under them.
function lifetimes.freed_under_hot_loop()
  local steps = {
    function(a, i)
      assert(a[i % 64 + 1] == i % 64 + 1, "a wrong element")
    end,
    function(a, i)
      a[i % 64 + 1] = 0
    end,
    function(a)
      assert(a:totable()[64] == 64, "a wrong list")
    end,
  }
  for _, step in ipairs(steps) do
    for _ = 1, 5 do
      local whole = pp.range(1, N, "float64")
      local view = whole:slice(1, 64)
      collector.leave_finaliser(function()
        whole:free()
      end)
      local _, message = pcall(function()
        for i = 1, math.huge do
          step(view, i)
          lifetimes.garbage = { i }
        end
      end)
      assert(message:find("was freed$"), message)
    end
  end
end

--- A hook stands in for a finaliser, which LuaJIT may run wherever compiled code ends.
function lifetimes.reentered()
  if jit then
    jit.opt.start("hotloop=10000") -- compiled code calls no hook
    jit.flush()
  end
  local odd = pp.range(1, 64):transform("and", 1):astype("bool")
  local all = pp.full(64, true)
  debug.sethook(function()
    all:totable()
  end, "", 50)
  local flags = odd:totable()
  debug.sethook()
  for position = 1, 64 do
    assert(flags[position] == (position % 2 == 1), "a wrong element")
  end
end

--- Each allocation runs a finaliser, which compiles the same source and empties the cache.
function lifetimes.expression_reentered()
  local source, is_running, runs = "x * k + y", true, 0
  local function leave_finaliser()
    collector.leave_finaliser(function()
      assert(pp.eval(source, { x = { 2 }, k = 0.5, y = 1 })[1] == 2, "a wrong inner result")
      core.expression_cache(true)
      runs = runs + 1
      return is_running and leave_finaliser()
    end)
  end
  collector.take_whole_cycles(1)
  leave_finaliser()
  for k = 1, 20 do
    local y = pp.lazy(source, { x = { 1, 2 }, k = k, y = pp.range(1, 2) })
    local result = pp.eval(source, { x = pp.range(1, 2, "int8"), k = k, y = y })
    assert(result[2] == 4 * k + 2, "a wrong outer result")
  end
  is_running = false
  assert(runs > 20, "too few finalisers ran")
end

--- The collection is the call's own, paid for the large array, while it holds a copy of the list.
function lifetimes.finaliser_raises()
  apart(function()
    local a, items = pp.zeros(3), { 1, 2, 3 }
    for _ = 1, 10 do
      pp.transform(a, "+", items)
      local large = pp.zeros(2 ^ 20)
      collector.leave_finaliser(error)
      pcall(pp.transform, a, "+", items)
      large:free()
      pcall(collectgarbage)
    end
  end)
  check_all_released()
end

function lifetimes.freed_by_key_function()
  local weights, items = numbers(), { 3, 1, 2 }
  local _, message = pcall(pp.sort_by, items, function(item)
    local weight = weights[item]
    weights:free()
    return weight
  end, { out = items })
  assert(message:find("was freed$") and table.concat(items) == "312", message)

  local arrays = { pp.zeros(2), pp.zeros(1) }
  local sorted = pp.sort_by(arrays, function(array)
    local length = #array
    array:free()
    runtime.collect()
    return length
  end)
  assert(rawequal(sorted[1], arrays[2]) and rawequal(sorted[2], arrays[1]), "a wrong order")
end

return lifetimes
