-- parprim: parallel primitives for Lua. The manual is in docs/, and each function's types are in
-- parprim/meta/. Only this module is public; everything under `parprim.` may change in any release.
local check = require("parprim.check")
local core = require("parprim.core")
local sort_by = require("parprim.sort_by")
require("parprim.ffi")

---@class parprim
local pp = core.public

pp.isarray = check.is_array
pp.sort_by = sort_by.sort_by
pp.topk_by = sort_by.topk_by

return setmetatable(pp, {
  __index = function(_, name)
    if name == "scenario" then
      pp.scenario = require("parprim.scenario")
      return pp.scenario
    end
  end,
})
