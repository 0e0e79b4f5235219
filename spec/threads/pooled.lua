-- The catalogue's calls that hand work to the pool, on inputs of a few chunks.
local catalogue = require("spec.catalogue")
local core = require("parprim.core")
local host = require("host")
local list = require("spec.support.list")
local pp = require("parprim")
local snapshot = require("spec.support.snapshot")

local N = 3 * core.CHUNK + 40

local Call = {}
Call.__index = Call

--- They are made once, unless the call changes them.
function Call:arguments()
  if self.entry.changes or not self.made then
    self.made = self.entry:arguments({ n = N * (self.entry.stretch or 1) })
  end
  return self.made
end

--- One word that stands for all the results.
function Call:digest(arguments)
  return host.digest(snapshot.text({ self.entry:run(arguments or self:arguments()) }))
end

--- Raises unless the results are those that `record` saw.
function Call:check(arguments)
  local is_same = self:digest(arguments) == self.expected
  assert(is_same, self.entry.title .. " gave another result than on one thread")
end

local calls = {}

for _, entry in ipairs(catalogue.calls) do
  calls[#calls + 1] = not entry.small and setmetatable({ entry = entry }, Call) or nil
end

--- Takes the results to expect from another state's `record`.
function calls.expect(digests)
  local next_digest = digests:gmatch("%S+")
  for _, call in ipairs(calls) do
    call.expected = next_digest()
  end
  return digests
end

--- Notes each call's results on one thread. From then on, even these short inputs are shared out.
function calls.record()
  pp.threading.set_max_threads(1)
  core.set_eager_threads(true)
  local digests = list.map(calls, function(call)
    return call:digest()
  end)
  return calls.expect(table.concat(digests, " "))
end

return calls
