-- Windows in plain LuaJIT, on FFI memory. None of these keeps a NaN within its windows, and the
-- running sum also keeps the rounding error of all that it has seen.
local ffi = require("ffi")

local max, min = math.max, math.min

local peers = {}

function peers.running_mean(a, n, w, out)
  local sum, share = 0, 1 / w
  for i = 0, min(w, n) - 1 do
    sum = sum + a[i]
    out[i] = sum / (i + 1)
  end
  for i = w, n - 1 do
    sum = sum + (a[i] - a[i - w])
    out[i] = sum * share
  end
end

---A queue of the positions that may yet be a window's maximum.
function peers.queue_max(a, n, w, out)
  local queue, head, tail, mask = ffi.new("int32_t[8192]"), 0, 0, 8191
  local band = bit.band
  for i = 0, n - 1 do
    local value = a[i]
    while tail > head and a[queue[band(tail - 1, mask)]] <= value do
      tail = tail - 1
    end
    queue[band(tail, mask)], tail = i, tail + 1
    if queue[band(head, mask)] <= i - w then
      head = head + 1
    end
    out[i] = a[queue[band(head, mask)]]
  end
end

---The method of van Herk, which has no branch that depends on the data.
function peers.block_max(a, n, w, out)
  local suffixes = ffi.new("double[?]", w + 1, -math.huge)
  for first = 0, n - 1, w do
    local prefix, suffix, last = -math.huge, -math.huge, min(w, n - first) - 1
    for i = 0, last do
      prefix = max(prefix, a[first + i])
      out[first + i] = max(prefix, suffixes[i + 1])
    end
    for i = last, 0, -1 do
      suffix = max(suffix, a[first + i])
      suffixes[i] = suffix
    end
  end
end

---A running sum between two moving positions.
function peers.mean_by_time(a, n, firsts, out)
  local sum, first = 0, 0
  for i = 0, n - 1 do
    sum = sum + a[i]
    local wanted = tonumber(firsts[i]) - 1
    while first < wanted do
      sum, first = sum - a[first], first + 1
    end
    out[i] = sum / (i + 1 - first)
  end
end

---Running sums of each column, and a running sum of those along each row. `shares` has 1 over the
---number of pixels in each box.
function peers.box_blur(image, width, height, radius, shares, out)
  local padded = ffi.new("int32_t[?]", width + 2 * radius + 1)
  local sums, behind, ahead = padded + radius + 1, padded, padded + 2 * radius + 1
  local nothing = ffi.new("uint8_t[?]", width)
  for y = -radius, height - 1 do
    local entering = y + radius < height and image + (y + radius) * width or nothing + 0
    local leaving = y > radius and image + (y - radius - 1) * width or nothing + 0
    for x = 0, width - 1 do
      sums[x] = sums[x] + entering[x] - leaving[x]
    end
    if y >= 0 then
      local row, row_shares, sum = out + y * width, shares + y * width, 0
      for x = 0, radius - 1 do
        sum = sum + sums[x]
      end
      for x = 0, width - 1 do
        sum = sum + (ahead[x] - behind[x])
        row[x] = sum * row_shares[x] + 0.501
      end
    end
  end
end

return peers
