-- A thread's Lua state: makes every call in turn, and goes on until it is told to stop.
local calls = require("spec.threads.pooled")
local host = require("host")

return function(digests)
  calls.expect(digests)
  -- The states begin at different calls, and so overlap in different ways.
  local first, made = host.count("begun"), 0
  while made < #calls or host.count("stop") == 0 do
    host.count("begun", 1)
    calls[(first + made) % #calls + 1]:check()
    host.count("ended", 1)
    made = made + 1
  end
end
