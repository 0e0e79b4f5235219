---@meta

---@class parprim
local pp = {}

---@class parprim.QuantileOptions: parprim.SegmentOptions
---@field skip_nan? boolean NaNs count as absent

---NumPy's linear quantile, as float64; NaN for no elements, or any NaN. Each q gives one result.
---@param a parprim.Input
---@param q number|number[] from 0 to 1
---@param options? parprim.QuantileOptions
---@return any ...
function pp.quantile(a, q, options) end

---@class parprim.Sequence
local Sequence = {}

Sequence.quantile = pp.quantile
