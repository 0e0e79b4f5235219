-- Every call that NumPy or PyTorch can match, making a new result, against the faster of the two.
-- A case is our call as Lua, and then each of the peers' ways as Python. Both see the inputs below.
local data = require("bench.harness.data")
local pp = require("parprim")
local python = require("bench.harness.python")

local SIZE, GOAL = 2 ^ 22, 0.9
local CUTS = { 4, 128, 65536, "skewed" }

local function uniform(dtype, seed, min, max)
  return function(n)
    return pp.random(n, dtype, { seed = seed, min = min, max = max })
  end
end

local function ascending(seed)
  return function(n)
    return pp.random(n / 2, "int32", { seed = seed, min = 0, max = 4 * n }):unique()
  end
end

local INPUTS = {
  bytes = uniform("uint8", 1),
  i16 = uniform("int16", 1),
  i32 = uniform("int32", 1),
  i64 = uniform("int64", 1, -2 ^ 40, 2 ^ 40),
  f16 = uniform("float16", 1),
  f32 = uniform("float32", 1),
  g32 = uniform("float32", 2, 1, 1000),
  f64 = uniform("float64", 1),
  near_one = uniform("float64", 1, 0.999, 1.001),
  few = uniform("int64", 2, 0, 999),
  mask = data.mask,
  left = ascending(1),
  right = ascending(2),
  places = function(n)
    return data.whole(n, "int64", 0, n - 1)
  end,
  distinct = function(n)
    return pp.permutation(n, { base = 0 }):astype("float32")
  end,
  runs = function(n)
    return data.whole(n, "int32", 0, n / 4):sort()
  end,
  edges = function()
    return data.random(1000, "float32"):sort()
  end,
}

