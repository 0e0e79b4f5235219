-- GET /rank?liked=ITEMS[&among=ITEMS][&k=COUNT], where ITEMS are rows, from 1, between commas.
-- Answers with the k items, of `among` or of all, whose product with the sum of the liked rows is
-- largest: a line "ITEM SCORE" for each.

local pp = require("parprim")

local DEFAULT_K, MOST_K, MOST_ITEMS = 10, 100, 1000
local IS_ARGUMENT = { liked = true, among = true, k = true }

local ranker = {}
local items

---Loads the table. Nothing writes to it, so workers that are forked later all share its pages. An
---error here fails a start, and makes a reload keep the workers that it has.
function ranker.open(path)
  local values, shape = assert(pp.load(path))
  assert(#shape == 2 and #values > 0, path .. ": a table has two dimensions, and is not empty")
  items = pp.embedding.new(values, shape[2])
  -- Zero times anything finite is zero.
  local zeros = items:dot(pp.zeros(items.dim, "float32"))
  assert(pp.sum(zeros) == 0, path .. ": the table has a value that is not finite")
end

local function refuse(format, ...)
  ngx.status = ngx.HTTP_BAD_REQUEST
  ngx.say(format:format(...))
  return ngx.exit(ngx.HTTP_OK) -- ends the request, whose status has been sent
end

local function read_number(name, text, most)
  local number = text:match("^%d+$") and tonumber(text)
  if not number or number < 1 or number > most then
    refuse("%s: expected a whole number from 1 to %d, got '%s'", name, most, text)
  end
  return number
end

local function read_items(name, text)
  local list = {}
  for word in (text .. ","):gmatch("([^,]*),") do
    if #list == MOST_ITEMS then
      refuse("%s: more than %d items", name, MOST_ITEMS)
    end
    list[#list + 1] = read_number(name, word, items.rows)
  end
  return list
end

local function read_request()
  local arguments = ngx.req.get_uri_args()
  for name, value in pairs(arguments) do
    if not IS_ARGUMENT[name] then
      refuse("unknown argument '%s'", name)
    elseif type(value) ~= "string" then
      refuse("%s: expected one value", name)
    end
  end
  return read_items("liked", arguments.liked or refuse("liked is missing")),
    arguments.among and read_items("among", arguments.among),
    arguments.k and read_number("k", arguments.k, MOST_K) or DEFAULT_K
end

function ranker.serve()
  local liked, among, k = read_request()
  local taste = items:lookup(liked, { 0, #liked })
  local scores, best = pp.topk(items:dot(taste, { indices = among }), k)
  local lines = {}
  for place = 1, #best do
    lines[place] = ("%d %.9g\n"):format(among and among[best[place]] or best[place], scores[place])
  end
  ngx.print(lines)
end

return ranker
