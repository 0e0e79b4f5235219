-- Selections of rows, and calls that move elements whatever their values.
local data = require("bench.harness.data")
local pp = require("parprim")
local python = require("bench.harness.python")
local work = require("bench.harness.work")

local NARROW_AND_WIDE = { "uint8", "float64" }
local EACH_WIDTH = { "uint8", "int16", "float32", "float64" }

local function masked_rows(width)
  return function(n, dtype)
    return { a = data.random(n, dtype), b = data.mask(n / width) }
  end
end

local function concat(count)
  return {
    name = ("`concat` of %d parts"):format(count),
    dtypes = NARROW_AND_WIDE,
    inputs = function(n, dtype)
      local x, length = { a = data.random(n, dtype), parts = {} }, n / count
      for nth = 1, count do
        x.parts[nth] = x.a:slice((nth - 1) * length + 1, nth * length)
      end
      return x
    end,
    ours = function(x, options)
      return pp.concat(x.parts, options)
    end,
    setup = ("parts = np.split(a, %d); tensor_parts = [*map(torch.from_numpy, parts)]"):format(
      count
    ),
    whole = { "np.concatenate(parts, out=out)", "torch.cat(tensor_parts, out=t.out)" },
  }
end

---@param shape fun(n: integer): integer, integer the rows and the columns of about `n` elements
local function transpose(name, dtypes, shape, more_ways)
  return {
    name = "`transpose`, " .. name,
    dtypes = dtypes,
    inputs = function(n, dtype)
      local rows, columns = shape(n)
      return { a = data.random(rows * columns, dtype), width = columns, b = pp.array({ columns }) }
    end,
    ours = function(x, options)
      return pp.transpose(x.a, x.width, options)
    end,
    setup = "m = a.reshape(-1, int(b[0])); turned = m.T.shape",
    whole = {
      "np.copyto(out.reshape(turned), m.T), out",
      "torch.Tensor.copy_(t.out.view(turned), t.m.T)",
      unpack(more_ways or {}),
    },
  }
end

local function square(n)
  local side = math.floor(math.sqrt(n))
  return side, side
end

local function square_of_a_power_of_two(n)
  return square(4 ^ math.floor(math.log(n, 4) + 0.5))
end

local function few_columns(count)
  return transpose(count .. " columns", NARROW_AND_WIDE, function(n)
    return math.floor(n / count), count
  end)
end

local function few_rows(count)
  return transpose(count .. " rows", NARROW_AND_WIDE, function(n)
    return count, math.floor(n / count)
  end, { "np.stack(m, 1, out.reshape(turned))" })
end

local rows = work.rows({
  {
    name = "`first_nonzero`, at the end",
    dtypes = { "bool", "float64" },
    single_value = true,
    inputs = function(n, dtype)
      return { a = pp.range(1, n):transform("==", n):astype(dtype) }
    end,
    options = { base = 0 },
    ours = function(x, options)
      -- The harness passes offsets only to learn what an `out` would be, and this has none.
      return options.offsets and x.a or pp.first_nonzero(x.a, options)
    end,
    whole = { "a.argmax()", "(a != 0).argmax()", "a.nonzero()[0][0]", "torch.nonzero(t.a)[0, 0]" },
  },
  {
    name = "`select`, half of the rows of 4",
    dtypes = NARROW_AND_WIDE,
    inputs = masked_rows(4),
    options = { width = 4 },
    ours = function(x, options)
      return pp.select(x.a, x.b, options)
    end,
    setup = "m = a.reshape(-1, 4)",
    whole = {
      "m.compress(b, 0)",
      "m.take(b.nonzero()[0], 0, out.reshape(-1, 4), 'clip')",
      "torch.index_select(t.m, 0, t.b.nonzero()[:, 0], out=t.out.view(-1, 4))",
    },
  },
  {
    name = "`partition`",
    dtypes = NARROW_AND_WIDE,
    inputs = masked_rows(1),
    ours = function(x, options)
      return (pp.partition(x.a, x.b, options))
    end,
    whole = {
      "a.take(np.concatenate((b.nonzero()[0], (~b).nonzero()[0])), 0, out, 'clip')",
      "np.concatenate((a.compress(b), a.compress(~b)), out=out)",
      "torch.cat((t.a[t.b], t.a[~t.b]), out=t.out)",
    },
  },
  concat(2),
  concat(1000),
  {
    name = "`reverse`",
    dtypes = NARROW_AND_WIDE,
    ours = function(x, options)
      return pp.reverse(x.a, options)
    end,
    whole = { "np.copyto(out, a[::-1]), out", "torch.flip(t.a, (0,))" },
  },
  {
    name = "`diff`",
    dtypes = NARROW_AND_WIDE,
    ours = function(x, options)
      return pp.diff(x.a, options)
    end,
    whole = { "np.subtract(a[1:], a[:-1], out=out)", "torch.sub(t.a[1:], t.a[:-1], out=t.out)" },
  },
  transpose("square", EACH_WIDTH, square),
  transpose("square of a power of two", EACH_WIDTH, square_of_a_power_of_two),
  few_columns(3),
  few_columns(10),
  few_rows(3),
  few_rows(10),
})

-- The peers shuffle, and so give another order than ours, which is the same on every device.
local function prepare_permutation(n)
  local options = { seed = 1, base = 0 }
  local sides = { {} }
  sides[1].run = function()
    return pp.permutation(n, options)
  end
  python.define({})
  local setup = ("n = %d; generator = np.random.default_rng(1)"):format(n)
  for _, way in ipairs({ "generator.permutation(n)", "torch.randperm(n)" }) do
    local name = (way:find("torch") and "PyTorch" or "NumPy") .. ": `" .. way .. "`"
    local peer = python.peer(name, setup, way)
    function peer.expected()
      local keys = pp.random(n, "uint64", { seed = 1 })
      assert(peer.run():sort():tobytes() == pp.range(0, n - 1):tobytes(), "no permutation")
      return keys:argsort({ base = 0 })
    end
    sides[#sides + 1] = peer
  end
  return unpack(sides)
end

rows[#rows + 1] =
  { name = "`permutation`", is_new = true, makes_garbage = true, prepare = prepare_permutation }

for _, row in ipairs(rows) do
  row.goal = 0.9
end

return rows
