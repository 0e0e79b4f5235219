---@meta

---@class parprim
local pp = {}

---@class parprim.JoinOptions: parprim.PositionOptions
---@field how? "inner"|"left"|"asof" with "left", a left row that matches nothing comes once, with
---none. "asof" gives each left row the right row of its key whose last column is the greatest that
---is not above its own, or none

---The positions of every pair of equal keys, ordered by `i` and then by `j`.
---@param left parprim.Input|parprim.Input[] one column, or a list of them
---@param right parprim.Input|parprim.Input[] as many columns
---@param options? parprim.JoinOptions
---@return parprim.Data i, parprim.Data j
function pp.join(left, right, options) end

---@class parprim.Sequence
local Sequence = {}

Sequence.join = pp.join
