---@meta

---@class parprim
local pp = {}

---@alias parprim.Operator "+"|"-"|"*"|"/"|"min"|"max"|"<"|"<="|">"|">="|"=="|"~="|"and"|"or"|"xor"

---An array, a list, or one value for every position.
---@alias parprim.Term parprim.Input|parprim.Value

---`a[i] op b[i]` for every position.
---@param a parprim.Term
---@param op parprim.Operator
---@param b parprim.Term
---@param options? parprim.OutOptions
---@return parprim.Data
function pp.transform(a, op, b, options) end

---`a[i + 1] - a[i]`, which is one shorter than `a`.
---@param a parprim.Input
---@param options? parprim.OutOptions
---@return parprim.Data
function pp.diff(a, options) end

---`a[i]` where `mask[i]` is true, and `b[i]` elsewhere.
---@param mask parprim.Input
---@param a parprim.Term
---@param b parprim.Term
---@param options? parprim.OutOptions
---@return parprim.Data
function pp.where(mask, a, b, options) end

---@class parprim.Sequence
local Sequence = {}

Sequence.transform = pp.transform
Sequence.diff = pp.diff
Sequence.where = pp.where
