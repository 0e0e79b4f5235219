---@meta

---@class parprim
local pp = {}

---@class parprim.SortOptions: parprim.SegmentOptions
---@field descending? boolean
---@field out? parprim.Array|any[] may be `a` itself, array or list

---@class parprim.TopkOptions: parprim.SegmentOptions, parprim.PositionOptions
---@field smallest? boolean

---The values in order. Equal ones keep their order, and NaN comes last.
---@param a parprim.Input
---@param options? parprim.SortOptions
---@return parprim.Data
function pp.sort(a, options) end

---@class parprim.ArgsortOptions: parprim.SegmentOptions, parprim.PositionOptions
---@field descending? boolean|boolean[] for a list of columns, there may be one for each

---The positions of the values, or of the rows of columns, in the order that `sort` gives.
---@param a parprim.Keys
---@param options? parprim.ArgsortOptions
---@return parprim.Data positions
function pp.argsort(a, options) end

---The `k` largest values, largest first; or all, if there are fewer.
---@param a parprim.Input
---@param k integer
---@param options? parprim.TopkOptions
---@return parprim.Data values, parprim.Data positions
---@return parprim.Data? offsets those of the results, if there are segments
function pp.topk(a, k, options) end

---@class parprim.Sequence
local Sequence = {}

Sequence.sort = pp.sort
Sequence.argsort = pp.argsort
Sequence.topk = pp.topk
