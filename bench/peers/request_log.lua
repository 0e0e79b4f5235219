-- examples/request_log.lua in plain LuaJIT, from the same lists or the same text.
local bit = require("bit")
local ffi = require("ffi")
local text = dofile("bench/peers/text.lua")

local LONGEST_PAUSE, BATCH = 30 * 60, 1024

local band, rshift, floor, min = bit.band, bit.rshift, math.floor, math.min
local int32s, doubles = ffi.typeof("int32_t[?]"), ffi.typeof("double[?]")
local slots_of = ffi.typeof("struct { double id; int32_t user; }[?]")
local visitors = ffi.typeof("struct { int32_t latest, sessions; }[?]")
local SCRAMBLER = ffi.new("int64_t", 0x1E3779B9) * 2 ^ 32 + 0x7F4A7C15
local number = ffi.new("union { double value; int32_t halves[2]; }")

local job = {}

-- 1 or 0, with no branch.
local function is_negative(value)
  number.value = value
  return rshift(number.halves[1], 31)
end

---A quickselect: puts the right element at `rank`, with none greater before it or less after it.
local function select(a, low, high, rank)
  while low < high do
    local x, y, z = a[low], a[rshift(low + high, 1)], a[high]
    local pivot, front = math.max(min(x, y), min(math.max(x, y), z)), low
    for at = low, high do
      local value = a[at]
      a[at] = a[front]
      a[front] = value
      front = front + is_negative(value - pivot)
    end
    if rank < front then
      high = front - 1
    elseif front > low then
      low = front
    else -- the pivot is the least, so its equals go to the front
      for at = low, high do
        local value = a[at]
        a[at] = a[front]
        a[front] = value
        front = front + 1 - is_negative(pivot - value)
      end
      low = rank < front and high or front
    end
  end
end

---Of the elements from `first` to `last`, where those before `low` are known to be the least.
---Also gives the `low` for a greater share.
local function quantile(a, first, low, last, share)
  local place = share * (last - first)
  local rank = first + floor(place)
  select(a, low, last, rank)
  local next = a[min(rank + 1, last)]
  for at = rank + 2, last do
    next = min(next, a[at])
  end
  return a[rank] + (next - a[rank]) * (place % 1), rank
end

