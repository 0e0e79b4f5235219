-- Counting and looking up bytes in plain LuaJIT, on FFI arrays.
local ffi = require("ffi")

local bytes = {}

local tallies = ffi.new("int32_t[1024]")

function bytes.count(from, n, counts)
  local tally = tallies
  ffi.fill(tally, 4 * 256)
  for at = 0, n - 1 do
    local byte = from[at]
    tally[byte] = tally[byte] + 1
  end
  for byte = 0, 255 do
    counts[byte] = tally[byte]
  end
end

---Four tallies take turns, so that equal bytes need not wait for each other.
function bytes.count_in_turns(from, n, counts)
  local first, second, third, fourth = tallies + 0, tallies + 256, tallies + 512, tallies + 768
  ffi.fill(first, 4 * 1024)
  for at = 0, n - 4, 4 do
    local a, b, c, d = from[at], from[at + 1], from[at + 2], from[at + 3]
    first[a] = first[a] + 1
    second[b] = second[b] + 1
    third[c] = third[c] + 1
    fourth[d] = fourth[d] + 1
  end
  for at = n - n % 4, n - 1 do
    first[from[at]] = first[from[at]] + 1
  end
  for byte = 0, 255 do
    counts[byte] = first[byte] + second[byte] + third[byte] + fourth[byte]
  end
end

function bytes.look_up(entries, from, n, to)
  for at = 0, n - 4, 4 do
    to[at], to[at + 1] = entries[from[at]], entries[from[at + 1]]
    to[at + 2], to[at + 3] = entries[from[at + 2]], entries[from[at + 3]]
  end
  for at = n - n % 4, n - 1 do
    to[at] = entries[from[at]]
  end
end

---`count` is one of the two functions above.
function bytes.equalise(count, from, n, to)
  local counts, levels, below = ffi.new("int32_t[256]"), ffi.new("uint8_t[256]"), 0
  count(from, n, counts)
  for byte = 0, 255 do
    below = below + counts[byte]
    levels[byte] = math.floor(below * 255 / n)
  end
  bytes.look_up(levels, from, n, to)
end

return bytes