-- `t.x` is `x` as a tensor.
-- stylua: ignore
local WHOLE = {
  { "f32:copy()", "f32.copy()", "torch.clone(t.f32)" },
  { "f32:astype('float16')", "f32.astype(np.float16)", "t.f32.to(torch.float16)" },
  { "f16:astype('float32')", "f16.astype(np.float32)", "t.f16.to(torch.float32)" },
  { "f64:astype('float16')", "f64.astype(np.float16)" }, -- PyTorch rounds twice
  { "f32:astype('float64')", "f32.astype(np.float64)", "t.f32.to(torch.float64)" },
  { "f64:astype('float32')", "f64.astype(np.float32)", "t.f64.to(torch.float32)" },
  { "few:astype('int32')", "few.astype(np.int32)", "t.few.to(torch.int32)" },
  { "i32:astype('int64')", "i32.astype(np.int64)", "t.i32.to(torch.int64)" },
  { "i32:astype('float32')", "i32.astype(np.float32)", "t.i32.to(torch.float32)" },
  { "i64:astype('float64')", "i64.astype(np.float64)", "t.i64.to(torch.float64)" },
  { "bytes:astype('float32')", "bytes.astype(np.float32)", "t.bytes.to(torch.float32)" },
  { "bytes:astype('bool')", "bytes.astype(bool)", "t.bytes.to(torch.bool)" },
  { "distinct:astype('int32')", "distinct.astype(np.int32)", "t.distinct.to(torch.int32)" },
  { "distinct:astype('int64')", "distinct.astype(np.int64)", "t.distinct.to(torch.int64)" },
  { "pp.full(n, 7, 'float32')", "np.full(n, 7, np.float32)", "torch.full((n,), 7.0)" },
  { "pp.range(0, n - 1, 'int64')", "np.arange(n)", "torch.arange(n)" },
  { "f32 + g32", "f32 + g32", "torch.add(t.f32, t.g32)" },
  { "f32 / g32", "f32 / g32", "torch.div(t.f32, t.g32)" },
  { "f64 * 3", "f64 * 3", "torch.mul(t.f64, 3)" },
  { "i64 + few", "i64 + few", "torch.add(t.i64, t.few)" },
  { "f32:transform('<', 0.5)", "f32 < 0.5", "torch.lt(t.f32, 0.5)" },
  { "f32:transform('max', g32)", "np.maximum(f32, g32)", "torch.maximum(t.f32, t.g32)" },
  { "bytes:transform('xor', 85)", "bytes ^ 85", "torch.bitwise_xor(t.bytes, 85)" },
  { "pp.where(mask, f32, g32)", "np.where(mask, f32, g32)", "torch.where(t.mask, t.f32, t.g32)" },
  { "f32:diff()", "np.diff(f32)", "torch.diff(t.f32)" },
  { "pp.eval('sqrt(x)', { x = f32 })", "np.sqrt(f32)", "torch.sqrt(t.f32)", tolerance = 1e-6 },
  { "pp.eval('exp(x)', { x = f32 })", "np.exp(f32)", "torch.exp(t.f32)", tolerance = 1e-6 },
  { "pp.eval('log(x)', { x = g32 })", "np.log(g32)", "torch.log(t.g32)", tolerance = 1e-6 },
  { "pp.eval('sin(x)', { x = f32 })", "np.sin(f32)", "torch.sin(t.f32)", tolerance = 1e-6 },
  { "pp.eval('tanh(x)', { x = f32 })", "np.tanh(f32)", "torch.tanh(t.f32)", tolerance = 1e-6 },
  { "pp.eval('exp(x)', { x = f64 })", "np.exp(f64)", "torch.exp(t.f64)", tolerance = 1e-14 },
  { "pp.eval('log(x)', { x = f64 })", "np.log(f64)", "torch.log(t.f64)", tolerance = 1e-14 },
  { "pp.concat({ f32, g32 })", "np.concatenate((f32, g32))", "torch.cat((t.f32, t.g32))" },
  { "f32:reverse()", "f32[::-1].copy()", "torch.flip(t.f32, (0,))" },
  { "f32:transpose(128)", "f32.reshape(-1, 128).T.copy()",
    "torch.t(t.f32.view(-1, 128)).contiguous()" },
  { "f32:column(2, 4)", "f32[1::4].copy()", "torch.clone(t.f32[1::4])" },
  { "pp.block.rotate(f32, 1, { shape = 256 })", "np.roll(f32.reshape(-1, 256), -1, 1)",
    "torch.roll(t.f32.view(-1, 256), -1, 1)" },
  { "pp.subgroup.any(mask, { size = 4 })",
    "(mask.view(np.int32).astype(bool) * np.int32(0x01010101)).view(bool)" },
  { "f32:gather(places, { base = 0 })", "f32.take(places, mode='wrap')",
    "torch.index_select(t.f32, 0, t.places)" },
  { "f32:gather(few, { base = 0 })", "f32.take(few, mode='wrap')",
    "torch.index_select(t.f32, 0, t.few)" },
  { "pp.zeros(n, 'float32'):scatter(places, 1, { base = 0 })",
    "(to := np.zeros(n, np.float32), to.put(places, 1))[0]",
    "torch.zeros(n).scatter_(0, t.places, 1)" },
  { "pp.zeros(1000):scatter(few, f64, { op = 'sum', base = 0 })", "np.bincount(few, f64, 1000)",
    "torch.zeros(1000, dtype=float).scatter_add_(0, t.few, t.f64)", tolerance = 1e-12 },
  { "pp.zeros(1000, 'float32'):scatter(few, f32, { op = 'sum', base = 0 })",
    "np.bincount(few, f32, 1000)", "torch.zeros(1000).scatter_add_(0, t.few, t.f32)",
    tolerance = 1e-4 },
  { "pp.zeros(n):scatter(places, f64, { op = 'sum', base = 0 })", "np.bincount(places, f64, n)",
    "torch.zeros(n, dtype=float).scatter_add_(0, t.places, t.f64)", tolerance = 1e-12 },
  { "pp.zeros(1000):scatter(few, f64, { op = 'max', base = 0 })",
    "(to := np.zeros(1000), np.maximum.at(to, few, f64))[0]",
    "torch.zeros(1000, dtype=float).scatter_reduce_(0, t.few, t.f64, 'amax')" },
  { "f32:select(mask)", "f32.compress(mask)", "torch.masked_select(t.f32, t.mask)" },
  { "(f32:partition(mask))", "np.concatenate((f32.compress(mask), f32.compress(~mask)))" },
  { "mask:nonzero({ base = 0 })", "mask.nonzero()", "torch.nonzero(t.mask)" },
  { "mask:sum()", "np.count_nonzero(mask)", "torch.count_nonzero(t.mask)" },
  { "runs:run_lengths()", "run_lengths(runs)",
    "torch.unique_consecutive(t.runs, return_counts=True)" },
  { "pp.offsets(few)", "np.cumulative_sum(few, include_initial=True)" },
  { "(f64:histogram(100, { min = 0, max = 1 }))", "np.histogram(f64, 100, (0, 1))[0]",
    "np.bincount((f64 * 100).astype(np.intp), minlength=100)", "torch.histc(t.f64, 100, 0, 1)" },
  { "edges:searchsorted(f32, { base = 0 })", "edges.searchsorted(f32)",
    "torch.searchsorted(t.edges, t.f32)" },
  { "pp.isin(places, few)", "np.isin(places, few)" },
  { "i32:unique()", "run_lengths(np.sort(i32))" },
  { "few:unique()", "(c := np.bincount(few), at := c.nonzero()[0], c[at])[1:]" },
  { "few:factorize({ base = 0 })",
    "(c := np.bincount(few) > 0, (c.cumsum() - 1)[few], c.nonzero()[0])[1:]" },
  { "few:group({ base = 0 })", "group(few, few.astype(np.int16).argsort(stable=True))" },
  { "left:merge(right)", "(c := np.concatenate((left, right)), c.sort())[0]" },
  { "left:intersection(right)", "np.intersect1d(left, right, assume_unique=True)" },
  { "i16:sort()", "np.sort(i16)", "np.sort(i16, stable=True)" },
  { "few:sort()", "np.sort(few)", "np.arange((c := np.bincount(few)).size).repeat(c)" },
}

