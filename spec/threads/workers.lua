-- Workers start in a host with many thread-local variables, take no memory from malloc, and leave
-- their faults to the host's handler.
local calls = require("spec.threads.pooled")
local core = require("parprim.core")
local host = require("host")
local pp = require("parprim")

local CAP, HANDLED = 8, 77

local function check_fault(cause, spoil)
  local path = os.tmpname()
  assert(pp.save(path, pp.zeros(4 * core.CHUNK)))
  local status = host.in_child(function()
    local spoilt = spoil(assert(pp.load(path, { mmap = true })), path)
    host.exit_on_others_fault(HANDLED)
    pp.sum(spoilt)
  end)
  os.remove(path)
  assert(status == HANDLED * 256, ("%s ended with status %d"):format(cause, status))
end

return function()
  calls.record()
  pp.threading.set_max_threads(CAP)
  for _, call in ipairs(calls) do
    call:check()
  end
  assert(core.worker_count() == CAP - 1, "the workers did not start")
  assert(host.arena_count() == 1, "a worker has called malloc")

  check_fault("a file that shrank", function(mapped, path)
    assert(io.open(path, "w")):close()
    return mapped
  end)
  check_fault("memory that is gone", function(mapped)
    pp.sum(mapped) -- starts the workers, whose stacks might else fill the hole
    local wrapped = pp.wrap(mapped:pointer(), #mapped, "float64")
    mapped:free()
    return wrapped
  end)
  print(("workers: %d kinds of call made no arena, and 2 faults were handled"):format(#calls))
end
