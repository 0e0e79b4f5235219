---@meta

---@class parprim
local pp = {}

---One column, or a list of columns of one length in which the first counts most.
---@alias parprim.Keys parprim.Input|parprim.Input[]

---One column; or a list of columns, if the keys were such a list.
---@alias parprim.Distinct parprim.Data|parprim.Data[]

---@class parprim.BinOptions
---@field bins? integer the keys are positions among this many bins, and every bin gets a result
---@field base? 0|1

---@class parprim.Aggregation
---@field [1] parprim.Fold|"mean"|"variance"|"quantile"|"first"|"last"
---@field [2] parprim.Input the values, one for each row
---@field skip_nan? boolean NaNs count as absent
---@field empty? parprim.Value|string the min, max, first or last of no values
---@field ddof? integer for a variance
---@field q? number for a quantile, from 0 to 1

---The distinct values, ascending, and how often each occurs. NaNs are equal here.
---@param a parprim.Input
---@param options? parprim.OutOptions
---@return parprim.Data values, parprim.Data counts
function pp.unique(a, options) end

---Numbers the distinct keys in ascending order.
---@param keys parprim.Keys
---@param options? parprim.PositionOptions
---@return parprim.Data codes each key's position among the distinct ones
---@return parprim.Distinct distinct
function pp.factorize(keys, options) end

---Brings equal keys together, ascending.
---@param keys parprim.Keys
---@param options? parprim.BinOptions|parprim.OutOptions
---@return parprim.Data order positions to gather by
---@return parprim.Data offsets of the groups in that order
---@return parprim.Distinct? distinct each group's key, unless there are bins
function pp.group(keys, options) end

---Counts or reduces the rows of each distinct key, ascending, or of each bin.
---@param keys parprim.Keys
---@param wanted table<string, "count"|parprim.Aggregation>
---@param options? parprim.BinOptions
---@return table<string, parprim.Data> results under the names in `wanted`
---@return parprim.Distinct? distinct unless there are bins
function pp.aggregate(keys, wanted, options) end

---@class parprim.Sequence
local Sequence = {}

Sequence.unique = pp.unique
Sequence.factorize = pp.factorize
Sequence.group = pp.group
Sequence.aggregate = pp.aggregate
