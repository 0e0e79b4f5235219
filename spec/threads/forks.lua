-- A fork while other threads are in threaded calls leaves a child that can make such calls too.
local calls = require("spec.threads.pooled")
local core = require("parprim.core")
local host = require("host")
local pp = require("parprim")

local FORKS = math.max(256, 2 * #calls)

local function wait_for_a_new_call(microseconds)
  local begun = host.count("begun")
  repeat
    host.rest(microseconds)
  until host.count("begun") > begun
end

return function()
  local digests = calls.record()
  pp.threading.set_max_threads(3)
  local caller = host.start("spec.threads.caller", digests)
  for fork = 1, FORKS do
    local call = calls[fork % #calls + 1]
    local function work()
      assert(core.worker_count() == 0, "the child counts on its parent's workers")
      pp.threading.set_max_threads(1) -- so that only the call itself can start a worker
      local arguments = call:arguments()
      pp.threading.set_max_threads(3)
      call:check(arguments)
      assert(call.entry.serial or core.worker_count() > 0, call.entry.title .. " started no worker")
    end
    wait_for_a_new_call(fork * 37 % 500)
    local status = host.in_child(function()
      work()
      assert(fork % 16 > 0 or host.in_child(work) == 0, "its own child failed")
    end)
    assert(status == 0, ("child %d ended with status %d"):format(fork, status))
  end
  host.count("stop", 1)
  host.join(caller)
  print(("forks: %d children worked, forked during %d calls"):format(FORKS, host.count("ended")))
end
