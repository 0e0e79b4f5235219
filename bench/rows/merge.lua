-- Merging two sorted halves whose elements interleave at random.
local data = require("bench.harness.data")
local pp = require("parprim")
local work = require("bench.harness.work")

return work.rows({
  {
    name = "`merge`",
    headline = "int32",
    inputs = function(n, dtype)
      local both = data.random(n, dtype)
      return { a = pp.sort(both:slice(1, n / 2)), b = pp.sort(both:slice(n / 2 + 1)) }
    end,
    ours = function(x, options)
      return pp.merge(x.a, x.b, options)
    end,
    whole = {
      { "`std::merge`", "std_merge_%s" },
      { "a branch-free C loop", "branch_free_merge_%s" },
      "np.concatenate((a, b), out=out).sort(stable=True), out",
      "np.concatenate((a, b), out=out).sort(), out",
    },
  },
})
