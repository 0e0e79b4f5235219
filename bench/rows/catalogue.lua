-- The tables that need no peer, for the typical call of each function in spec/catalogue.lua. Some
-- rows run on Lua 5.4, so the FFI is loaded only where it is used.
local catalogue = require("spec.catalogue")
local report = require("bench.harness.report")
local threads = require("bench.harness.threads")
local timing = require("bench.harness.timing")

local SMALL, CACHED, LARGE = 8, 1e4, 2e6
local LONG_LIST = 2e5
local THREADED_SIZES = { 1e5, 1e6, 1e7 }
-- How many calls of a plain C function these may cost, on few elements and with `out`.
local LIMITS = { transform = 4, scan = 4, sort = 4, ["block.rotate"] = 4 }
local GROWTH_COLUMNS = { "Call", "Time at 10^6", "Growth to 10^7", "Peak bytes at 10^6", "At 10^7" }

local rows = {}

local function add(row)
  rows[#rows + 1] = row
end

---The timer's loop makes the call itself, as a function between them would blur a small one's cost.
---@return bench.Side
local function side(call, setting)
  local arguments = call:arguments(setting)
  local function run()
    return call:run(arguments)
  end
  return { run = run, timer = timing.timer(call.func, (table.unpack or unpack)(arguments)) }
end

local function plain_c_call()
  return { name = "`math.fmod`", timer = timing.timer(math.fmod, 7.5, 2) }
end

local function name_of(call, size, is_new)
  return ("`%s`, %s elements%s"):format(
    call.name,
    report.count(size),
    is_new and ", new result" or ""
  )
end

local function add_small(call, is_new, lua54)
  add({
    name = name_of(call, SMALL, is_new) .. (lua54 and ", on Lua 5.4" or ""),
    title = "Small calls",
    size = SMALL,
    lua54 = lua54,
    makes_garbage = is_new or not call.takes.out,
    limit = not is_new and LIMITS[call.name],
    headline = call.name == "scan" and not lua54 and "`scan`, 8 elements",
    is_new = is_new,
    prepare = function(n)
      return side(call, { n = n, out = not is_new }), plain_c_call()
    end,
  })
end

local function add_threaded(call, size)
  add({
    name = name_of(call, size) .. ", on two threads",
    title = "On two threads",
    size = size,
    threaded = true,
    makes_garbage = not call.takes.out,
    prepare = function(n)
      local run = call:bind({ n = n, out = true })
      return threads.two_against_one(run, run)
    end,
  })
end

local function add_growth(name, bind)
  local function measure(n)
    local timers, peaks, sizes = {}, {}, { n / 10, n }
    for at, size in ipairs(sizes) do
      local run = bind(size)
      peaks[at] = ("%.1f"):format(require("bench.harness.memory").peak(run) / size)
      timers[at] = timing.timer(run)
    end
    -- One round is enough for a call that takes seconds.
    local small, large = unpack(timing.interleave(timers, 1))
    local seconds, growth = timing.median(small) / sizes[1], timing.ratio(large, small) / 10
    return { report.seconds(seconds), report.times(growth), unpack(peaks) }
  end
  add({
    name = name,
    title = "For each element",
    columns = GROWTH_COLUMNS,
    size = 1e7,
    measure = measure,
  })
end

local function add_for_baseline(call, size, form, is_new)
  add({
    name = name_of(call, size, is_new) .. (form == "lists" and ", on lists" or ""),
    title = "Every call, on " .. form,
    size = size,
    only_against_baseline = true,
    makes_garbage = is_new or form == "lists" or not call.takes.out,
    prepare = function(n)
      return side(call, { n = n, form = form, out = form == "arrays" and not is_new })
    end,
  })
end

add_growth("`memcpy` of int32: what leaving the cache costs", function(n)
  local ffi = require("ffi")
  local from, to = ffi.new("int32_t[?]", n), ffi.new("int32_t[?]", n)
  return function()
    ffi.copy(to, from, 4 * n)
  end
end)

for _, call in ipairs(catalogue.typical) do
  -- A call on files would time the disk.
  if not (call.small or call.on_files) then
    for _, is_new in ipairs(call.takes.out and { false, true } or { false }) do
      add_small(call, is_new)
      add_for_baseline(call, CACHED, "arrays", is_new)
      add_for_baseline(call, LARGE, "arrays", is_new)
    end
    for _, size in ipairs({ SMALL, CACHED, LONG_LIST }) do
      add_for_baseline(call, size, "lists")
    end
    add_growth("`" .. call.name .. "`", function(n)
      return (call:bind({ n = n, out = true }))
    end)
    if call.representative then
      add_small(call, false, true)
      for _, size in ipairs(THREADED_SIZES) do
        add_threaded(call, size)
      end
    end
  end
end

return rows
