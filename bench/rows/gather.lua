-- Reading by position.
local data = require("bench.harness.data")
local pp = require("parprim")
local work = require("bench.harness.work")

local function gather(width, ways)
  return {
    name = "`gather`" .. (width == 1 and "" or ", rows of " .. width),
    headline = width == 1 and "float64",
    inputs = function(n, dtype)
      return { a = data.random(n, dtype), b = data.whole(n / width, "int64", 0, n / width - 1) }
    end,
    options = { base = 0, width = width > 1 and width or nil },
    ours = function(x, options)
      return pp.gather(x.a, x.b, options)
    end,
    setup = ("wide = a.reshape(-1, %d)"):format(width),
    whole = { { "a C loop", "gather_" .. width .. "_%s" }, unpack(ways) },
  }
end

return work.rows({
  gather(1, { "a[b]", "a.take(b, 0, out, 'clip')", "torch.index_select(t.a, 0, t.b, out=t.out)" }),
  gather(4, {
    "wide.take(b, 0)",
    "wide.take(b, 0, out.reshape(-1, 4), 'clip')",
    "torch.index_select(t.wide, 0, t.b, out=t.out.view(-1, 4))",
  }),
  {
    name = "`expand` to segments of 100",
    inputs = function(n, dtype)
      return { a = data.random(n / 100, dtype), offsets = data.offsets(n, 100) }
    end,
    ours = function(x, options)
      return pp.expand(x.a, x.offsets, options)
    end,
    whole = {
      { "a C loop", "expand_%s" },
      "a.repeat(np.diff(offsets))",
      "np.copyto(out.reshape(-1, 100), a[:, None]), out",
    },
  },
  {
    name = "`column`, one of 4",
    ours = function(x, options)
      return pp.column(x.a, 2, 4, options)
    end,
    whole = { { "a C loop", "second_of_4_%s" }, "np.copyto(out, a[1::4]), out" },
  },
})
