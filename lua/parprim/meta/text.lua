---@meta

---@class parprim
local pp = {}

---Pieces of a text, which serve wherever a list of strings does.
---@class parprim.StringColumn
---@operator len: integer
---@field [integer] string
local StringColumn = {}

---The pieces of the text between any of those bytes.
---@param text string|parprim.Input
---@param separators string
---@param options? {skip_empty?: boolean}
---@return parprim.StringColumn
function pp.split(text, separators, options) end

---Its bounds are as in `string.sub`.
---@param first integer
---@param last? integer
---@return parprim.StringColumn
function StringColumn:slice(first, last) end

---@return string[]
function StringColumn:totable() end

---Reads each piece as a decimal number.
---@param dtype parprim.Dtype
---@param options? parprim.OutOptions
---@return parprim.Array
function StringColumn:astype(dtype, options) end

---Where each piece lies in the text.
---@param options? parprim.PositionOptions
---@return parprim.Array first, parprim.Array last
function StringColumn:positions(options) end

---@class parprim.Sequence
local Sequence = {}

Sequence.split = pp.split

StringColumn.aggregate = pp.aggregate
StringColumn.argsort = pp.argsort
StringColumn.column = pp.column
StringColumn.difference = pp.difference
StringColumn.factorize = pp.factorize
StringColumn.gather = pp.gather
StringColumn.group = pp.group
StringColumn.intersection = pp.intersection
StringColumn.join = pp.join
StringColumn.merge = pp.merge
StringColumn.partition = pp.partition
StringColumn.reverse = pp.reverse
StringColumn.run_lengths = pp.run_lengths
StringColumn.searchsorted = pp.searchsorted
StringColumn.select = pp.select
StringColumn.sort = pp.sort
StringColumn.symmetric_difference = pp.symmetric_difference
StringColumn.topk = pp.topk
StringColumn.transpose = pp.transpose
StringColumn.union = pp.union
StringColumn.unique = pp.unique
