-- Text, from its bytes, against plain LuaJIT.
local pp = require("parprim")
local timing = require("bench.harness.timing")

local VOCABULARY, BYTES_A_WORD, SEPARATORS = 50000, 5.7, " \n,."

---About `bytes` of words that follow Zipf's law, and are the longer the rarer they are.
local function prose(bytes)
  local spread, words = pp.random(VOCABULARY, { seed = 1 }), {}
  local letters = pp.random(16 * VOCABULARY, "uint8", { seed = 2, min = 97, max = 122 }):tobytes()
  for rank = 1, VOCABULARY do
    local length = 1 + math.floor(math.log(rank + 1) * (0.4 + 0.7 * spread[rank]))
    words[rank] = letters:sub(16 * rank - 15, 16 * rank - 16 + length)
  end
  local count = math.ceil(1.1 * bytes / BYTES_A_WORD)
  local draws = { u = pp.random(count, { seed = 3 }), v = pp.random(count, { seed = 4 }) }
  draws.most = VOCABULARY
  local drawn = pp.gather(words, pp.eval("floor(most ^ u)", draws))
  local gaps = { "\n", ", ", ". ", " " }
  gaps = pp.gather(gaps, pp.eval("v < 0.08 and 1 or v < 0.13 and 2 or v < 0.18 and 3 or 4", draws))
  return table.concat(pp.transpose(pp.concat({ drawn, gaps }), count)):sub(1, bytes)
end

local function commonest_words(n)
  local text, peer = prose(n), dofile("bench/peers/text.lua")
  local function ours()
    local words, counts = pp.split(text, SEPARATORS, { skip_empty = true }):unique()
    local times, at = counts:topk(20)
    return pp.gather(words, at), times
  end
  local function theirs()
    return peer.commonest_words(text, SEPARATORS, 20)
  end
  return { run = ours }, { name = "plain LuaJIT", run = theirs }
end

local function line_starts(n)
  local text, peer = prose(n), dofile("bench/peers/text.lua")
  local function ours()
    return (pp.split(text, "\n"):positions())
  end
  local function theirs()
    local starts, count = peer.line_starts(text)
    return pp.wrap(starts, count, "int32")
  end
  return { run = ours }, {
    name = "plain LuaJIT",
    run = theirs,
    timer = timing.timer(peer.line_starts, text),
  }
end

local rows = {}

for at, work in ipairs({
  { "the twenty commonest words of 20 MB", commonest_words, 3 },
  { "the offsets of the lines of 20 MB", line_starts, 1.5 },
}) do
  rows[at] = {
    name = work[1],
    headline = work[1],
    prepare = work[2],
    goal = work[3],
    size = 2e7,
    is_new = true,
    makes_garbage = true,
    apart = true,
  }
end

return rows
