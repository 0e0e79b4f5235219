-- Where Lua meets arrays: reading elements, converting lists, and the collector's pauses. Each side
-- has a process of its own, as its traces or its garbage would change the other's time.
local data = require("bench.harness.data")
local ffi = require("ffi")
local memory = require("bench.harness.memory")
local pp = require("parprim")
local timing = require("bench.harness.timing")

local int64 = ffi.typeof("int64_t")

local rows = {}

local function add(row)
  row.title, row.apart, rows[#rows + 1] = "Between Lua and arrays", true, row
end

-- Compiled anew for each use, so that each is a loop of its own. Its sum keeps the reads alive, and
-- starts as a box where the elements are boxes, so that it keeps one type.
local SUM = [[
  local values, first, last, zero = ...
  return function()
    local sum = zero
    for i = first, last do sum = sum + values[i] end
    return tostring(sum)
  end
]]

local function loop_over(values, first, last, zero)
  local loop = assert(load(SUM))
  return loop(values, first, last, zero or 0)
end

local function against_pointer(dtype, c_type, n)
  local a = data.random(n, dtype)
  local by_pointer = loop_over(ffi.cast(c_type .. " *", a:pointer()), 0, n - 1)
  return { run = loop_over(a, 1, n) }, { name = "a raw FFI pointer", run = by_pointer }
end

for _, element in ipairs({ { "int32", "int32_t" }, { "float64", "double" } }) do
  add({
    name = "a loop that reads `a[i]`, " .. element[1],
    prepare = function(n)
      return against_pointer(element[1], element[2], n)
    end,
  })
end

local UNUSUAL = {
  { name = "infinities", value = math.huge, dtype = "float64", limit = 3 },
  { name = "NaNs", value = 0 / 0, dtype = "float64", limit = 3 },
  { name = "float16", value = 1, dtype = "float16", limit = 5 },
  {
    name = "ids beyond 2^53",
    value = int64(2 ^ 60) + 1,
    dtype = "int64",
    limit = 40,
    zero = int64(0),
  },
}

for _, case in ipairs(UNUSUAL) do
  local function unusual_loop(n)
    return loop_over(pp.full(n, case.value, case.dtype), 1, n, case.zero)
  end
  add({
    name = "a loop that reads `a[i]` over " .. case.name,
    size = 1e5,
    limit = case.limit,
    prepare = function(n)
      local ones =
        { name = "over ones in float64", run = loop_over(pp.full(n, 1, "float64"), 1, n) }
      function ones.expected()
        return tostring(case.value * n)
      end
      return { run = unusual_loop(n) }, ones
    end,
  })
  add({
    name = "a loop that reads `a[i]`, float64, after one over " .. case.name,
    size = 1e5,
    limit = 5,
    prepare = function(n)
      -- It takes a few such loops before LuaJIT compiles `a[i]` as a trace of its own.
      for _ = 1, 5 do
        unusual_loop(n)()
      end
      return against_pointer("float64", "double", n)
    end,
  })
end

-- In a sum the compiler need not make an id's box; here it must.
local function keeping(a)
  local kept = {}
  return function()
    for i = 1, #a do
      kept[i % 8 + 1] = a[i]
    end
    return tostring(kept[1])
  end
end

add({
  name = "a loop that reads `a[i]` over ids beyond 2^53, and keeps them",
  size = 1e5,
  limit = 40,
  prepare = function(n)
    local id = int64(2 ^ 60) + 1
    local ones = { name = "over ones in float64", run = keeping(pp.full(n, 1, "float64")) }
    function ones.expected()
      return tostring(id)
    end
    return { run = keeping(pp.full(n, id, "int64")) }, ones
  end,
})

local function converting(list)
  return function()
    return pp.array(list)
  end
end

local LISTS = {
  {
    name = "of boxed ids",
    limit = 20,
    change = function(list)
      for at, id in ipairs(list) do
        list[at] = int64(id)
      end
    end,
  },
  {
    name = "with `n`",
    limit = 2,
    change = function(list)
      list.n = #list
    end,
  },
  {
    name = "with a metatable",
    limit = 2,
    change = function(list)
      setmetatable(list, { __index = table })
    end,
  },
}

for _, case in ipairs(LISTS) do
  add({
    name = "`pp.array` of a list " .. case.name,
    size = 1e5,
    limit = case.limit,
    makes_garbage = true,
    prepare = function(n)
      local list = data.picks(n, 2 ^ 40)
      case.change(list)
      return { run = converting(list) }, {
        name = "a plain list",
        run = converting(data.picks(n, 2 ^ 40)),
      }
    end,
  })
end

-- Results of this many float64s take 800 KB. Enough are made for the collector to go round a
-- heap of 100 MB three times.
local RESULT_LENGTH, RESULTS_A_TURN = 1e5, 400

---A list of small tables, of about 100 MB when `n` is 10^6.
local function heap_of(n)
  local heap = {}
  for at = 1, n do
    heap[at] = { at, at, at }
  end
  return heap
end

---A side whose time, for each call, is the longest that one of many results took to make.
local function pausing(name, heap, make)
  local side = { name = name, heap = heap }
  function side.run()
    return make()[1]
  end
  function side.timer(calls)
    local total = 0
    for _ = 1, calls do
      local longest = 0
      for _ = 1, RESULTS_A_TURN do
        local start = timing.now()
        side.result = make()
        longest = math.max(longest, timing.now() - start)
      end
      total = total + longest
    end
    return total
  end
  return side
end

add({
  name = "the longest pause while making 800 KB results beside a 100 MB heap",
  limit = 2,
  prepare = function(n)
    local heap, a, doubles = heap_of(n), pp.zeros(RESULT_LENGTH), ffi.typeof("double[?]")
    local function by_parprim()
      return a:copy()
    end
    local function by_ffi()
      return ffi.new(doubles, RESULT_LENGTH)
    end
    return pausing("parprim", heap, by_parprim), pausing("`ffi.new`", heap, by_ffi)
  end,
})

for _, heap_size in ipairs({ 0, 1 }) do
  rows[#rows + 1] = {
    name = "a loop that drops 8 MB results" .. (heap_size > 0 and " beside a 100 MB heap" or ""),
    title = "Memory",
    columns = { "Work", "Takes" },
    measure = function(n)
      local heap, a = heap_of(heap_size * n), pp.zeros(n)
      local peak = memory.peak(function()
        for _ = 1, 250 do
          a:copy()
        end
      end)
      local figure = "%.0f MB more at its peak, of %.0f MB made"
      return { figure:format(peak / 1e6, 250 * 8 * n / 1e6), heap = heap }
    end,
  }
end

return rows
