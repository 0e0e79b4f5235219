-- Means and variances against a copy of the bytes that they read, and quantiles against the CPU.
local data = require("bench.gpu.data")
local pp = require("parprim")

local function median(a, options)
  return pp.quantile(a, 0.5, options)
end

---`extra` has other options, and their `words`.
local function row(name, call, width, extra)
  extra = extra or {}
  local function prepare(n)
    local a = data.random(n, "float32")
    local function on(device)
      local values, options =
        a:to(device), { width = width, across = extra.across, skip_nan = extra.skip_nan }
      options.out = width and call(values, options)
      return function()
        return call(values, options)
      end
    end
    local cpu = { name = "parprim on one CPU thread", run = on("cpu") }
    return on("cuda"), call == median and cpu or data.copy_peer({ a }, cpu.run)
  end
  name = name .. ", float32" .. (width and ", rows of " .. width or "") .. (extra.words or "")
  return { name = name, tolerance = call == pp.sum and 1e-5 or 1e-9, prepare = prepare }
end

local DOWN = { across = true, words = ", down the columns" }

return {
  row("`mean`", pp.mean),
  row("`mean`", pp.mean, 128),
  row("`variance`", pp.variance),
  row("`variance`", pp.variance, 128),
  row("`sum`", pp.sum, 2, DOWN),
  row("`sum`", pp.sum, 128, DOWN),
  row("`variance`", pp.variance, 128, DOWN),
  row("`sum`", pp.sum, nil, { skip_nan = true, words = ", with `skip_nan`" }),
  row("`quantile`", median),
  row("`quantile`", median, 128),
}
