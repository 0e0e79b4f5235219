-- The sides of a race between two threads and one.
local pp = require("parprim")
local timing = require("bench.harness.timing")

local threads = {}

local function on_threads(count, run)
  local function capped(action)
    return function(...)
      pp.threading.set_max_threads(count)
      return action(...)
    end
  end
  return { name = "one thread", run = capped(run), timer = capped(timing.timer(run)) }
end

---@return bench.Side ours
---@return bench.Side reference
function threads.two_against_one(on_two, on_one)
  return on_threads(2, on_two), on_threads(1, on_one)
end

return threads
