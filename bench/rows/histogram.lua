-- Counting into even bins.
local data = require("bench.harness.data")
local pp = require("parprim")
local work = require("bench.harness.work")

return work.rows({
  {
    name = "`histogram`, 100 bins",
    headline = "float64",
    inputs = function(n, dtype)
      return { a = data.random(n, dtype), parameter = 100 }
    end,
    ours = function(x, options)
      return pp.histogram(x.a, x.parameter, options)
    end,
    whole = { { "a C loop", "histogram_%s" }, "np.histogram(a, 100)" },
  },
})
