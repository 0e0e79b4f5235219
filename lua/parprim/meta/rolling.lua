---@meta

---@class parprim
local pp = {}

---@class parprim.RollingOptions: parprim.SegmentOptions, parprim.PositionOptions
---@field across? boolean works down the columns of rows of `width`
---@field center? boolean moves each window (w - 1) // 2 places later
---@field ddof? integer of a variance
---@field dtype? parprim.Dtype of a sum: the integers' own or a wider one; "float64" for floats
---@field skip_nan? boolean takes NaNs as absent

---At each position, `op` of the window that ends there. A segment's edge cuts a window short.
---@param a parprim.Input
---@param w integer|parprim.Input the windows' length, or each one's first position
---@param op "sum"|"mean"|"variance"|"min"|"max"
---@param options? parprim.RollingOptions
---@return parprim.Data
function pp.rolling(a, w, op, options) end

---@class parprim.Sequence
local Sequence = {}

Sequence.rolling = pp.rolling
