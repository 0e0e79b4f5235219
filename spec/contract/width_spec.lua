-- A width stands for the offsets 0, w, 2w and so on. Each family checks those against a model.
local device = require("spec.support.device")
local list = require("spec.support.list")
local pp = require("parprim")
local refusal = require("spec.support.refusal")
local sweep = require("spec.support.sweep")

-- The function, and any argument that follows the data.
local CALLS = {
  { "reduce", "product" },
  { "sum" },
  { "min" },
  { "max" },
  { "mean" },
  { "variance" },
  { "quantile", 0.3 },
  { "argmin" },
  { "argmax" },
  { "scan" },
  { "sort" },
  { "argsort" },
  { "topk", 2 },
}

-- Widths and rows: on both sides of a vector, a CUDA block and a thread's chunk.
local SHAPES = { { 1, 40 }, { 3, 0 }, { 4, 130 }, { 100, 7 }, { 513, 3 }, { sweep.CHUNK + 1, 2 } }

for _, call in ipairs(CALLS) do
  local name, refuses = call[1], refusal.of(call[1])
  local function arguments(a, options)
    if call[2] then
      return a, call[2], options
    end
    return a, options
  end

  describe("pp." .. name .. " with a width #device", function()
    it("gives what those offsets give", function()
      for nth, shape in ipairs(SHAPES) do
        local width, n = shape[1], shape[1] * shape[2]
        local dtype = nth % 2 == 0 and "int32" or "float32"
        local a = device.random(n, dtype, { seed = nth, min = -9, max = 9 })
        local offsets = device.range(0, n, "int64", { step = width })
        local expected = list.map(
          { pp[name](arguments(a, { offsets = offsets })) },
          function(result)
            return { dtype = result.dtype, bytes = result:tobytes() }
          end
        )
        sweep.check(("%d rows of %d"):format(shape[2], width), expected, function(out)
          return pp[name](arguments(a, { width = width, out = out }))
        end)
      end
    end)

    it("gives lists for a list", function()
      local values = { 3, 1, 2, 6, 5, 4 }
      local expected = { pp[name](arguments(values, { offsets = { 0, 3, 6 } })) }
      assert.same(expected, { pp[name](arguments(values, { width = 3 })) })
    end)

    it("refuses one that leaves a rest, 0, and offsets beside it", function()
      local a = device.range(1, 7)
      refuses({ "width", "7", "2" }, arguments(a, { width = 2 }))
      refuses({ "width", "0" }, arguments(a, { width = 0 }))
      refuses({ "width", "offsets" }, arguments(a, { width = 7, offsets = { 0, 7 } }))
    end)
  end)
end
