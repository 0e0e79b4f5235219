-- Recommends items from an embedding table: quantises it, pools the rows of a user's history into
-- one vector, and searches for the best ten items that are not in the history.

local pp = require("parprim")

local USAGE = [[
usage: recommend.lua [TABLE.npy ITEM...]
TABLE.npy has one row of numbers for each item. The ITEMs are the rows, from 1, that a user liked.
Without arguments, it makes up a table of items in genres, and a history.
]]

local SHOWN = 10
local GENRES, ITEMS_PER_GENRE, DIM = 50, 400, 32
local MADE_UP_HISTORY = { 2403, 2517, 2666, 2790 }

local function fail(message)
  io.stderr:write("recommend: ", message, "\n")
  os.exit(1)
end

local function fail_usage(message)
  io.stderr:write(message and "recommend: " .. message .. "\n" or "", USAGE)
  os.exit(2)
end

local function say(format, ...)
  print(format:format(...))
end

local function genre_of(item)
  return math.floor((item - 1) / ITEMS_PER_GENRE) + 1
end

---Each item is its genre's vector and some noise.
local function make_values()
  local items = GENRES * ITEMS_PER_GENRE
  local centres = pp.random(GENRES * DIM, "float32", { seed = 1, min = -1, max = 1 })
  local noise = pp.random(items * DIM, "float32", { seed = 2, min = -0.5, max = 0.5 })
  local genres = pp.expand(pp.range(1, GENRES), pp.range(0, items, { step = ITEMS_PER_GENRE }))
  return pp.gather(centres, genres, { width = DIM }) + noise
end

local function load_values(path)
  local values, shape = pp.load(path)
  if not values then
    fail(shape)
  elseif #shape ~= 2 then
    fail(("%s: a table has two dimensions, but this array has %d"):format(path, #shape))
  elseif #values == 0 then
    fail(path .. ": the table is empty")
  end
  return values, shape[2]
end

local function parse_history(rows)
  local history = {}
  for at = 2, #arg do
    local item = arg[at]:match("^%d+$") and tonumber(arg[at])
    if not item or item < 1 or item > rows then
      fail_usage(("an ITEM must be a whole number from 1 to %d, got '%s'"):format(rows, arg[at]))
    end
    history[#history + 1] = item
  end
  return history
end

local function quantise(values, dim)
  local succeeded, result = pcall(pp.embedding.new, values, dim, { format = "int8" })
  if not succeeded then
    fail(result:match("parprim%.embedding%.new: (.*)") or result)
  end
  return result
end

local function print_best(items, history, note_on)
  local taste = items:lookup(history, { 0, #history }, { mode = "mean" })
  local is_new = pp.full(items.rows, true):scatter(history, false)
  local scores, best = items:search(taste, SHOWN, { mask = is_new })
  for rank = 1, #best do
    say("%2d. item %d, score %.3f%s", rank, best[rank], scores[rank], note_on(best[rank]))
  end
  if #best == 0 then
    say("The history holds every item.")
  end
end

if #arg == 1 then
  fail_usage()
end

local is_made_up = #arg == 0
local values, dim, history
if is_made_up then
  values, dim, history = make_values(), DIM, MADE_UP_HISTORY
else
  values, dim = load_values(arg[1])
  history = parse_history(math.floor(#values / dim))
end

local function note_on(item)
  return is_made_up and (" (genre %d)"):format(genre_of(item)) or ""
end

local items = quantise(values, dim)
local sizes = "%d items of %d values: %d bytes in int8, against %d in float32"
say(sizes, items.rows, items.dim, #items:packed(), 4 * #values)
for _, item in ipairs(history) do
  say("Liked: item %d%s", item, note_on(item))
end
print_best(items, history, note_on)
