-- How much of each call is serial, and so the most that 16 or 64 cores could gain. The caller runs
-- and times every task of the pool itself, so one core is enough. What is shared between real cores
-- is not seen: memory's bandwidth, lines that move between caches, and the time to wake.
local catalogue = require("spec.catalogue")
local core = require("parprim.core")
local data = require("bench.harness.data")
local inputs = require("spec.catalogue.inputs")
local pp = require("parprim")
local report = require("bench.harness.report")

local SIZE, CAPS, FEWEST_TRIES, MOST_TRIES, SECONDS = 1e7, { 16, 64 }, 2, 9, 0.1
local COLUMNS = { "Call", "One thread" }
for _, cap in ipairs(CAPS) do
  for _, column in ipairs({ "Cap of %d: jobs x threads", "Serial", "Work", "Ceiling" }) do
    COLUMNS[#COLUMNS + 1] = column:format(cap)
  end
end

---The try that would have ended soonest, had each thread a core.
local function best_try(run, cap)
  local best, deadline = { ideal = math.huge }, os.clock() + SECONDS
  pp.threading.set_max_threads(cap)
  for nth = 1, MOST_TRIES do
    collectgarbage()
    core.time_jobs(true)
    local start = os.clock()
    run()
    local all = os.clock() - start
    local jobs, threads, work, span = core.time_jobs(false)
    if all - work + span < best.ideal then
      best = { ideal = all - work + span, all = all, serial = all - work }
      best.jobs = jobs > 0 and jobs .. " x " .. threads or "none"
    end
    if nth >= FEWEST_TRIES and os.clock() > deadline then
      break
    end
  end
  pp.threading.set_max_threads(1)
  return best
end

local SHOWN = " eval sum scan select sort argsort group aggregate join set scatter "
  .. "embedding.lookup embedding.search rank.ndcg "

local rows = {}

---@param bind fun(n: integer): function
local function add(name, bind)
  local function measure(n)
    local run = bind(n)
    local alone = best_try(run, 1).all
    local cells = { report.seconds(alone) }
    for _, cap in ipairs(CAPS) do
      local best = best_try(run, cap)
      cells[#cells + 1] = best.jobs
      cells[#cells + 1] = ("%.1f%%"):format(100 * best.serial / best.all)
      cells[#cells + 1] = report.times(best.all / alone)
      cells[#cells + 1] = report.times(alone / best.ideal)
    end
    return cells
  end
  local title = "Serial shares and ceilings, on 10^7 elements"
  rows[#rows + 1] = {
    name = name,
    title = title,
    columns = COLUMNS,
    size = SIZE,
    measure = measure,
    headline = SHOWN:find(" " .. name:sub(2, -2) .. " ", 1, true) and name,
  }
end

for _, call in ipairs(catalogue.typical) do
  if not (call.small or call.on_files) then
    add("`" .. call.name .. "`", function(n)
      return (call:bind({ n = n, out = true }))
    end)
  end
end

---Each of `arguments` is a function of the length, or else is passed as it is.
local function add_call(name, shape, ...)
  local arguments = { ... }
  add(("`%s`, %s"):format(name, shape), function(n)
    local made = {}
    for at, argument in ipairs(arguments) do
      made[at] = type(argument) == "function" and argument(n) or argument
    end
    return function()
      return pp[name](unpack(made))
    end
  end)
end

local doubles = inputs.doubles
local thousand = inputs.random("int32", 1, 1000)

---Each segment has half of what is left, down to a thousandth; the rest is in segments of 4.
local function skewed(n)
  local offsets = data.offsets(math.floor(n / 1024), 4):totable()
  while offsets[#offsets] < n do
    offsets[#offsets + 1] = math.min(n, 2 * offsets[#offsets] + 1)
  end
  return { offsets = pp.array(offsets, "int64") }
end

for _, name in ipairs({ "sort", "argsort", "unique", "factorize", "group" }) do
  add_call(name, "1,000 keys", thousand)
  add_call(name, "100 keys far apart", inputs.few_apart)
  add_call(name, "int16", inputs.random("int16"))
end
for _, name in ipairs({ "sort", "argsort", "scan" }) do
  add_call(name, "skewed segments", doubles, skewed)
end
add_call("reduce", "skewed segments", doubles, "sum", skewed)
for _, values in ipairs({ { "int32", inputs.digits }, { "float64", doubles } }) do
  local dtype, sum = values[1], { op = "sum" }
  local function zeros(n)
    return pp.zeros(n, dtype)
  end
  local few, many = inputs.sized(zeros, 1000), inputs.positions("int32")
  add_call("scatter", "sums of " .. dtype .. " into 1,000 places", few, thousand, values[2], sum)
  add_call("scatter", "sums of " .. dtype .. " into 10^7 places", zeros, many, values[2], sum)
end
add_call("sort", "random int64", inputs.wide)
add_call("argsort", "random float64", doubles)
add_call("join", "int32 with 1,000 keys", thousand, inputs.sized(inputs.ascending, 1000))
add_call("set", "1,000 keys", thousand)
add_call("unique", "10^5 keys far apart", function(n)
  return data.whole(n, "int64", 1, 1e5) * 1000003
end)

return rows
