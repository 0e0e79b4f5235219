-- Selections and runs.
local data = require("bench.harness.data")
local pp = require("parprim")
local work = require("bench.harness.work")

local function zeros_and_ones(n, dtype)
  return { a = data.whole(n, dtype, 0, 1) }
end

return work.rows({
  {
    name = "`select`, half kept",
    headline = "int32",
    charted = true,
    may_be_longer = true,
    goals = { int32 = 3 },
    inputs = function(n, dtype)
      return { a = data.random(n, dtype), b = data.mask(n) }
    end,
    ours = function(x, options)
      return pp.select(x.a, x.b, options)
    end,
    whole = {
      { "a branch-free C loop", "select_%s" },
      { "Highway's `Compress`", "compress_%s", highway = true },
      "a[b]",
      "a.compress(b, out=out)",
      "a.take(b.nonzero()[0], 0, out, 'clip')",
      "torch.masked_select(t.a, t.b, out=t.out)",
    },
  },
  {
    name = "`nonzero`",
    inputs = zeros_and_ones,
    options = { base = 0 },
    ours = function(x, options)
      return pp.nonzero(x.a, options)
    end,
    whole = {
      { "a branch-free C loop", "nonzero_%s" },
      { "Highway's `Compress`", "compress_positions_%s", highway = true },
      "a.nonzero()",
      "(a != 0).nonzero()",
      "torch.nonzero(t.a)",
    },
  },
  {
    name = "`run_lengths`",
    inputs = zeros_and_ones,
    ours = function(x, options)
      return pp.run_lengths(x.a, options)
    end,
    whole = {
      { "a branch-free C loop", "run_lengths_%s" },
      "run_lengths(a)",
      "torch.unique_consecutive(t.a, return_counts=True)",
    },
  },
})
