---@meta

---@class parprim
local pp = {}

---@class parprim.GatherOptions: parprim.PositionOptions
---@field default? any stands where a position is none
---@field width? integer positions count rows of this many elements

---`a[positions[i]]`, for each `i`.
---@param a parprim.Sequence|parprim.StringColumn|any[]
---@param positions parprim.Input
---@param options? parprim.GatherOptions
---@return parprim.Array|parprim.StringColumn|any[]
function pp.gather(a, positions, options) end

---Column `j` of row-major rows of `width` elements.
---@param a parprim.Input
---@param j integer a position
---@param width integer
---@param options? parprim.PositionOptions
---@return parprim.Data|parprim.StringColumn
function pp.column(a, j, width, options) end

---Each value, repeated over its segment.
---@param values parprim.Input
---@param offsets parprim.Input
---@param options? parprim.OutOptions
---@return parprim.Data
function pp.expand(values, offsets, options) end

---@class parprim.Sequence
local Sequence = {}

Sequence.gather = pp.gather
Sequence.column = pp.column
Sequence.expand = pp.expand
