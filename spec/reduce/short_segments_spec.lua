-- Reductions and scans of many short segments, which go side by side in vectors.
local checks = require("spec.scan.checks")
local dtypes = require("spec.support.dtypes")
local expect = require("spec.support.expect")
local inputs = require("spec.reduce.inputs")
local list = require("spec.support.list")
local model = require("spec.reduce.model")
local pp = require("parprim")
local prng = require("spec.support.prng")
local refusal = require("spec.support.refusal")
local sweep = require("spec.support.sweep")

-- Two blocks of segments and a few more. Offsets are only taken for a width from 64 segments on.
local COUNT = 69

local function even_offsets(width)
  return pp.range(0, COUNT * width, "int64", { step = width }):totable()
end

--- Each is a list of offsets, and the option that says the same.
local function cuts(random, widths)
  local all = {}
  for _, width in ipairs(widths) do
    all[#all + 1] = { even_offsets(width), { width = width } }
  end
  local nearly_even, mixed = even_offsets(4), { 0 }
  nearly_even[COUNT] = nearly_even[COUNT] + 1
  for nth = 1, 30 do
    mixed[nth + 1] = mixed[nth] + random:pick({ 1, 1, 2, 3, 5, 7, 8, 9, 15, 16, 17, 32, 33 })
  end
  for _, offsets in ipairs({ even_offsets(2), nearly_even, mixed }) do
    all[#all + 1] = { offsets, { offsets = pp.array(offsets, "int64") } }
  end
  return all
end

describe("short segments against the model", function()
  for seed, dtype in ipairs(dtypes.all) do
    it("are reduced, searched and scanned in " .. dtype, function()
      local random = prng.new(seed)
      for _, op in ipairs(inputs.ops(dtype)) do
        local is_exact = dtypes.is_float(dtype) and (op == "sum" or op == "product")
        local folded = model.folded_dtype(op, dtype)
        for _, cut in ipairs(cuts(random, { 2, 3, 4 })) do
          local offsets, options = cut[1], cut[2]
          local values = is_exact and inputs.values(random, offsets[#offsets], op, dtype)
            or random:picks(offsets[#offsets], inputs.edges(dtype))
          local a, context = inputs.array(values, dtype), op .. " of " .. #values
          local running, _, totals = model.scan(op, values, offsets, folded)
          sweep.check(context, { model.result(totals, folded) }, function(out)
            return inputs.tidied(a:reduce(op, list.merge(options, { out = out })))
          end)
          checks.scan(a, list.merge(options, { op = op }), model.result(running, folded), context)
          if op == "min" or op == "max" then
            local positions = sweep.result(model.locate(op, values, offsets, dtype), "int64")
            sweep.check(context, { positions }, function(out)
              return pp["arg" .. op](a, list.merge(options, { out = out }))
            end)
          end
        end
      end
    end)
  end
end)

describe("the extremes of segments around half a row, and beyond a row", function()
  for _, dtype in ipairs({ "uint8", "int16", "uint32", "int64", "float32", "float64" }) do
    it("are found in each place, in " .. dtype, function()
      for _, width in ipairs({ 7, 8, 9, 47, 100 }) do
        local diagonal = pp.range(1, width * width, "int64", { step = width + 1 })
        local places, options = sweep.result(diagonal:totable(), "int64"), { width = width }
        for op, extreme in pairs({ min = 4, max = 6 }) do
          local a = pp.full(width * width, 5, dtype):scatter(diagonal, extreme)
          sweep.check(op, { sweep.result(list.repeated(width, extreme), dtype) }, function(out)
            return a:reduce(op, list.merge(options, { out = out }))
          end)
          sweep.check("arg" .. op, { places }, function(out)
            return pp["arg" .. op](a, list.merge(options, { out = out }))
          end)
        end
      end
    end)
  end
end)

describe("rounded sums and products of short segments", function()
  --- Ordinary numbers; and then some so large or small that a step could overflow or vanish.
  local function samples(n, dtype)
    local plain = pp.random(n, dtype, { seed = n, min = -2, max = 2 })
    local extreme, power = plain:copy(), dtype == "float32" and 127 or 700
    for at, sign in ipairs({ 1, 1, -1, -1, -1, -1, 1, 1 }) do
      extreme[at], extreme[n - 20 + at] = sign * 2 ^ power, plain[at] * 2 ^ (sign * power)
    end
    return { plain, extreme }
  end

  local function check(a, offsets, call)
    local alone = pp.concat(list.build(#offsets[1] - 1, function(nth)
      local part = a:slice(offsets[1][nth] + 1, offsets[1][nth + 1])
      return call(part, { width = #part })
    end))
    sweep.setups(#a .. " " .. a.dtype, function(setup)
      expect.bytes(
        a.dtype,
        inputs.tidied(alone):tobytes(),
        inputs.tidied(call(a, offsets[2])),
        setup
      )
    end)
  end

  for _, op in ipairs({ "sum", "product" }) do
    it("have the bits that a " .. op .. " of each one alone has", function()
      for _, dtype in ipairs({ "float32", "float64" }) do
        for _, cut in ipairs(cuts(prng.new(1), { 1, 2, 3, 4, 8, 16, 40 })) do
          for _, a in ipairs(samples(cut[1][#cut[1]], dtype)) do
            check(a, cut, function(x, options)
              return x:reduce(op, options)
            end)
            for _, more in ipairs({ {}, { init = 0.3, exclusive = true }, { reverse = true } }) do
              check(a, cut, function(x, options)
                return x:scan(list.merge(list.merge(options, more), { op = op }))
              end)
            end
          end
        end
      end
    end)
  end
end)

describe("the check of many offsets", function()
  it("names the first at fault, wherever threads cut them", function()
    local n = 3 * sweep.CHUNK
    local a = pp.zeros(n, "int8")
    for _, at in ipairs({ 2, sweep.CHUNK + 1, sweep.CHUNK + 2, 2 * sweep.CHUNK + 70, n + 1 }) do
      local offsets = pp.range(0, n, "int64")
      offsets[n + 1], offsets[at] = 0, -2 ^ 63
      sweep.setups("offsets", function()
        refusal.of("sum")({ "never decrease", "offsets[" .. at .. "]" }, a, { offsets = offsets })
      end)
    end
  end)
end)
