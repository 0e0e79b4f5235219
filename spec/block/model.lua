-- Block shuffles on lists of anything.
local block = {}

-- Each gives the place, from 0 in a tile of `length`, that place `i` takes its element from.
local sources = {}

function sources.offset(i, length, distance)
  local source = i + distance
  return (source >= 0 and source < length) and source or i
end

function sources.rotate(i, length, distance)
  return (i + distance) % length
end

function sources.up(i)
  return math.max(i - 1, 0)
end

function sources.down(i, length)
  return math.min(i + 1, length - 1)
end

--- The shuffled values; for "up" and "down" also each tile's suffix or prefix.
function block.shuffle(name, values, tile, distance)
  local source, shuffled, edges = sources[name], {}, {}
  for first = 1, #values, math.max(tile, 1) do
    local length = math.min(tile, #values - first + 1)
    for i = 0, length - 1 do
      shuffled[first + i] = values[first + source(i, length, distance)]
    end
    edges[#edges + 1] = values[name == "up" and first + length - 1 or first]
  end
  return shuffled, (name == "up" or name == "down") and edges or nil
end

return block
