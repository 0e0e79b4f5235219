-- A request log: traffic and latency by URL and hour, and sessions by user and by country.

local pp = require("parprim")

local USAGE = [[
usage: request_log.lua LOG ACCOUNTS, or request_log.lua [ROWS] for a made-up day
A line of LOG has a Unix time, a URL, a user's number, the bytes sent and the milliseconds taken.
The lines are in order of time. A line of ACCOUNTS has a user's number and a country.
ROWS is 20 to 20000000, and 2000000 by default.
]]

local URLS, COUNTRIES = 1000, { "BR", "CN", "DE", "FR", "IN", "JP", "NG", "US" }
local MIDNIGHT, LONGEST_PAUSE = 1767225600, 30 * 60
local BYTE_ORDER_MARK = "\239\187\191"

local LOG = {
  { "time", "uint32" },
  { "url" },
  { "user", "int64" },
  { "bytes", "int64" },
  { "ms", "float64" },
}
local ACCOUNTS = { { "id", "int64" }, { "country" } }

local job = {}

---A made-up day, as lists. A tenth of its users have no account.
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

---The same, as the two files would hold it.
function job.make_texts(rows)
  local log, accounts = job.make_tables(rows)
  local requests, users, request = {}, {}, "%d %s %d %d %.3f\n"
  for at, time in ipairs(log.time) do
    requests[at] = request:format(time, log.url[at], log.user[at], log.bytes[at], log.ms[at])
  end
  for at, id in ipairs(accounts.id) do
    users[at] = ("%d %s\n"):format(id, accounts.country[at])
  end
  return table.concat(requests), table.concat(users)
end

---A field too many or too few shifts all later ones, so such a line is the first thing to blame.
local function refuse(text, name, layout, fault)
  local number = 0
  for line in text:gmatch("([^\r\n]*)\r?\n?") do
    local _, count = line:gsub("[^ \t]+", "")
    number = number + 1
    if count > 0 and count ~= #layout then
      fault = ("line %d must have %d fields, got %d"):format(number, #layout, count)
      break
    end
  end
  error(name .. ": " .. fault, 0)
end

---Numbers become arrays, and the other fields stay string columns: no Lua string is made.
function job.read(text, name, layout)
  text = text:sub(1, 3) == BYTE_ORDER_MARK and text:sub(4) or text
  local fields, columns = pp.split(text, " \t\r\n", { skip_empty = true }), {}
  if #fields % #layout ~= 0 then
    refuse(text, name, layout)
  end
  for place, field in ipairs(layout) do
    local is_read, column = true, fields:column(place, #layout)
    if field[2] then
      is_read, column = pcall(column.astype, column, field[2])
    end
    if not is_read then
      refuse(text, name, layout, field[1] .. (column:match("%[%d+%] is .*") or ": " .. column))
    end
    columns[field[1]] = column
  end
  return columns
end

---Gives the figures, and their URLs and hours.
function job.traffic(log)
  return pp.aggregate({ log.url, pp.lazy("int32(t // 3600)", { t = log.time }) }, {
    hits = "count",
    bytes = { "sum", log.bytes },
    p50 = { "quantile", log.ms, q = 0.5 },
    p99 = { "quantile", log.ms, q = 0.99 },
  })
end

---A session starts with a user's first request, and again after each long pause.
function job.sessions(log)
  local order, offsets, users = pp.group(log.user)
  log.user:free() -- so that the next arrays get its memory, and need no fresh pages
  local by_user = { offsets = offsets }
  local variables = { t = log.time:gather(order), most = LONGEST_PAUSE }
  order:free()
  return pp.lazy("col == 1 or t - t[i - 1] > most", variables, by_user):sum(by_user), users
end

function job.by_country(sessions, users, accounts)
  local user, account = pp.join(users, accounts.id)
  local wanted = { users = "count", sessions = { "sum", sessions:gather(user) } }
  return pp.aggregate(pp.gather(accounts.country, account), wanted)
end

---The times and the users must be arrays. Lists serve for the other columns.
function job.summarise(log, accounts)
  local traffic, keys = job.traffic(log)
  traffic.url, traffic.hour = keys[1], keys[2]
  local sessions, users = job.sessions(log)
  local visits, countries = job.by_country(sessions, users, accounts)
  visits.country = countries
  return traffic, visits
end

function job.run(log, accounts)
  return job.summarise(job.read(log, "LOG", LOG), job.read(accounts, "ACCOUNTS", ACCOUNTS))
end

if ... == "examples.request_log" then -- required, and not run
  return job
end

local function read_file(path)
  local file, open_error = io.open(path, "rb")
  if not file then
    error(open_error, 0)
  end
  local text, read_error = file:read("*a")
  file:close()
  return text or error(path .. ": " .. read_error, 0)
end

local rows = tonumber((arg[1] or "2000000"):match("^%d+$") or 0)
if #arg > 2 or (#arg < 2 and (rows < 20 or rows > 2e7)) then
  io.stderr:write(USAGE)
  os.exit(2)
end

pp.threading.set_max_threads("auto")
local is_done, traffic, visits = pcall(function()
  if #arg == 2 then
    return job.run(read_file(arg[1]), read_file(arg[2]))
  end
  return job.run(job.make_texts(rows))
end)
if not is_done then
  io.stderr:write("request_log: ", traffic, "\n")
  os.exit(2)
end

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
