-- Listing pairs.
local data = require("bench.harness.data")
local pp = require("parprim")
local work = require("bench.harness.work")

local rows = work.rows({
  {
    name = "`trapezoid.pairs`, groups of 100",
    dtypes = { "int64" },
    headline = "int64",
    inputs = function(n)
      local offsets = data.pair_groups(n)
      return { a = offsets, offsets = offsets }
    end,
    ours = function(x, options)
      return pp.trapezoid.pairs(x.offsets, options)
    end,
    whole = { { "nested C loops", "nested_pairs" } },
  },
})
rows[1].goal = 1

return rows