-- In segments of one length, `by.x` is `x` with a row for each, and `tby.x` that as a tensor. The
-- peers are given `starts`, `lengths`, each element's segment, `ids`, and a row of ones, for
-- nothing. Ways that need no rows race on skewed lengths too.
-- stylua: ignore
local SEGMENTED = {
  { "f32:sum(cut)", "by.f32.sum(1)", "np.einsum('ij->i', by.f32)", "torch.sum(tby.f32, 1)",
    "np.add.reduceat(f32, starts)", "torch.segment_reduce(t.f32, 'sum', lengths=t.lengths)",
    "by.f32 @ ones32", tolerance = 1e-3 },
  { "f64:sum(cut)", "np.einsum('ij->i', by.f64)", "torch.sum(tby.f64, 1)",
    "np.add.reduceat(f64, starts)", "torch.segment_reduce(t.f64, 'sum', lengths=t.lengths)",
    "by.f64 @ ones", tolerance = 1e-9 },
  { "i32:sum(cut)", "by.i32.sum(1)", "np.einsum('ij->i', by.i32, dtype=np.int64)",
    "torch.sum(tby.i32, 1)", "np.add.reduceat(i32, starts, dtype=np.int64)" },
  { "near_one:reduce('product', cut)", "torch.prod(tby.near_one, 1)",
    "np.multiply.reduceat(near_one, starts)", tolerance = 1e-9 },
  { "f32:max(cut)", "by.f32.max(1)", "torch.amax(tby.f32, 1)", "np.maximum.reduceat(f32, starts)",
    "torch.segment_reduce(t.f32, 'max', lengths=t.lengths)" },
  { "f64:mean(cut)", "np.einsum('ij->i', by.f64) / lengths", "torch.mean(tby.f64, 1)",
    "np.add.reduceat(f64, starts) / lengths", "by.f64 @ ones / ones.size", tolerance = 1e-9 },
  { "f64:variance(cut)", "torch.var(tby.f64, 1, correction=0)",
    "np.einsum('ij,ij->i', c := by.f64 - (by.f64 @ ones / ones.size)[:, None], c) / ones.size",
    "variances(f64, starts, lengths)", tolerance = 1e-9 },
  { "distinct:argmax(positions)", "by.distinct.argmax(1) + starts",
    "torch.argmax(tby.distinct, 1).add_(t.starts)",
    "(distinct == np.maximum.reduceat(distinct, starts).repeat(lengths)).nonzero()[0]" },
  { "f32:scan(cut)", "by.f32.cumsum(1)", "torch.cumsum(tby.f32, 1)", tolerance = 1e-3 },
  { "i64:scan(cut)", "by.i64.cumsum(1)", "torch.cumsum(tby.i64, 1)",
    "(c := i64.cumsum()) - (c[starts] - i64[starts]).repeat(lengths)" },
  { "i32:sort(cut)", "np.sort(by.i32)", "sort_segments(i32, ids)" },
  { "f64:sort(cut)", "np.sort(by.f64)" },
  { "distinct:argsort(positions)", "by.distinct.argsort() + starts[:, None]",
    "packed_argsort(by.distinct.view(np.int32), np.arange(n).reshape(by.distinct.shape))",
    "(ids << 32 | distinct.view(np.int32)).argsort()" },
  { "(distinct:topk(2, positions))", "torch.topk(tby.distinct, 2).values",
    "np.sort(by.distinct)[:, :-3:-1]", "np.partition(by.distinct, (-2, -1))[:, :-3:-1]",
    "top_two(sort_segments(distinct.view(np.int32), ids), starts, lengths).view(np.float32)" },
  { "distinct:quantile(0.5, cut)", "np.median(by.distinct, 1)",
    "medians(np.sort(by.distinct).ravel(), starts, lengths)",
    "medians(sort_segments(distinct.view(np.int32), ids).view(np.float32), starts, lengths)" },
  { "pp.expand(starts, offsets)", "starts.repeat(lengths)",
    "torch.repeat_interleave(t.starts, t.lengths, output_size=n)" },
}

