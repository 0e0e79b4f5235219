-- Reductions down columns, and with NaNs skipped; each key's first and last value.
local data = require("bench.harness.data")
local ffi = require("ffi")
local pp = require("parprim")
local python = require("bench.harness.python")
local report = require("bench.harness.report")

local CTYPES = { uint8 = "uint8_t", int32 = "int32_t", float32 = "float", float64 = "double" }

local rows = {}

local function pointer(array)
  return ffi.cast(CTYPES[array.dtype] .. " *", array:pointer())
end

---A chunk of its own, so that LuaJIT compiles it for this row's types.
local function loop(source, ...)
  local run, arguments = assert(loadstring(source)), { ... }
  return {
    name = "a LuaJIT FFI loop",
    run = function()
      return run(unpack(arguments))
    end,
  }
end

local function with_python(sides, inputs, setup, ways)
  python.define(inputs)
  for _, way in ipairs(ways) do
    sides[#sides + 1] = python.peer(python.name_of(way), setup .. "; t = tensors()", way)
  end
  return unpack(sides)
end

-- Down columns. In a step, `@` is a column's total and `x` its element.

local ACROSS = {
  sum = {
    step = "@ + x",
    "rows.sum(0)",
    "np.einsum('ij->j', rows, dtype=wide)",
    "torch.sum(t.rows, 0)",
  },
  max = { step = "max(@, x)", "rows.max(0)", "torch.amax(t.rows, 0)" },
  mean = { step = "@ + x", is_mean = true, "rows.mean(0)", "torch.mean(t.rows, 0)" },
  variance = { "rows.var(0)", "torch.var(t.rows, 0, correction=0)" },
}

---A narrow table's totals are locals, and a wide one's are in memory. No element is negative.
local function column_loop(case, width)
  local function each(text)
    local parts = {}
    for column = 0, width - 1 do
      parts[#parts + 1] = text:gsub("@", "total#"):gsub("#", column)
    end
    return table.concat(parts, " ")
  end
  local body = width <= 4
      and each("local @ = 0") .. " for at = 0, n - 1, width do " .. each(
        "do local x = a[at + #] @ = " .. case.step .. " end"
      ) .. " end " .. each("out[#] = @")
    or "result:fill(0) for at = 0, n - 1, width do local row = a + at for column = 0, width - 1 do "
      .. ("local x = row[column] @ = " .. case.step):gsub("@", "out[column]")
      .. " end end"
  return "local a, n, width, out, result = ... local max = math.max "
    .. body
    .. (case.is_mean and " for at = 0, width - 1 do out[at] = out[at] / (n / width) end" or "")
    .. " return result"
end

local function add_across(op, dtype, width, size, is_headline)
  local case = ACROSS[op]
  local name = ("`%s` down %s columns, %s"):format(op, width, dtype)
  rows[#rows + 1] = {
    name = name,
    size = size,
    headline = is_headline and ("%s, %s rows"):format(name, report.count(size / width)) or nil,
    goal = 1,
    tolerance = dtype == "float32" and 1e-3 or 1e-9,
    prepare = function(n)
      n = n - n % width
      local a, options = data.random(n, dtype, 0, 255), { width = width, across = true }
      options.out = a:reduce(op, options)
      local totals = pp.zeros(width)
      local sides = {
        {},
        case.step and loop(column_loop(case, width), pointer(a), n, width, pointer(totals), totals),
      }
      sides[1].run = function()
        return a:reduce(op, options)
      end
      local setup = ("rows = a.reshape(-1, %d); wide = a[:1].sum().dtype"):format(width)
      return with_python(sides, { a = a }, setup, case)
    end,
  }
end

add_across("sum", "float64", 3, 3e7, true)
add_across("sum", "float64", 1000, 1e7, true)
add_across("sum", "float32", 2, 2e6)
add_across("sum", "float32", 384, 384 * 1e4)
add_across("sum", "uint8", 3, 1920 * 1080 * 3)
add_across("sum", "uint8", 1920, 1920 * 1080)
for _, op in ipairs({ "max", "mean", "variance" }) do
  add_across(op, "float64", 3, 3e6)
  add_across(op, "float32", 1000, 1e7)
end

-- With NaNs skipped.

local function with_gaps(n)
  return pp.where(pp.random(n, { seed = 9 }):transform("<", 0.05), 0 / 0, data.random(n, "float64"))
end

local SUM_LOOP = [[local a, n, width, out, result = ...
for row = 0, n / width - 1 do
  local sum, count = 0, 0
  for at = row * width, (row + 1) * width - 1 do
    local x = a[at]
    if x == x then sum, count = sum + x, count + 1 end
  end
  out[row] = %s
end
return result]]

local SKIPPING = {
  { op = "sum", loop = SUM_LOOP:format("sum"), "np.nansum(rows, 1)", "torch.nansum(t.rows, 1)" },
  {
    op = "mean",
    loop = SUM_LOOP:format("sum / count"),
    "np.nanmean(rows, 1)",
    "torch.nanmean(t.rows, 1)",
  },
  { op = "max", "np.fmax.reduce(rows, 1)" },
  { op = "variance", "np.nanvar(rows, 1)" },
  {
    op = "quantile",
    "np.nanmedian(rows, 1)",
    "torch.nanquantile(t.rows, 0.5, 1)",
    "median_of_sorted(np.sort(rows), (rows == rows).sum(1))",
  },
}

local SKIPPING_SETUP = "rows = a.reshape(-1, %d); each = np.arange(len(rows)); "
  .. "median_of_sorted = lambda s, n: (s[each, (n - 1) // 2] + s[each, n // 2]) / 2"

for _, case in ipairs(SKIPPING) do
  for _, width in ipairs({ false, 100 }) do
    local name = ("`%s` with `skip_nan`, float64%s"):format(
      case.op,
      width and ", rows of 100" or ""
    )
    rows[#rows + 1] = {
      name = name,
      headline = case.op == "mean" and not width and name or nil,
      goal = 1,
      tolerance = 1e-9,
      prepare = function(n)
        local a, length = with_gaps(n), width or n
        local options = { skip_nan = true, width = length, out = pp.zeros(n / length) }
        local results = pp.zeros(n / length)
        local sides =
          { {}, case.loop and loop(case.loop, pointer(a), n, length, pointer(results), results) }
        sides[1].run = function()
          return case.op == "quantile" and a:quantile(0.5, options) or a:reduce(case.op, options)
        end
        return with_python(sides, { a = a }, SKIPPING_SETUP:format(length), case)
      end,
    }
  end
end

-- By key. The loops check nothing, and reuse their memory.

local KEYED = {
  {
    name = "mean with `skip_nan`",
    entry = { "mean", skip_nan = true },
    loop = [[local count = require("ffi").new("int32_t[?]", #result) result:fill(0)
      for at = 0, n - 1 do
        local bin, x = key[at], a[at]
        if x == x then count[bin], out[bin] = count[bin] + 1, out[bin] + x end
      end
      for bin = 0, #result - 1 do out[bin] = out[bin] / count[bin] end]],
    "frame.groupby('key').a.mean()",
  },
  {
    name = "first with `skip_nan`",
    entry = { "first", skip_nan = true },
    loop = "for at = n - 1, 0, -1 do local x = a[at] if x == x then out[key[at]] = x end end",
    "frame.groupby('key').a.first()",
  },
  {
    name = "last",
    entry = { "last" },
    loop = "for at = 0, n - 1 do out[key[at]] = a[at] end",
    "frame.groupby('key').a.last(skipna=False)",
  },
}

for _, case in ipairs(KEYED) do
  rows[#rows + 1] = {
    name = ("`aggregate`, %s, 1000 bins"):format(case.name),
    size = 2e6,
    goal = 1,
    tolerance = 1e-9,
    makes_garbage = true,
    prepare = function(n)
      local key, results = data.whole(n, "int32", 0, 999), pp.zeros(1000)
      local a = case.entry.skip_nan and with_gaps(n) or data.random(n, "float64")
      local wanted = { x = { case.entry[1], a, skip_nan = case.entry.skip_nan } }
      local source = "local key, a, n, out, result = ... " .. case.loop .. " return result"
      local sides = { {}, loop(source, pointer(key), pointer(a), n, pointer(results), results) }
      local options = { bins = 1000, base = 0 }
      sides[1].run = function()
        return pp.aggregate(key, wanted, options).x
      end
      local setup = "frame = pd.DataFrame({'key': key, 'a': a})"
      return with_python(sides, { key = key, a = a }, setup, case)
    end,
  }
end

return rows
