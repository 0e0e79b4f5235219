---@meta

---@class parprim
local pp = {}

---@class parprim.MergeOptions: parprim.PositionOptions
---@field positions? boolean also gives where each element was, in `a` followed by `b`

---Two ascending inputs as one, with those of `a` first among equals.
---@param a parprim.Input
---@param b parprim.Input
---@param options? parprim.MergeOptions
---@return parprim.Data merged, parprim.Data? positions
function pp.merge(a, b, options) end

---Of two ascending inputs: a value that they have m and n times is kept max(m, n) times.
---@param a parprim.Input
---@param b parprim.Input
---@param options? parprim.OutOptions
---@return parprim.Data
function pp.union(a, b, options) end

---Of two ascending inputs: a value that they have m and n times is kept min(m, n) times.
---@param a parprim.Input
---@param b parprim.Input
---@param options? parprim.OutOptions
---@return parprim.Data
function pp.intersection(a, b, options) end

---Of two ascending inputs: a value that they have m and n times is kept max(m - n, 0) times.
---@param a parprim.Input
---@param b parprim.Input
---@param options? parprim.OutOptions
---@return parprim.Data
function pp.difference(a, b, options) end

---Of two ascending inputs: a value that they have m and n times is kept abs(m - n) times.
---@param a parprim.Input
---@param b parprim.Input
---@param options? parprim.OutOptions
---@return parprim.Data
function pp.symmetric_difference(a, b, options) end

---@class parprim.Sequence
local Sequence = {}

Sequence.merge = pp.merge
Sequence.union = pp.union
Sequence.intersection = pp.intersection
Sequence.difference = pp.difference
Sequence.symmetric_difference = pp.symmetric_difference
