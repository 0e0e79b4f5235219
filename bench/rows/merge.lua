-- Two sorted halves whose elements interleave at random.
local data = require("bench.harness.data")
local pp = require("parprim")
local work = require("bench.harness.work")

local function halves(n, dtype)
  local both = data.random(n, dtype)
  return { a = pp.sort(both:slice(1, n / 2)), b = pp.sort(both:slice(n / 2 + 1)) }
end

---Neither has a repeat, which NumPy's functions would drop. Half of each is in the other.
local function overlapping_sets(n, dtype)
  local ids = (pp.random(n, "uint64", { seed = 5 }):argsort() * 1000):astype(dtype)
  return { a = pp.sort(ids:slice(1, n / 2)), b = pp.sort(ids:slice(n / 4 + 1, n * 3 / 4)) }
end

local SETUP = "drop_repeats = lambda c: c[np.concatenate(([True], c[1:] != c[:-1]))]; "
  .. "both = lambda **how: (c := np.concatenate((a, b)), c.sort(**how))[0]; "
  .. "in_b = lambda: b.take(b.searchsorted(a), mode='clip') == a"

local function set_operation(name, ...)
  return {
    name = "`" .. name .. "`",
    inputs = overlapping_sets,
    setup = SETUP,
    ours = function(x, options)
      return pp[name](x.a, x.b, options)
    end,
    whole = { { "`std::set_" .. name .. "`", "std_set_" .. name .. "_%s" }, ... },
  }
end

return work.rows({
  {
    name = "`merge`",
    headline = "int32",
    inputs = halves,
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
  set_operation("union", "drop_repeats(both())", "drop_repeats(both(stable=True))"),
  set_operation("intersection", "np.intersect1d(a, b, assume_unique=True)", "a.compress(in_b())"),
  set_operation("difference", "np.setdiff1d(a, b, assume_unique=True)", "a.compress(~in_b())"),
  set_operation("symmetric_difference", "np.setxor1d(a, b, assume_unique=True)"),
})
