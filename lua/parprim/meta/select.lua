---@meta

---@class parprim
local pp = {}

---@class parprim.MaskOptions: parprim.OutOptions
---@field width? integer the mask has one entry for each row of this many elements

---The elements where `mask` is true.
---@param a parprim.Sequence|parprim.StringColumn|any[]
---@param mask parprim.Input
---@param options? parprim.MaskOptions
---@return parprim.Array|parprim.StringColumn|any[]
function pp.select(a, mask, options) end

---The elements where `mask` is true and then the others, each in their order.
---@param a parprim.Sequence|parprim.StringColumn|any[]
---@param mask parprim.Input
---@param options? parprim.MaskOptions
---@return parprim.Array|any[] partitioned, integer count of the mask's trues
function pp.partition(a, mask, options) end

---The position of the first element that is not zero or false. It stops there.
---@param a parprim.Input
---@param options? {base?: 0|1}
---@return integer? position
function pp.first_nonzero(a, options) end

---The positions of the elements that are not zero or false. NaN is one of those.
---@param a parprim.Input
---@param options? parprim.PositionOptions
---@return parprim.Data positions
function pp.nonzero(a, options) end

---Each run of equal values, as its first value and its length. NaNs are equal here.
---@param a parprim.Input
---@param options? parprim.OutOptions
---@return parprim.Data values, parprim.Data lengths
function pp.run_lengths(a, options) end

---@class parprim.Sequence
local Sequence = {}

Sequence.select = pp.select
Sequence.partition = pp.partition
Sequence.first_nonzero = pp.first_nonzero
Sequence.nonzero = pp.nonzero
Sequence.run_lengths = pp.run_lengths
