---@meta

---@class parprim
local pp = {}

---Arrays of one dtype, or lists, end to end.
---@param parts (parprim.Sequence|parprim.StringColumn|any[])[]
---@param options? parprim.OutOptions
---@return parprim.Array|any[]
function pp.concat(parts, options) end

---The elements, backwards.
---@param a parprim.Sequence|parprim.StringColumn|any[]
---@param options? parprim.OutOptions
---@return parprim.Array|parprim.StringColumn|any[]
function pp.reverse(a, options) end

---Rows of `width` elements become columns.
---@param a parprim.Sequence|parprim.StringColumn|any[]
---@param width integer
---@param options? parprim.OutOptions
---@return parprim.Array|parprim.StringColumn|any[]
function pp.transpose(a, width, options) end

---@class parprim.PermutationOptions: parprim.PositionOptions
---@field seed? parprim.Value
---@field device? string

---The positions 1 to `n` in a random order.
---@param n integer
---@param options? parprim.PermutationOptions
---@return parprim.Array positions
function pp.permutation(n, options) end

---@class parprim.Sequence
local Sequence = {}

Sequence.reverse = pp.reverse
Sequence.transpose = pp.transpose
