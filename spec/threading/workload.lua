-- A job for the thread pool, for child processes and Lua states of their own.
local core = require("parprim.core")
local pp = require("parprim")

local N = 8 * core.CHUNK

--- Runs each family over several chunks, raises on a wrong result, and gives the workers so far.
return function()
  core.set_eager_threads(true)
  local a = pp.range(1, N, "int32")
  local rotated = pp.block.rotate(a, 1)
  assert(rotated:slice(1, -2):tobytes() == a:slice(2):tobytes(), "wrong rotation")
  assert(pp.subgroup.all(a):tobytes() == ("\1"):rep(N), "wrong vote")
  assert(pp.isin(a, a:slice(1, 99)):tobytes() == ("\1"):rep(99) .. ("\0"):rep(N - 99), "wrong keys")
  local _, j = pp.trapezoid.pairs(pp.array({ 0, N + 1 }), 1, { base = 0 })
  assert(j:astype("int32"):tobytes() == a:tobytes(), "wrong pairs")
  return core.worker_count()
end
