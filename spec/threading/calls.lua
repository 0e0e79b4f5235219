local pp = require("parprim")

local function same_cap()
  return pp.threading.max_threads()
end

return {
  { "threading.calculate_num_threads(work, cap, per_thread)", small = true, { 64, 4, 16 } },
  { "threading.max_threads()", small = true, machine = true, {} },
  { "threading.set_max_threads(n)", small = true, machine = true, { same_cap } },
}
