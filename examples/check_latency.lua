-- A plugin for Nagios, Icinga and their like: is a service slow, by its limit or by its own habit?

local pp = require("parprim")

local USAGE = [[
usage: check_latency.lua SAMPLES LIMITS [NOW]
SAMPLES has a line "SECONDS MILLISECONDS" for each probe, in any order, with U for one that failed.
LIMITS has such a line for each change of the limit. NOW is in seconds; by default the clock's.
CRITICAL: every sample of the last 5 minutes was over the limit of its time.
WARNING: their mean is more than 3 deviations above the moving average of the time before.
UNKNOWN: none of them succeeded.
]]

local STATUSES = { OK = 0, WARNING = 1, CRITICAL = 2, UNKNOWN = 3 }
local RECENT, HOUR, HALF_LIFE = 300, 3600, 1800 -- seconds
local DEVIATIONS, LEAST_DEVIATION = 3, 1 -- so that a flat series does not warn at every ripple

local function report(status, format, ...)
  print(("LATENCY %s - " .. format):format(status, ...))
  os.exit(STATUSES[status], true)
end

local function finite(text)
  local number = tonumber(text or "")
  return number and math.abs(number) < math.huge and number or nil
end

---A file's times up to `now`, ascending, and their values. U becomes NaN.
local function read_series(path, now)
  local file, problem = io.open(path, "rb")
  local text = file and file:read("*a")
  if not text then
    report("UNKNOWN", "%s", problem or path .. ": cannot be read")
  end
  assert(file):close()
  local times, values, number = {}, {}, 0
  for line in (text .. "\n"):gmatch("(.-)\n") do
    number = number + 1
    local time, value = line:match("^%s*(%S+)%s+(%S+)%s*$")
    time, value = finite(time), value == "U" and 0 / 0 or finite(value)
    if not (time and value) and line:find("%S") then
      report("UNKNOWN", "%s:%d: expected a time and a value", path, number)
    elseif time and time <= now then
      times[#times + 1], values[#values + 1] = time, value
    end
  end
  local unsorted = pp.array(times, "float64")
  local order = unsorted:argsort()
  return unsorted:gather(order), pp.array(values, "float64"):gather(order)
end

---For each time, the position of the first that is less than `span` before it.
local function window_starts(times, span)
  return times:searchsorted(times - span, { side = "right" })
end

---A sample's weight halves with each half-life, however far apart they lie. A failed one has none.
local function moving_average(times, ms)
  local decay = pp.eval("i > 1 and 0.5 ^ ((t[i] - t[i - 1]) / half) or 0", {
    t = times,
    half = HALF_LIFE,
  }, { length = #times })
  local terms, weights = pp.eval("isnan(ms) and 0.0 or ms, float64(not isnan(ms))", { ms = ms })
  return terms:scan({ decay = decay }) / weights:scan({ decay = decay })
end

local now = arg[3] == nil and os.time() or finite(arg[3])
if #arg < 2 or #arg > 3 or not now then
  io.stderr:write(USAGE)
  os.exit(STATUSES.UNKNOWN)
end

local times, ms = read_series(arg[1], now)
local changed_at, limits = read_series(arg[2], now)

-- One more failed probe makes the last window end now, however long the probes have been silent.
times = pp.concat({ times, pp.array({ now }, "float64") })
ms = pp.concat({ ms, pp.array({ 0 / 0 }) })
local last, recent, skipping = #times, window_starts(times, RECENT), { skip_nan = true }

local mean = ms:rolling(recent, "mean", skipping)[last]
if mean ~= mean then
  report("UNKNOWN", "no probe has succeeded in the last %d seconds", RECENT)
end

-- A limit of U, like the time before the first, is no limit.
local _, in_force = pp.join(times, changed_at, { how = "asof" })
local limit = limits:gather(in_force, { default = 0 / 0 })
local is_over = pp.lazy("isnan(ms) and ms or float64(ms > limit)", { ms = ms, limit = limit })
local is_critical = is_over:rolling(recent, "min", skipping):transform("==", 1)
local incidents = pp.lazy("c and (i == 1 or not c[i - 1])", { c = is_critical }):sum()

-- The habit is as it was before the recent samples, so that those cannot hide in it.
local before, usual, deviation = recent[last] - 1, 0 / 0, 0 / 0
if before >= 1 then
  usual = moving_average(times, ms)[before]
  local options = { skip_nan = true, ddof = 1 }
  deviation = math.sqrt(ms:rolling(window_starts(times, HOUR), "variance", options)[before])
end
local is_unusual = deviation == deviation
  and mean > usual + DEVIATIONS * math.max(deviation, LEAST_DEVIATION)

local function shown(value)
  return value == value and ("%.1fms"):format(value) or "U"
end

local peak = ms:rolling(recent, "max", skipping)[last]
report(
  is_critical[last] and "CRITICAL" or is_unusual and "WARNING" or "OK",
  "mean %s, limit %s | mean=%s peak=%s usual=%s deviation=%s incidents=%.0fc",
  shown(mean),
  shown(limit[last]),
  shown(mean),
  shown(peak),
  shown(usual),
  shown(deviation),
  incidents
)
