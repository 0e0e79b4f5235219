---@meta

---@class parprim
local pp = {}

---@class parprim.ScanOptions: parprim.SegmentOptions
---@field op? parprim.Fold "sum" by default
---@field exclusive? boolean leaves each element out of its own result
---@field init? parprim.Value what each segment starts from
---@field dtype? parprim.Dtype an integer input's own or any wider one; or "float64" for any floats
---@field reverse? boolean runs from each segment's end
---@field across? boolean with `width`, runs down the columns
---@field decay? number|parprim.Input for floats: y[i] = decay * y[i - 1] + a[i]

---The running sum, or other `op`, which starts afresh in each segment.
---@param a parprim.Input
---@param options? parprim.ScanOptions
---@return parprim.Data
function pp.scan(a, options) end

---0, then the running sum of `lengths`.
---@param lengths parprim.Input
---@param options? parprim.OutOptions
---@return parprim.Data
function pp.offsets(lengths, options) end

---@class parprim.Sequence
local Sequence = {}

Sequence.scan = pp.scan
Sequence.offsets = pp.offsets
