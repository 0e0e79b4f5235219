-- Joins, merges and set operations on the GPU, beside parprim's own CPU code on one thread.
local data = require("bench.harness.data")
local pp = require("parprim")

local TITLE = "Joins and merges, on 1/16 as many rows"

local function to(device, side)
  return pp.isarray(side) and side:to(device) or { side[1]:to(device), side[2]:to(device) }
end

---`inputs` gives both arguments, on the CPU: arrays, or pairs of columns.
local function row(name, inputs, detail, options)
  local function prepare(n)
    local a, b = inputs(n / 16)
    local function on(device)
      local left, right = to(device, a), to(device, b)
      return function()
        return pp[name](left, right, options)
      end
    end
    return on("cuda"), { name = "parprim on one CPU thread", run = on("cpu") }
  end
  return { name = ("`%s`, %s"):format(name, detail or "int32"), title = TITLE, prepare = prepare }
end

local function ascending_halves(n)
  local both = data.random(n, "int32", 1, n / 2)
  return both:slice(1, n / 2):sort(), both:slice(n / 2 + 1):sort()
end

local function ids_and_table(n)
  local ids = data.random(n / 16, "int64")
  return ids:gather(data.whole(n, "int64", 1, #ids)), ids
end

local function repeated_ids(n)
  local both = data.whole(n, "int64", 1, n / 4) * 1000000007
  return both:slice(1, n / 2), both:slice(n / 2 + 1)
end

local function series(n)
  return data.times(n / 2, 1), data.times(n / 2, 2)
end

local function series_by_key(n)
  local keys, left, right = data.whole(n, "int32", 1, 100), series(n)
  return { keys:slice(1, #left), left }, { keys:slice(-#right), right }
end

return {
  row("join", ids_and_table, "each id once on the right"),
  row("join", repeated_ids, "each id about twice on each side"),
  row("join", series, "as of a time", { how = "asof" }),
  row("join", series_by_key, "as of a time, by 100 keys", { how = "asof" }),
  row("searchsorted", series, "ascending float64"),
  row("merge", ascending_halves),
  row("union", ascending_halves),
  row("intersection", ascending_halves),
  row("difference", ascending_halves),
  row("symmetric_difference", ascending_halves),
}
