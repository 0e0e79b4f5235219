-- What a run's figures depend on: the CPU, and each side's version and instruction set.
local ffi = require("ffi")
local native = require("bench.harness.native")
local pp = require("parprim")
local process = require("bench.harness.process")
local report = require("bench.harness.report")

ffi.cdef("const char *description(void);")

local machine = {}

function machine.commit_of(checkout)
  local command = "git -C %s describe --always --dirty --exclude='*' 2>/dev/null || echo unknown"
  return report.output_of(command:format(process.quote(checkout)))
end

---A virtual machine's name for its CPU may not tell the generation, hence the numbers.
function machine.ours()
  local cpu, info = report.output_of("cat /proc/cpuinfo"), pp.info()
  local function field(name)
    return cpu:match("\n" .. name .. "%s*: ([^\n]*)") or "unknown"
  end
  local model = ("%s (family %s, model %s)"):format(
    field("model name"),
    field("cpu family"),
    field("model")
  )
  local build = ("%s, commit %s, on %s"):format(info.version, machine.commit_of("."), jit.version)
  return ("- CPU: %s, %s cores.\n- parprim %s: %s."):format(
    model,
    report.output_of("nproc"),
    build,
    info.isa
  )
end

---@param python? string its own description, if the peers of `make bench-peers` are there
function machine.peers(python)
  local installed = python and ffi.string(native.highway.description()) .. ".\n- " .. python
    or "Not installed: Highway, NumPy, PyTorch and the other peers of `make bench-peers`"
  return ("- C and C++: %s.\n- %s."):format(ffi.string(native.peers.description()), installed)
end

return machine
