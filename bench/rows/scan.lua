-- Running sums and maxima.
local data = require("bench.harness.data")
local pp = require("parprim")
local work = require("bench.harness.work")

---Small whole numbers add up exactly in any order.
local function small_numbers(n, dtype)
  return { a = data.whole(n, dtype, -100, 100) }
end

local function scan(x, options)
  return pp.scan(x.a, options)
end

local LOOP, SIMD_LOOP = { "a C loop", "scan_sum_%s" }, { "an OpenMP SIMD loop", "simd_scan_sum_%s" }
local MAX_LOOP = { "a C loop", "scan_max_%s" }

return work.rows({
  {
    name = "`scan`",
    dtypes = { "int32", "float32", "float64" },
    headline = "float32",
    charted = true,
    goals = { float32 = 3, float64 = 2 },
    inputs = small_numbers,
    ours = scan,
    whole = { LOOP, SIMD_LOOP, "np.add.accumulate(a, out=out)", "torch.cumsum(t.a, 0, out=t.out)" },
    segments = {
      LOOP,
      SIMD_LOOP,
      "np.add.accumulate(rows, 1, out=out_rows)",
      "torch.cumsum(t.rows, 1, out=t.out_rows)",
    },
  },
  {
    name = "`scan` in its own dtype",
    dtypes = { "int32" },
    options = { dtype = "int32" },
    goals = { int32 = 1.8 },
    inputs = small_numbers,
    ours = scan,
    whole = {
      { "a C loop", "narrow_scan_%s" },
      { "an OpenMP SIMD loop", "simd_narrow_scan_%s" },
      "np.add.accumulate(a, dtype=a.dtype, out=out)",
      "torch.cumsum(t.a, 0, dtype=torch.int32, out=t.out)",
    },
  },
  {
    name = "`scan`, max",
    options = { op = "max" },
    ours = scan,
    whole = { MAX_LOOP, "np.maximum.accumulate(a, out=out)", "torch.cummax(t.a, 0).values" },
    segments = {
      MAX_LOOP,
      "np.maximum.accumulate(rows, 1, out=out_rows)",
      "torch.cummax(t.rows, 1).values",
    },
  },
  {
    name = "`offsets`",
    inputs = function(n, dtype)
      return { a = data.whole(n, dtype, 0, 100) }
    end,
    ours = function(x, options)
      return pp.offsets(x.a, options)
    end,
    whole = {
      { "a C loop", "offsets_%s" },
      "np.cumulative_sum(a, dtype=np.int64, out=out, include_initial=True)",
    },
  },
})
