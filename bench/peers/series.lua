-- Searches and as-of joins in plain LuaJIT, on FFI arrays. Positions count from 0, and -1 is none.
-- The joins write only `j`, as `i` merely counts up.
local ffi = require("ffi")

local series = {}

function series.merge_by_values(sorted, n, values, m, out)
  local place = 0
  for i = 0, m - 1 do
    local value = values[i]
    while place < n and sorted[place] < value do
      place = place + 1
    end
    out[i] = place
  end
end

function series.merge_by_elements(sorted, n, values, m, out)
  local i = 0
  for place = 0, n - 1 do
    local element = sorted[place]
    while i < m and values[i] <= element do
      out[i], i = place, i + 1
    end
  end
  for rest = i, m - 1 do
    out[rest] = n
  end
end

---For a value that mostly goes one place after the last. The values before the first element have a
---loop of their own, so that the main one is compiled for its usual path.
function series.merge_in_step(sorted, n, values, m, out)
  local first, place = 0, 0
  while first < m and (n == 0 or values[first] <= sorted[0]) do
    out[first], first = 0, first + 1
  end
  for i = first, m - 1 do
    local value = values[i]
    if place < n and sorted[place] < value then
      place = place + 1
      if place < n and sorted[place] < value then
        repeat
          place = place + 1
        until place == n or sorted[place] >= value
      end
    end
    out[i] = place
  end
end

-- Each side of a join is `{ n, times, keys }`.

function series.asof(left, right, out)
  local times, right_times, n, place = left.times, right.times, right.n, 0
  for i = 0, left.n - 1 do
    local time = times[i]
    while place < n and right_times[place] <= time do
      place = place + 1
    end
    out[i] = place - 1
  end
end

---Both sides are in order of time, and the keys are known to be below `key_count`.
function series.asof_by_time(left, right, out, key_count)
  local times, keys, right_times, right_keys = left.times, left.keys, right.times, right.keys
  local latest, n, place = ffi.new("int32_t[?]", key_count, -1), right.n, 0
  for i = 0, left.n - 1 do
    local time = times[i]
    while place < n and right_times[place] <= time do
      latest[right_keys[place]], place = place, place + 1
    end
    out[i] = latest[keys[i]]
  end
end

---Both sides are in order of key, and then of time.
function series.asof_by_key(left, right, out)
  local times, keys, right_times, right_keys = left.times, left.keys, right.times, right.keys
  local n, place = right.n, 0
  for i = 0, left.n - 1 do
    local time, key = times[i], keys[i]
    while place < n and right_keys[place] < key do
      place = place + 1
    end
    while place < n and right_times[place] <= time and right_keys[place] == key do
      place = place + 1
    end
    out[i] = place > 0 and right_keys[place - 1] == key and place - 1 or -1
  end
end

---A bucket sort, which is the quickest for times that are spread evenly, as these are.
local function sort_by_time(side)
  local n, times, low, high = side.n, side.times, math.huge, -math.huge
  for row = 0, n - 1 do
    low, high = math.min(low, times[row]), math.max(high, times[row])
  end
  local scale, starts = (n - 1) / (high - low), ffi.new("int32_t[?]", n + 1)
  local sorted, order = ffi.new("double[?]", n), ffi.new("int32_t[?]", n)
  for row = 0, n - 1 do
    local after = math.floor((times[row] - low) * scale) + 1
    starts[after] = starts[after] + 1
  end
  for bucket = 1, n do
    starts[bucket] = starts[bucket] + starts[bucket - 1]
  end
  for row = 0, n - 1 do
    local bucket = math.floor((times[row] - low) * scale)
    local place = starts[bucket]
    sorted[place], order[place], starts[bucket] = times[row], row, place + 1
  end
  for next_place = 1, n - 1 do
    local time, row, place = sorted[next_place], order[next_place], next_place
    while place > 0 and sorted[place - 1] > time do
      sorted[place], order[place], place = sorted[place - 1], order[place - 1], place - 1
    end
    sorted[place], order[place] = time, row
  end
  return sorted, order
end

function series.asof_unsorted(left, right, out, key_count)
  local times, order = sort_by_time(left)
  local right_times, right_order = sort_by_time(right)
  local keys, right_keys = left.keys, right.keys
  local latest, n, place = ffi.new("int32_t[?]", key_count, -1), right.n, 0
  for i = 0, left.n - 1 do
    local time = times[i]
    while place < n and right_times[place] <= time do
      local row = right_order[place]
      latest[right_keys and right_keys[row] or 0], place = row, place + 1
    end
    out[order[i]] = latest[keys and keys[order[i]] or 0]
  end
end

return series
