-- Means and variances against a copy of the bytes that they read, and quantiles against the CPU.
local data = require("bench.gpu.data")
local pp = require("parprim")

local function median(a, options)
  return pp.quantile(a, 0.5, options)
end

local function row(name, call, width)
  local function prepare(n)
    local a = data.random(n, "float32")
    local function on(device)
      local values, options = a:to(device), { width = width }
      options.out = width and pp.zeros(n / width, { device = device })
      return function()
        return call(values, options)
      end
    end
    local cpu = { name = "parprim on one CPU thread", run = on("cpu") }
    return on("cuda"), call == median and cpu or data.copy_peer({ a }, cpu.run)
  end
  name = name .. ", float32" .. (width and ", rows of " .. width or "")
  return { name = name, tolerance = 1e-9, prepare = prepare }
end

return {
  row("`mean`", pp.mean),
  row("`mean`", pp.mean, 128),
  row("`variance`", pp.variance),
  row("`variance`", pp.variance, 128),
  row("`quantile`", median),
  row("`quantile`", median, 128),
}
