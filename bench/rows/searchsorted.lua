-- As many searches as there are sorted elements.
local data = require("bench.harness.data")
local pp = require("parprim")
local work = require("bench.harness.work")

return work.rows({
  {
    name = "`searchsorted`",
    headline = "float64",
    inputs = function(n, dtype)
      return { a = pp.sort(data.random(n, dtype)), b = pp.random(n, dtype, { seed = 2 }) }
    end,
    options = { base = 0 },
    ours = function(x, options)
      return pp.searchsorted(x.a, x.b, options)
    end,
    whole = {
      { "a batched C loop", "searchsorted_%s" },
      "a.searchsorted(b)",
      "torch.searchsorted(t.a, t.b, out=t.out)",
    },
  },
})
