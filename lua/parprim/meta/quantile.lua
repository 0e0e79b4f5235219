---@meta

---@class parprim
local pp = {}

---NumPy's linear quantile, as float64; NaN for no elements, or any NaN. Each q gives one result.
---@param a parprim.Input
---@param q number|number[] from 0 to 1
---@param options? parprim.SegmentOptions
---@return any ...
function pp.quantile(a, q, options) end

---@class parprim.Sequence
local Sequence = {}

Sequence.quantile = pp.quantile