local SETUP = "n = %d; lengths = np.diff(offsets); ids = np.arange(starts.size).repeat(lengths); "
  .. "t = tensors(); by, tby = in_rows(starts.size); "
  .. "ones = np.ones(n // starts.size); ones32 = ones.astype(np.float32)"

---Pareto's law: half of the lengths are 1, and the longest hold much of the whole.
local function skewed_offsets(n)
  local u = pp.random(n, { seed = 5, min = 16 / n })
  local offsets = pp.offsets(pp.eval("int64(floor(1 / u))", { u = u }))
  offsets = offsets:slice(1, offsets:searchsorted(n))
  offsets[#offsets] = n
  return offsets
end

---@param cut? integer|"skewed"
local function prepare(source, ways, cut, n)
  n = 2 ^ math.floor(math.log(n + 1, 2))
  local width = cut ~= "skewed" and math.min(cut or n, n) or nil
  local x = { pp = pp, n = n, offsets = width and data.offsets(n, width) or skewed_offsets(n) }
  x.starts = x.offsets:slice(1, #x.offsets - 1)
  x.cut = cut and { width = width, offsets = not width and x.offsets or nil } or {}
  x.positions = { base = 0, width = x.cut.width, offsets = x.cut.offsets }
  for name in source:gmatch("[%w_]+") do
    x[name] = x[name] or INPUTS[name] and INPUTS[name](n)
  end
  python.define(x)
  local sides = { { run = assert(load("return " .. source, source, "t", x)) } }
  for at, way in ipairs(ways) do
    local peer = python.peer(python.name_of(way), SETUP:format(n), way)
    -- Of one segment, the peers give an array where we give a single value.
    peer.expected = peer.run
      and not pp.isarray((sides[1].run()))
      and function()
        local result = peer.run()
        return pp.isarray(result) and result[1] or result
      end
    sides[at + 1] = peer
  end
  return unpack(sides)
end

local rows = {}

local function add(case, cut, suffix)
  local ways = {}
  for at = 2, #case do
    ways[#ways + 1] = not (cut == "skewed" and case[at]:find("by%.")) and case[at] or nil
  end
  rows[#rows + 1] = #ways > 0
      and {
        name = "`" .. case[1] .. "`" .. suffix,
        size = SIZE,
        goal = GOAL,
        tolerance = case.tolerance,
        makes_garbage = true,
        is_new = true,
        prepare = function(n)
          return prepare(case[1], ways, cut, n)
        end,
      }
    or nil
end

for _, case in ipairs(WHOLE) do
  add(case, nil, "")
end
for _, case in ipairs(SEGMENTED) do
  add(case, nil, "")
  for _, cut in ipairs(CUTS) do
    add(case, cut, cut == "skewed" and ", skewed segments" or ", segments of " .. cut)
  end
end

return rows
