-- Reductions, whole and in segments.
local data = require("bench.harness.data")
local pp = require("parprim")
local work = require("bench.harness.work")

---Their product neither underflows nor wraps to 0.
local function factors(n, dtype)
  if dtype == "float64" then
    return { a = data.random(n, dtype, 0.999, 1.001) }
  end
  return { a = pp.transform(data.random(n, dtype), "or", 1) }
end

local WITH_FLOAT32 = { "int32", "float32", "float64" }

local cases = {
  {
    op = "sum",
    ufunc = "add",
    torch = "sum",
    dtypes = WITH_FLOAT32,
    tolerance = 1e-4,
    headline = "float32",
    charted = true,
  },
  { op = "product", ufunc = "multiply", torch = "prod", tolerance = 1e-9, inputs = factors },
  { op = "min", ufunc = "minimum", torch = "amin", dtypes = WITH_FLOAT32 },
  { op = "max", ufunc = "maximum", torch = "amax" },
  { op = "and", ufunc = "bitwise_and", dtypes = { "int32" }, inputs = factors },
  { op = "or", ufunc = "bitwise_or", dtypes = { "int32" } },
  { op = "xor", ufunc = "bitwise_xor", dtypes = { "int32" } },
}

for _, case in ipairs(cases) do
  local ufunc, loop = "np." .. case.ufunc, { "a C loop", case.op .. "_%s" }
  case.name = case.op == "sum" and "`sum`" or "`reduce`, " .. case.op
  case.single_value = true
  case.whole = { loop, ufunc .. ".reduce(a)" }
  case.segments =
    { loop, ufunc .. ".reduce(rows, 1, out=out)", ufunc .. ".reduceat(a, starts, out=out)" }
  if case.torch then
    table.insert(case.whole, ("torch.%s(t.a)"):format(case.torch))
    table.insert(case.segments, ("torch.%s(t.rows, 1, out=t.out)"):format(case.torch))
  end
  if case.op == "sum" then
    case.setup = "wide = out.dtype"
    table.insert(case.whole, "np.einsum('i->', a, dtype=wide)")
    table.insert(case.segments, "np.einsum('ij->i', rows, dtype=wide, out=out)")
  elseif case.op == "min" or case.op == "max" then
    table.insert(case.whole, ("a[a.arg%s()]"):format(case.op))
    table.insert(case.segments, ("a[rows.arg%s(1) + starts]"):format(case.op))
  end
  function case.ours(x, options)
    return pp.reduce(x.a, case.op, options)
  end
end

for _, name in ipairs({ "argmin", "argmax" }) do
  cases[#cases + 1] = {
    name = "`" .. name .. "`",
    single_value = true,
    options = { base = 0 },
    ours = function(x, options)
      return pp[name](x.a, options)
    end,
    whole = { ("a.%s()"):format(name), ("torch.%s(t.a)"):format(name) },
    segments = {
      ("np.add(rows.%s(1, out), starts, out)"):format(name),
      ("torch.%s(t.rows, 1, out=t.out).add_(t.starts)"):format(name),
    },
  }
end

return work.rows(cases)
