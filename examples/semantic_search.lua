-- Semantic search: finds the texts whose vectors point most nearly the same way as a query's. The
-- vectors come from a model of your own, saved by `numpy.save`.

local pp = require("parprim")

local USAGE = [[
usage: semantic_search.lua VECTORS.npy QUERY [TEXTS]
VECTORS.npy has one row of numbers for each text, and TEXTS has those texts, one to a line.
QUERY is a .npy file of one or more vectors from the same model, or the number of a row, from 1.
]]

local SHOWN = 5
local BYTE_ORDER_MARK = "\239\187\191"

local function fail(message)
  io.stderr:write("semantic_search: ", message, "\n")
  os.exit(1)
end

---The results of a call, whose refusal of the user's data is reported without a traceback.
local function checked(call, ...)
  local succeeded, first, second = pcall(call, ...)
  if not succeeded then
    fail(first:match("parprim%.[%w.]+: (.*)") or first)
  end
  return first, second
end

local function load_vectors(path)
  local values, shape = pp.load(path)
  if not values then
    fail(shape)
  elseif #shape < 1 or #shape > 2 then
    fail(("%s: vectors have one or two dimensions, but this array has %d"):format(path, #shape))
  elseif #values == 0 then
    fail(path .. " holds no vectors")
  end
  return values, shape[#shape]
end

local function load_texts(path, count)
  local file, problem = io.open(path, "rb")
  if not file then
    fail(problem)
  end
  local text, cause = file:read("*a")
  file:close()
  if not text then
    fail(path .. ": " .. cause)
  end
  text = text:gsub("^" .. BYTE_ORDER_MARK, "")
  local lines = pp.split(text, "\n")
  local last = (text == "" or text:sub(-1) == "\n") and #lines - 1 or #lines
  while last > count and not lines[last]:find("%S") do -- blank lines after the texts
    last = last - 1
  end
  if last ~= count then
    fail(("%s has %d lines for %d vectors"):format(path, last, count))
  end
  return lines
end

---The queries and, for one of the table's own rows, a mask that leaves that row out.
local function load_queries(query, vectors)
  local row = query:match("^%d+$") and tonumber(query)
  if not row then
    local queries, dim = load_vectors(query)
    if dim ~= vectors.dim then
      fail(("a query has %d values, but the vectors have %d"):format(dim, vectors.dim))
    end
    return queries
  elseif row < 1 or row > vectors.rows then
    fail(("there are rows 1 to %d, but not %s"):format(vectors.rows, query))
  end
  return vectors:gather({ row }), pp.lazy("i ~= row", { row = row }, { length = vectors.rows })
end

if #arg < 2 or #arg > 3 then
  io.stderr:write(USAGE)
  os.exit(2)
end

pp.threading.set_max_threads("auto")
local vectors = checked(pp.embedding.new, load_vectors(arg[1]))
local queries, mask = load_queries(arg[2], vectors)
local texts = arg[3] and load_texts(arg[3], vectors.rows)

local options = { metric = "cosine", mask = mask }
local scores, rows = checked(vectors.search, vectors, queries, SHOWN, options)

local count = #queries / vectors.dim
local each = #rows / count
for query = 1, count do
  print(("Query %d"):format(query))
  for at = (query - 1) * each + 1, query * each do
    local text = texts and "  " .. texts[rows[at]]:gsub("\r$", "") or ""
    print(("%8.3f  row %d%s"):format(scores[at], rows[at], text))
  end
end
