-- The catalogue's functions and methods on the specs' device, for the rules common to all calls.
local catalogue = require("spec.catalogue")
local device = require("spec.support.device")
local list = require("spec.support.list")
local refusal = require("spec.support.refusal")

local SETTING = { n = 12, device = device.name }

local Call = {}

--- Fresh arguments. `options` are added to the call's own.
function Call:arguments(options)
  local arguments, last = self.entry:arguments(SETTING), #self.parameters + 1
  arguments[last] = options and list.merge(arguments[last] or {}, options) or arguments[last]
  return arguments
end

--- The same with any value in place of the options.
function Call:ending_with(value)
  local arguments = self:arguments()
  arguments[#self.parameters + 1] = value
  return arguments
end

function Call:run(arguments)
  return { self.entry:run(arguments) }
end

function Call:refuses(facts, arguments)
  local refuses = self.is_method and refusal.of_method(self.name:match("[^.]+$"))
    or refusal.of(self.name)
  return refuses(facts, list.unpack(arguments))
end

local function adapt(entries)
  local calls = {}
  for _, entry in ipairs(entries) do
    if not (entry.on_files or entry.lenient or entry.sampled or entry.name:find("__")) then
      local first = entry.parameters[1]
      local own = { entry = entry, is_method = first == "self" or first == "array" }
      calls[#calls + 1] = setmetatable(list.merge(Call, own), { __index = entry })
    end
  end
  return calls
end

return { typical = adapt(catalogue.typical), all = adapt(catalogue.calls) }
