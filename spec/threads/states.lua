-- Several Lua states call at once while the cap changes, and get what one thread gets.
local calls = require("spec.threads.pooled")
local host = require("host")
local pp = require("parprim")

local STATES, CAPS = 4, { 4, 2, 1, "auto", 8, 3 }

return function()
  local digests = calls.record()
  -- Alone first: among rivals, a call may find the pool taken each time.
  pp.threading.set_max_threads(4)
  for _, call in ipairs(calls) do
    call:check()
  end

  local threads, changes = {}, 0
  for state = 1, STATES do
    threads[state] = host.start("spec.threads.caller", digests)
  end
  while host.count("ended") < STATES * #calls do
    pp.threading.set_max_threads(CAPS[changes % #CAPS + 1])
    changes = changes + 1
    host.rest(1000)
  end
  host.count("stop", 1)
  for _, thread in ipairs(threads) do
    host.join(thread)
  end
  local report = "states: %d states made %d calls of %d kinds, under %d changes of the cap"
  print(report:format(STATES, host.count("ended"), #calls, changes))
end