---Gives each row's bin, the URLs, and each URL's first bin.
local function bin_rows(log, n, first_hour, hours)
  local url, time, bin, first_bins, urls = log.url, log.time, int32s(n + 1), {}, log.urls or {}
  if log.urls then -- the rows have their numbers
    for row = 1, n do
      bin[row] = (url[row] - 1) * hours + floor(time[row] / 3600) - first_hour
    end
    for nth, name in ipairs(urls) do
      first_bins[name] = (nth - 1) * hours
    end
    return bin, urls, first_bins
  end
  for row = 1, n do
    local first_bin = first_bins[url[row]]
    if not first_bin then
      first_bin = #urls * hours
      first_bins[url[row]], urls[#urls + 1] = first_bin, url[row]
    end
    bin[row] = first_bin + floor(time[row] / 3600) - first_hour
  end
  return bin, urls, first_bins
end

---A counting sort by URL and hour.
function job.traffic(log)
  local time, bytes, ms, n = log.time, log.bytes, log.ms, log.rows or #log.url
  local first_hour = floor(time[1] / 3600)
  local hours = floor(time[n] / 3600) - first_hour + 1
  local bin, urls, first_bins = bin_rows(log, n, first_hour, hours)
  local offsets, totals, sorted = int32s(#urls * hours + 2), doubles(#urls * hours), doubles(n)
  for row = 1, n do
    local own = bin[row]
    offsets[own + 2], totals[own] = offsets[own + 2] + 1, totals[own] + bytes[row]
  end
  for own = 2, #urls * hours + 1 do
    offsets[own] = offsets[own] + offsets[own - 1]
  end
  for row = 1, n do
    local at = offsets[bin[row] + 1]
    sorted[at], offsets[bin[row] + 1] = ms[row], at + 1
  end
  table.sort(urls)
  local traffic, at = { url = {}, hour = {}, hits = {}, bytes = {}, p50 = {}, p99 = {} }, 0
  for _, name in ipairs(urls) do
    for hour = 0, hours - 1 do
      local own = first_bins[name] + hour
      local first, last = offsets[own], offsets[own + 1] - 1
      if first <= last then
        at = at + 1
        local median, low = quantile(sorted, first, first, last, 0.5)
        traffic.url[at], traffic.hour[at] = name, first_hour + hour
        traffic.hits[at], traffic.bytes[at] = last - first + 1, totals[own]
        traffic.p50[at], traffic.p99[at] = median, quantile(sorted, first, low, last, 0.99)
      end
    end
  end
  return traffic
end

-- Numbers the users from 1, in a hash table where no id is 0.
local function home_of(id, mask)
  return band(tonumber(rshift(id * SCRAMBLER, 33)), mask)
end

local function slot_of(slots, mask, id)
  local slot = home_of(id, mask)
  while slots[slot].id ~= id and slots[slot].id ~= 0 do
    slot = band(slot + 1, mask)
  end
  return slot
end

local function grow(known)
  local mask = 4 * known.mask + 3
  local slots, by_user = slots_of(mask + 1), visitors(mask + 1)
  for at = 0, known.mask do
    local old = known.slots[at]
    if old.id ~= 0 then
      local slot = slots[slot_of(slots, mask, old.id)]
      slot.id, slot.user = old.id, old.user
    end
  end
  ffi.copy(by_user, known.by_user, ffi.sizeof(known.by_user))
  known.slots, known.by_user, known.mask = slots, by_user, mask
end

---The log is in order of time, so it is enough to keep each user's latest request. A batch looks at
---its first slots with no branch, so that their cache misses overlap.
function job.sessions(log)
  local ids, time, users, missed = log.user, log.time, int32s(BATCH), int32s(BATCH)
  local known, count = { slots = slots_of(4 * BATCH), by_user = visitors(4 * BATCH) }, 0
  local rows = log.rows or #ids
  known.mask = 4 * BATCH - 1
  for first = 1, rows, BATCH do
    if 2 * count > known.mask then
      grow(known)
    end
    local slots, mask, by_user = known.slots, known.mask, known.by_user
    local last, misses = min(BATCH - 1, rows - first), 0
    for at = 0, last do
      local slot = slots[home_of(ids[first + at], mask)]
      users[at], missed[misses] = slot.user, at
      misses = misses + band(min(math.abs(slot.id - ids[first + at]), 1), 1)
    end
    for miss = 0, misses - 1 do
      local id = ids[first + missed[miss]]
      local slot = slots[slot_of(slots, mask, id)]
      if slot.id == 0 then
        count = count + 1
        slot.id, slot.user = id, count
      end
      users[missed[miss]] = slot.user
    end
    for at = 0, last do
      local visitor, now = by_user[users[at]], time[first + at]
      visitor.sessions = visitor.sessions + rshift(visitor.latest + LONGEST_PAUSE - now, 31)
      visitor.latest = now
    end
  end
  return known
end

function job.by_country(known, accounts)
  local users, sessions, visits = {}, {}, { country = {}, users = {}, sessions = {} }
  for row, id in ipairs(accounts.id) do
    local count = known.by_user[known.slots[slot_of(known.slots, known.mask, id)].user].sessions
    local country = accounts.country[row]
    if count > 0 then
      if not users[country] then
        visits.country[#visits.country + 1], users[country], sessions[country] = country, 0, 0
      end
      users[country], sessions[country] = users[country] + 1, sessions[country] + count
    end
  end
  table.sort(visits.country)
  for at, country in ipairs(visits.country) do
    visits.users[at], visits.sessions[at] = users[country], sessions[country]
  end
  return visits
end

function job.run(log, accounts)
  return job.traffic(log), job.by_country(job.sessions(log), accounts)
end

local SEPARATORS = " \t\r\n"

-- At most. Counting first is cheaper than arrays that grow.
local function lines_in(source)
  local count, at = 1, source:find("\n", 1, true)
  while at do
    count, at = count + 1, source:find("\n", at + 1, true)
  end
  return count
end

local function read_log(source)
  local room, dictionary = lines_in(source) + 1, text.new_dictionary()
  local log = { rows = 0, urls = dictionary.strings, url = int32s(room), time = int32s(room) }
  log.user, log.bytes, log.ms = doubles(room), doubles(room), doubles(room)
  text.each_block(source, SEPARATORS, 5, function(bytes, edges, rows)
    local first = log.rows + 1
    text.read_integers(bytes, edges, rows, 0, 5, log.time + first)
    text.read_strings(bytes, edges, rows, 1, 5, log.url + first, dictionary)
    text.read_integers(bytes, edges, rows, 2, 5, log.user + first)
    text.read_integers(bytes, edges, rows, 3, 5, log.bytes + first)
    text.read_decimals(bytes, edges, rows, 4, 5, log.ms + first)
    log.rows = log.rows + rows
  end)
  return log
end

local function read_accounts(source)
  local accounts, ids = { id = {}, country = {} }, doubles(4096)
  text.each_block(source, SEPARATORS, 2, function(bytes, edges, rows)
    text.read_integers(bytes, edges, rows, 0, 2, ids)
    for row = 0, rows - 1 do
      local at, start = #accounts.id + 1, edges[4 * row + 2]
      accounts.id[at] = ids[row]
      accounts.country[at] = ffi.string(bytes + start, edges[4 * row + 3] - start)
    end
  end)
  return accounts
end

function job.run_on_text(log, accounts)
  return job.run(read_log(log), read_accounts(accounts))
end

return job
