-- A day's request log: traffic and latency by URL and hour, and sessions by user and by country.

local pp = require("parprim")

local USAGE = "usage: request_log.lua [ROWS]\nROWS is 20 to 20000000, and 2000000 by default.\n"

local URLS, COUNTRIES = 1000, { "BR", "CN", "DE", "FR", "IN", "JP", "NG", "US" }
local MIDNIGHT, LONGEST_PAUSE = 1767225600, 30 * 60

local job = {}

---Plain lists, as reading two files would leave them. The log is in order of time, and a tenth of
---its users have no account.
function job.make_tables(rows)
  local users, urls = math.floor(rows / 20), {}
  for page = 1, URLS do
    urls[page] = ("/page/%d"):format(page)
  end
  local function draw(seed, count, source, choices)
    local variables = { u = pp.random(count, { seed = seed }), choices = choices, t = MIDNIGHT }
    return pp.eval(source, variables):totable()
  end
  local ids = pp.random(users, "int64", { seed = 1, min = 1, max = 2 ^ 48 })
  local log = {
    time = pp.sort(draw(2, rows, "t + floor(u * 86400)")),
    url = pp.gather(urls, draw(3, rows, "floor(u^3 * choices) + 1", URLS)),
    user = draw(4, rows, "choices[floor(u^2 * #choices) + 1]", ids),
    bytes = draw(5, rows, "floor(200 + u^4 * 1e5)"),
    ms = draw(6, rows, "round(2e4 / sqrt(1 - u)) / 1e3"),
  }
  local known = math.ceil(0.9 * users)
  local accounts = {
    id = ids:slice(-known):totable(),
    country = pp.gather(COUNTRIES, draw(7, known, "floor(u * choices) + 1", #COUNTRIES)),
  }
  return log, accounts
end

---Gives the figures, and their URLs and hours.
function job.traffic(log, time)
  return pp.aggregate({ log.url, pp.lazy("int32(t // 3600)", { t = time }) }, {
    hits = "count",
    bytes = { "sum", log.bytes },
    p50 = { "quantile", log.ms, q = 0.5 },
    p99 = { "quantile", log.ms, q = 0.99 },
  })
end

---A session starts with a user's first request, and again after each long pause.
function job.sessions(log, time)
  local ids = pp.array(log.user, "int64")
  local order, offsets, users = pp.group(ids)
  ids:free() -- so that the next arrays get its memory, and need no fresh pages
  local by_user, variables = { offsets = offsets }, { t = time:gather(order), most = LONGEST_PAUSE }
  order:free()
  return pp.lazy("col == 1 or t - t[i - 1] > most", variables, by_user):sum(by_user), users
end

function job.by_country(sessions, users, accounts)
  local user, account = pp.join(users, accounts.id)
  local wanted = { users = "count", sessions = { "sum", sessions:gather(user) } }
  return pp.aggregate(pp.gather(accounts.country, account), wanted)
end

function job.run(log, accounts)
  local time = pp.array(log.time, "uint32")
  local traffic, keys = job.traffic(log, time)
  traffic.url, traffic.hour = keys[1], keys[2]
  local sessions, users = job.sessions(log, time)
  local visits, countries = job.by_country(sessions, users, accounts)
  visits.country = countries
  return traffic, visits
end

if ... == "examples.request_log" then -- required, and not run
  return job
end

local rows = tonumber((arg[1] or "2000000"):match("^%d+$") or 0)
if #arg > 1 or rows < 20 or rows > 2e7 then
  io.stderr:write(USAGE)
  os.exit(2)
end

pp.threading.set_max_threads("auto")
local traffic, visits = job.run(job.make_tables(rows))
local _, busiest = pp.topk(traffic.hits, 5)
for place = 1, #busiest do
  local at, line = busiest[place], "%s at %02d:00: %d hits, %d bytes, p50 %.1f ms, p99 %.1f ms"
  local url, hour, hits, bytes =
    traffic.url[at], traffic.hour[at], traffic.hits[at], traffic.bytes[at]
  print(line:format(url, hour % 24, hits, bytes, traffic.p50[at], traffic.p99[at]))
end
for at, country in ipairs(visits.country) do
  print(("%s: %d users, %d sessions"):format(country, visits.users[at], visits.sessions[at]))
end
