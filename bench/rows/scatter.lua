-- Writing by position.
local data = require("bench.harness.data")
local pp = require("parprim")
local work = require("bench.harness.work")

-- NumPy's calls return None, hence the target after the comma.
local cases = {
  {
    op = "set",
    whole = {
      "out.__setitem__(b, a), out",
      "out.put(b, a), out",
      "torch.Tensor.scatter_(t.out, 0, t.b, t.a)",
    },
  },
  {
    op = "sum",
    whole = { "np.add.at(out, b, a), out", "torch.Tensor.scatter_add_(t.out, 0, t.b, t.a)" },
  },
  {
    op = "max",
    whole = {
      "np.maximum.at(out, b, a), out",
      "torch.Tensor.scatter_reduce_(t.out, 0, t.b, t.a, 'amax')",
    },
  },
}

for _, case in ipairs(cases) do
  case.name, case.updates, case.options =
    "`scatter`, " .. case.op, "target", { op = case.op, base = 0 }
  table.insert(case.whole, { "a C loop", "scatter_" .. case.op .. "_%s" })
  function case.inputs(n, dtype)
    local values, positions = data.random(n, dtype, 0, 1000), data.whole(n, "int64", 0, n - 1)
    return { a = values, b = positions, target = pp.zeros(n, dtype) }
  end
  function case.ours(x, options)
    return pp.scatter(x.target, x.b, x.a, options)
  end
end

return work.rows(cases)
