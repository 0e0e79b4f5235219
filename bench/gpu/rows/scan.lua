-- The scans that CUB lacks, against a copy of the bytes that they read and write.
local data = require("bench.gpu.data")
local pp = require("parprim")

local function row(name, dtype, given)
  local function prepare(n)
    local a = data.random(n - n % (given.width or 1), dtype, 0, 9)
    local function on(device)
      local values, options = a:to(device), {}
      for option, value in pairs(given) do
        options[option] = value
      end
      options.out = pp.zeros(#a, given.dtype or dtype, { device = device })
      return function()
        return pp.scan(values, options)
      end, options.out
    end
    local ours, out = on("cuda")
    return ours, data.copy_peer({ a, out }, (on("cpu")))
  end
  return { name = name .. ", " .. dtype, tolerance = 1e-5, prepare = prepare }
end

return {
  row("`scan` with decay", "float32", { decay = 0.9 }),
  row("`scan` in reverse", "float32", { reverse = true }),
  row("`scan` down 4 columns", "float32", { width = 4, across = true }),
  row("`scan` down 1920 columns", "uint8", { width = 1920, across = true, dtype = "int32" }),
}
