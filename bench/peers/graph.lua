-- examples/graph.lua in plain LuaJIT. Pages count from 1, and their arrays have a spare element 0.
local bit = require("bit")
local ffi = require("ffi")

local DAMPING, ITERATIONS = 0.85, 20

local rshift = bit.rshift
local int32s, doubles = ffi.typeof("int32_t[?]"), ffi.typeof("double[?]")

local job = {}

---A counting sort. Page `p` has the sources from `offsets[p]` to before `offsets[p + 1]`.
function job.build(from, to, links, pages)
  local offsets, degree, sources = int32s(pages + 3), int32s(pages + 1), int32s(links)
  for link = 0, links - 1 do
    offsets[to[link] + 2] = offsets[to[link] + 2] + 1
    degree[from[link]] = degree[from[link]] + 1
  end
  for page = 2, pages + 2 do
    offsets[page] = offsets[page] + offsets[page - 1]
  end
  for link = 0, links - 1 do
    local at = offsets[to[link] + 1]
    sources[at], offsets[to[link] + 1] = from[link], at + 1
  end
  return { sources = sources, offsets = offsets, degree = degree, pages = pages, links = links }
end

---One running sum over all links, which each page's offsets then cut: no branch goes wrong.
function job.pagerank(graph)
  local sources, offsets, degree, pages = graph.sources, graph.offsets, graph.degree, graph.pages
  local rank, share, sums =
    doubles(pages + 1, 1 / pages), ffi.new("float[?]", pages + 1), doubles(offsets[pages + 1] + 1)
  for _ = 1, ITERATIONS do
    local unlinked = 0
    for page = 1, pages do
      share[page] = rank[page] / degree[page]
      if degree[page] == 0 then
        unlinked = unlinked + rank[page]
      end
    end
    local total = 0
    for link = 0, offsets[pages + 1] - 1 do
      total = total + share[sources[link]]
      sums[link + 1] = total
    end
    local least = (1 - DAMPING + DAMPING * unlinked) / pages
    for page = 1, pages do
      rank[page] = DAMPING * (sums[offsets[page + 1]] - sums[offsets[page]]) + least
    end
  end
  return rank
end

---A level's sources are first copied together. Each is then put in the queue, and stays only if it
---is new, so that no branch waits for memory.
function job.clicks_to(graph, goal)
  local sources, offsets, found = graph.sources, graph.offsets, int32s(graph.links)
  local clicks, queue = int32s(graph.pages + 1, -1), int32s(graph.pages + 1)
  local queued, step = 1, 2
  clicks[goal], queue[0] = 0, goal
  while queued > 0 do
    local count = 0
    for at = 0, queued - 1 do
      local first, length = offsets[queue[at]], offsets[queue[at] + 1] - offsets[queue[at]]
      ffi.copy(found + count, sources + first, 4 * length)
      count = count + length
    end
    queued = 0
    for at = 0, count - 1 do
      local page = found[at]
      local is_new = rshift(clicks[page], 31)
      queue[queued], clicks[page] = page, clicks[page] + bit.band(-is_new, step)
      queued = queued + is_new
    end
    step = step + 1
  end
  return clicks
end

function job.run(from, to, links, pages)
  local graph = job.build(from, to, links, pages)
  local rank, best = job.pagerank(graph), 1
  for page = 2, pages do
    best = rank[page] > rank[best] and page or best
  end
  return rank, job.clicks_to(graph, best)
end

return job
