-- The nearest rows: for one query against a copy of the table's bytes, and for more against
-- parprim's own CPU code on one thread.
local data = require("bench.gpu.data")
local pp = require("parprim")

local DIM, K = 128, 10

---A search of `count` queries in a table of `n` values, and the same search on the CPU.
local function searches(n, count, format)
  local values = data.random(n + count * DIM, "float32", -1, 1)
  local stored, queries = values:slice(1, n), values:slice(n + 1)
  local e = pp.embedding.new(stored, DIM, { format = format })
  local function on(device)
    local there, sent = e:to(device), queries:to(device)
    local out = {
      pp.zeros(count * K, "float32", { device = device }),
      pp.zeros(count * K, "int64", { device = device }),
    }
    return function()
      return there:search(sent, K, { out = out })
    end
  end
  return on("cuda"), on("cpu"), format == "float32" and stored or e:packed()
end

local rows = {}

for _, format in ipairs({ "float32", "int8" }) do
  rows[#rows + 1] = {
    name = ("`search`, 1 query, %s, rows of %d"):format(format, DIM),
    prepare = function(n)
      local ours, on_cpu, stored = searches(4 * n, 1, format)
      local copy = data.copy_peer({ stored }, on_cpu)
      copy.aim = 0.7
      return ours, copy
    end,
  }
end

for _, count in ipairs({ 12, 200 }) do
  rows[#rows + 1] = {
    name = ("`search`, %d queries, rows of %d"):format(count, DIM),
    title = "Nearest rows, in a table of 1/4 as many values",
    prepare = function(n)
      local ours, on_cpu = searches(n / 4, count, "float32")
      return ours, { name = "parprim on one CPU thread", run = on_cpu }
    end,
  }
end

return rows
