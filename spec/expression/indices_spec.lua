-- The shapes of an index that the CPU reads with loops of their own, against loops in Lua.
local checks = require("spec.expression.checks")
local device = require("spec.support.device")
local list = require("spec.support.list")
local pp = require("parprim")
local prng = require("spec.support.prng")
local sweep = require("spec.support.sweep")

local TABLE = 300

--- Ranges of a table, with some at each of its ends. An empty one may start anywhere.
local function ranges_of(lengths)
  local random, starts = prng.new(#lengths), {}
  for row, length in ipairs(lengths) do
    local last = TABLE - length
    starts[row] = length == 0 and random:pick({ -9, 0, 2 ^ 30 })
      or random:pick({ 0, last, random:int(0, last), random:int(0, last) })
  end
  return starts, pp.offsets(device.array(lengths, "int64"))
end

local function mixed_lengths(rows)
  return prng.new(3):picks(rows, { 0, 0, 1, 2, 7, 8, 9, 10, 15, 16, 17, 33, 5, 11, 3, 200 })
end

local function each_position(lengths, value_at)
  local values = {}
  for row, length in ipairs(lengths) do
    for col = 1, length do
      values[#values + 1] = value_at(row, col)
    end
  end
  return values
end

describe("a range for each segment #device", function()
  local xs = prng.new(1):ints(TABLE, 0, 100)
  local ROWS = device.is_cpu and 900 or 60

  it("is read in every width, from either base and with any shift", function()
    for nth, dtype in
      ipairs(device.is_cpu and { "uint8", "int16", "float32", "int64" } or { "int16" })
    do
      local lengths = nth == 4 and list.repeated(ROWS, 19) or mixed_lengths(ROWS)
      local starts, offsets = ranges_of(lengths)
      local expected = each_position(lengths, function(row, col)
        return xs[starts[row] + col]
      end)
      local from = device.array(starts, nth % 2 == 0 and "int32" or "int64")
      local variables = { x = device.array(xs, dtype), from = from, later = from + 3, by = 3 }
      local cuts = nth == 4 and { width = 19, length = #expected } or { offsets = offsets }
      for _, case in ipairs({
        { "x[from[row] + col]", 1 },
        { "x[col + from[row]]", 0 },
        { "x[later[row] - by + col]", 1 },
        { "x[col + later[row] - 3]", 0 },
      }) do
        sweep.check(case[1], { sweep.result(expected, dtype) }, function(out)
          return pp.eval(case[1], variables, list.merge(cuts, { base = case[2], out = out }))
        end)
      end
    end
  end)

  it("gives differences from the segment's own value, in either order", function()
    local lengths = mixed_lengths(ROWS)
    local starts, offsets = ranges_of(lengths)
    local ys = prng.new(2):ints(ROWS, 0, 100)
    local source = "local k = from[row] + col return x[k] - y[row], y[row] - x[k], x[k]"
    for _, dtype in ipairs(device.is_cpu and { "float32", "float64", "int64" } or { "float32" }) do
      local variables = { x = device.array(xs, dtype), y = device.array(ys, dtype) }
      variables.from = device.array(starts, dtype == "float32" and "int32" or "int64")
      local expected = list.build(3, function(nth)
        local values = each_position(lengths, function(row, col)
          local x, y = xs[starts[row] + col], ys[row]
          return ({ x - y, y - x, x })[nth]
        end)
        return sweep.result(values, dtype)
      end)
      sweep.check(dtype, expected, function(out)
        return pp.eval(source, variables, { offsets = offsets, out = out })
      end)
    end
  end)

  it("is summed by the same segments, with nothing stored", function()
    local lengths = mixed_lengths(3 * ROWS)
    local starts, offsets = ranges_of(lengths)
    local ys, near = prng.new(2):ints(#lengths, 0, 100), list.repeated(#lengths, 0)
    each_position(lengths, function(row, col)
      near[row] = near[row] + (math.abs(xs[starts[row] + col] - ys[row]) < 20 and 1 or 0)
    end)
    local lazy = pp.lazy("abs(x[from[row] + col] - y[row]) < 20", {
      x = device.array(xs, "float32"),
      y = device.array(ys, "float32"),
      from = device.array(starts, "int64"),
    }, { offsets = offsets })
    sweep.check("counts", { sweep.result(near, "int64") }, function(out)
      return lazy:sum({ offsets = offsets, out = out })
    end)
  end)

  it("is at fault where it first leaves the table, unless a condition keeps it in", function()
    local cuts = { offsets = device.range(0, 10 * ROWS, "int64", { step = 10 }) }
    local x, y = device.array(xs, "float32"), device.zeros(ROWS, "float32")
    for _, row in ipairs({ 1, 30, ROWS }) do
      for _, case in ipairs({ { -1, 1 }, { TABLE - 9, 10 }, { TABLE, 1 }, { -2 ^ 53, 1 } }) do
        local variables = { x = x, y = y, from = device.zeros(ROWS, "int64") }
        variables.from[row] = case[1]
        sweep.setups("row " .. row, function()
          for _, source in ipairs({ "x[from[row] + col]", "x[from[row] + col] - y[row]" }) do
            checks.fault(10 * (row - 1) + case[2], "index of x", source, variables, cuts)
          end
          local inside = "local k = from[row] + col return k >= 1 and k <= #x and x[k] >= 0"
          local outside = case[1] == -1 and 1 or 11 - case[2]
          assert.equal(10 * ROWS - outside, pp.lazy(inside, variables, cuts):sum())
        end)
      end
    end
  end)

  it("needs a start and a value for just the segments that use them", function()
    local cuts = { width = 10, length = 10 * ROWS }
    local x, y = device.full(10, 2, "float32"), device.zeros(20, "float32")
    local from = device.zeros(ROWS, "int32")
    local variables = { x = x, y = y, from = from, few = from:slice(1, 20), wanted = false }
    checks.fault(201, "index of few", "x[few[row] + col]", variables, cuts)
    checks.fault(201, "index of y", "x[from[row] + col] - y[row]", variables, cuts)
    local source = "local a = x[from[row] + col] return wanted and a - y[row] or a"
    assert.equal(20 * ROWS, pp.lazy(source, variables, cuts):sum())
  end)
end)

describe("an index that is an element plus a shift #device", function()
  local N = device.is_cpu and 2500 or 300
  local xs, ks = prng.new(4):ints(TABLE, 0, 100), prng.new(5):ints(N, 3, TABLE - 2)

  it("may be of any integer dtype", function()
    local expected = list.map({ 0, 2, -2 }, function(shift)
      local values = list.map(ks, function(k)
        return xs[k + shift]
      end)
      return sweep.result(values, "float64")
    end)
    for _, dtype in
      ipairs(device.is_cpu and { "uint16", "int32", "uint32", "int64" } or { "int32" })
    do
      local variables = { x = device.array(xs, "float64"), k = device.array(ks, dtype), by = 2 }
      sweep.check(dtype, expected, function(out)
        return pp.eval("x[k], x[k + by], x[k - 2]", variables, { out = out })
      end)
    end
  end)

  it("is named in a fault, though the result was to replace it", function()
    for _, position in ipairs({ 1, 4, 5, 256, N }) do
      for _, wrong in ipairs({ 0, TABLE + 1, -2 ^ 31 }) do
        sweep.setups("at " .. position, function()
          local variables = { x = device.array(xs, "int32"), k = device.array(ks, "int32") }
          variables.k[position] = wrong
          checks.fault(position, ("%d"):format(wrong), "k = x[k]", variables)
        end)
      end
    end
  end)
end)
