-- Calls that move elements, against a copy of as many bytes.
local data = require("bench.gpu.data")
local pp = require("parprim")

---`call(x, options)` gets the inputs: `a`, of int32, and a `mask` for each `width` elements.
local function row(name, call, width)
  local function prepare(n)
    local x = { a = data.random(n, "int32") }
    x.mask = width and data.random(n / width, "uint8", 0, 1):astype("bool")
    local options = { out = call(x, {}) }
    local function ours()
      return (call(x, options))
    end
    local function expected()
      return (call({ a = x.a:to("cpu"), mask = x.mask and x.mask:to("cpu") }, {}))
    end
    return ours, data.copy_peer({ x.a, options.out, x.mask }, expected)
  end
  return { name = name .. ", int32", prepare = prepare }
end

local function concat(count)
  local parts_of = {}
  return row(("`concat` of %d parts"):format(count), function(x, options)
    local length = #x.a / count
    if parts_of.a ~= x.a then
      parts_of = { a = x.a, list = {} }
      for nth = 1, count do
        parts_of.list[nth] = x.a:slice((count - nth) * length + 1, (count - nth + 1) * length)
      end
    end
    return pp.concat(parts_of.list, options)
  end)
end

local function transpose(name, width_for)
  return row("`transpose`, " .. name, function(x, options)
    return pp.transpose(x.a, width_for(#x.a), options)
  end)
end

local function first_nonzero(name, read)
  local function prepare(n)
    local a = data.zeros(n, "int32")
    a[n] = 1
    local input = read(a)
    local function ours()
      return input:first_nonzero()
    end
    return ours, data.copy_peer({ a }, function()
      return n
    end)
  end
  return { name = "`first_nonzero` at the end of " .. name, prepare = prepare }
end

local function prepare_permutation(n)
  local options = { seed = 1, out = data.zeros(n, "int64") }
  local drawn, sorted = { seed = 1, out = data.zeros(n, "uint64") }, { out = options.out }
  local function ours()
    return pp.permutation(n, options)
  end
  local function theirs()
    return pp.random(n, drawn):argsort(sorted)
  end
  return ours, { name = "parprim's `random` and `argsort`", run = theirs }
end

return {
  first_nonzero("an int32 array", function(a)
    return a
  end),
  first_nonzero("a lazy array", function(a)
    return pp.lazy("a > 0", { a = a })
  end),
  row("`select`, half of the rows of 8", function(x, options)
    return pp.select(x.a, x.mask, { width = 8, out = options.out })
  end, 8),
  row("`partition`", function(x, options)
    return (pp.partition(x.a, x.mask, options))
  end, 1),
  concat(2),
  concat(1024),
  row("`reverse`", function(x, options)
    return pp.reverse(x.a, options)
  end),
  row("`diff`", function(x, options)
    return pp.diff(x.a, options)
  end),
  transpose("square", function(n)
    return 2 ^ math.floor(math.log(n, 4))
  end),
  transpose("4 columns", function()
    return 4
  end),
  { name = "`permutation`", prepare = prepare_permutation },
}
