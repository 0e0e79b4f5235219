---@meta

---@class parprim
local pp = {}

pp.threading = {}

---@type integer
pp.threading.DEFAULT_TABLES_PER_THREAD = nil

---One thread for every `per_thread` units of work, from 1 to `cap`.
---@param work integer
---@param cap integer
---@param per_thread? integer
---@return integer
function pp.threading.calculate_num_threads(work, cap, per_thread) end

---@return integer cap shared by the whole process
function pp.threading.max_threads() end

---@param n integer|"auto"
---@return integer cap the one before
function pp.threading.set_max_threads(n) end
