local inputs = require("spec.catalogue.inputs")
local list = require("spec.support.list")
local pp = require("parprim")

local any, floats, offsets = inputs.any, inputs.floats, inputs.offsets

local ROWS, DIM = 10, 8
local FLOATS = { "float32", "float16" }

local any_floats, indices = any(floats), inputs.random("int32", 1, ROWS)
local quantised_format = inputs.one_of("int8", "int4")
local layout = inputs.one_of("torch", "fbgemm")
local metric = inputs.one_of("dot", "cosine", "l2")
local mode = inputs.one_of("sum", "mean", "max")

--- Short inputs also get widths that end in part of a vector, or of a tile of columns.
local function dim_for(n, setting)
  setting.dim = setting.dim or setting:choose(n < 1000 and { DIM, 2, 14, 64, 150 } or { DIM })
  return setting.dim
end

local function plain(n, setting)
  local dim = dim_for(n, setting)
  return pp.embedding.new(setting:keep(any_floats(ROWS * dim, setting)), dim)
end

local function quantise(values, dim, format)
  return pp.embedding.new(values, dim, { format = format })
end

--- Over an array of packed rows, which a finaliser can free.
local function quantised(n, setting)
  local dim, format = dim_for(n, setting), quantised_format(n, setting)
  local packed = quantise(floats(ROWS * dim), dim, format):packed()
  return pp.embedding.from_packed(setting:keep(packed), dim, format)
end

local function long_quantised(n, setting)
  return quantise(setting:keep(floats(math.ceil(n / DIM) * DIM)), DIM, "int8")
end

local function packed_rows(format, options)
  return function()
    return quantise(floats(ROWS * 14), 14, format):packed(options)
  end
end

local function query(n, setting)
  return inputs.doubles(dim_for(n, setting)) - 4
end

local function searched(n, setting)
  return pp.embedding.new(setting:keep(any_floats(math.ceil(n / DIM) * DIM, setting)), DIM)
end

local function few_queries(_, setting)
  return any_floats(2 * DIM, setting)
end

local function many_queries(n, setting)
  local dim = dim_for(n, setting)
  return inputs.doubles(math.ceil(n / dim) * dim) - 4
end

local function some_rows()
  return pp.range(1, ROWS):transform(">", 3)
end

local function tables(_, setting)
  return list.map({ "int8", "float32", "int4", "float16" }, function(format, nth)
    return quantise(setting:keep(floats(ROWS * 2 * nth)), 2 * nth, format)
  end)
end

local function batch(n, setting)
  return pp.embedding.batch(tables(n, setting), { tables_per_thread = 1 })
end

local function batch_sharing_bags(n, setting)
  return pp.embedding.batch(tables(n, setting), { share = "bags" })
end

--- As many bags for each of the batch's tables.
local function batch_bags(n)
  local bags = offsets(n):totable()
  while #bags % 4 ~= 1 do
    bags[#bags + 1] = n
  end
  return pp.array(bags, "int64")
end

local LOOKUP = "(self, indices, offsets, {base, count_skipped, mode, out, skip_none, weights})"
local FBGEMM = { layout = "fbgemm" }

-- stylua: ignore
return {
  { "embedding.new(values, dim, {format})",
    { inputs.rows(inputs.doubles, DIM), DIM, { format = quantised_format } },
    { inputs.rows(floats, DIM), DIM, { format = "int4" } },
    { inputs.rows(floats, 2), 2, small = true } },
  { "embedding.from_packed(bytes, dim, format, {layout})", small = true,
    { packed_rows("int8"), 14, "int8" },
    { packed_rows("int8", FBGEMM), 14, "int8", FBGEMM },
    { packed_rows("int4", FBGEMM), 14, "int4", FBGEMM } },
  { "embedding.packed(self, {layout})",
    { long_quantised, FBGEMM },
    { quantised, { layout = layout }, small = true } },
  { "embedding.to(self, device)", small = true, dtypes = FLOATS, { plain, "cpu" } },
  { "embedding.lookup" .. LOOKUP, dtypes = FLOATS, rounds = true,
    { quantised, indices, inputs.every(16), { mode = mode } },
    { quantised, indices, offsets, { weights = any(floats) } },
    { plain, indices, offsets, { mode = mode } },
    { plain, indices, inputs.every(2), { weights = any(inputs.doubles) } } },
  { "embedding.gather(self, indices, {base, out, skip_none})", dtypes = FLOATS,
    { plain, indices },
    { quantised, inputs.grades, { skip_none = true } } },
  { "embedding.dot(self, query, {base, indices, out})", dtypes = FLOATS, rounds = true,
    { quantised, query, { indices = indices } },
    { quantised, query, small = true },
    { plain, query, small = true } },
  { "embedding.search(self, queries, k, {base, mask, metric, out})", results = 2, dtypes = FLOATS,
    { searched, few_queries, 3, { metric = metric } },
    { quantised, many_queries, 4, { metric = metric, mask = some_rows }, longer = true },
    { plain, many_queries, ROWS + 1, { metric = metric }, small = true } },
  { "embedding.batch(tables, {share, tables_per_thread})", small = true, { tables } },
  { "embedding.batch.lookup" .. LOOKUP,
    { batch, indices, batch_bags, { weights = floats, mode = inputs.one_of("mean", "sum") } },
    { batch_sharing_bags, indices, batch_bags } },
  { "embedding.batch.threads(self)", small = true, machine = true, { batch } },
}
