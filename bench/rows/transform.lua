-- Element-wise calls.
local data = require("bench.harness.data")
local pp = require("parprim")
local work = require("bench.harness.work")

local function operands(n, dtype)
  local both = data.random(2 * n, dtype)
  return { a = both:slice(1, n):copy(), b = both:slice(n + 1):copy() }
end

local cases = {
  { op = "+", ufunc = "add", headline = "float64" },
  { op = "*", ufunc = "multiply", value = 3 },
  { op = "/", ufunc = "divide" },
  { op = "min", ufunc = "minimum" },
  { op = "<", ufunc = "less" },
  { op = "xor", ufunc = "bitwise_xor", dtypes = { "int32" } },
}

for _, case in ipairs(cases) do
  case.name = ("`transform`, `a %s %s`"):format(case.op, case.value or "b")
  case.inputs = operands
  case.whole = {
    { "a C loop", "transform_" .. case.ufunc .. "_%s" },
    ("np.%s(a, %s, out=out)"):format(case.ufunc, case.value or "b"),
    -- PyTorch divides integers in float32, which is other work.
    case.op ~= "/" and ("torch.%s(t.a, %s, out=t.out)"):format(case.ufunc, case.value or "t.b")
      or nil,
  }
  function case.ours(x, options)
    return pp.transform(x.a, case.op, case.value or x.b, options)
  end
end

cases[#cases + 1] = {
  name = "`where`",
  inputs = function(n, dtype)
    local both = data.random(2 * n, dtype)
    return { a = both, b = data.mask(n), chosen = both:slice(1, n), other = both:slice(n + 1) }
  end,
  ours = function(x, options)
    return pp.where(x.b, x.chosen, x.other, options)
  end,
  whole = {
    { "a C loop", "where_%s" },
    "np.where(b, chosen, other)",
    "torch.where(t.b, t.chosen, t.other, out=t.out)",
  },
}

return work.rows(cases)
