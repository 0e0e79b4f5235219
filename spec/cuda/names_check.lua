-- The manual's table of names has every algorithm of the Thrust that comes with the CUDA toolkit.
local shell = require("spec.support.shell")

local NOT_ALGORITHMS = { ["memory.h"] = true, ["per_device_resource.h"] = true }

describe("docs/names.md", function()
  it("has a line for each function of Thrust that takes an execution policy", function()
    local names = {}
    for cell in shell.read("docs/names.md"):match("\n## Thrust\n.*"):gmatch("\n| ([^|]+)") do
      for name in cell:gmatch("`([%w_]+)`") do
        names[name] = true
      end
    end
    local toolkit = shell.run('dirname "$(realpath "$(command -v nvcc)")"') .. "/.."
    local found, missing = 0, {}
    for _, path in ipairs(shell.glob(shell.quote(toolkit) .. "/include/cccl/thrust/*.h")) do
      local text = NOT_ALGORITHMS[path:match("[^/]+$")] and "" or shell.read(path)
      for name in text:gmatch("([%w_]+)%(%s*const [%w:]*detail::execution_policy_base") do
        found = found + 1
        missing[#missing + 1] = not names[name] and name or nil
      end
    end
    assert.is_true(found > 100)
    assert.same({}, missing)
  end)
end)
