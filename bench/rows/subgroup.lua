-- Votes against per-lane C loops, and against reading their input.
local data = require("bench.harness.data")
local native = require("bench.harness.native")
local pp = require("parprim")
local work = require("bench.harness.work")

local MASK = 0x5a5aa5a4

local cases = {}
for at, vote in ipairs({ "any", "all", "all_equal" }) do
  cases[at] = {
    name = ("`subgroup.%s`, 32 lanes under a mask"):format(vote),
    dtypes = { "int32", "float32" },
    -- One lane in 20 dissents, so that about half of the subgroups vote each way.
    inputs = function(n, dtype)
      local is_seven =
        pp.transform(data.whole(n, "int32", 1, 20), vote == "any" and "==" or "~=", 1)
      return { a = is_seven:astype(dtype) * 7, parameter = MASK }
    end,
    options = { size = 32, mask = MASK },
    ours = function(x, options)
      return pp.subgroup[vote](x.a, options)
    end,
    whole = { { "a C loop", "vote_" .. vote .. "_%s" } },
  }
end
local rows = work.rows(cases)

-- No vote can be faster than reading its input, which the yardstick does and no more.
local function against_reading(vote, dtype, size)
  rows[#rows + 1] = {
    name = ("`subgroup.%s`, %d lanes, %s"):format(vote, size, dtype),
    title = "Votes, against reading their input",
    goal = 0.8,
    headline = vote == "any" and size == 32 and dtype == "int32" and "`subgroup.any`, int32",
    prepare = function(n)
      local a = pp.transform(data.whole(n, "int32", 1, size), vote == "any" and "==" or "~=", 1)
      local x = { a = a:astype(dtype), offsets = data.offsets(n, n) }
      local options = { size = size, out = pp.subgroup[vote](x.a, { size = size }) }
      local reader = native.peer({ "reading", "read_%s" }, x, { pp.zeros(1, "int64") }, false)
      reader.run = nil
      local function run()
        return pp.subgroup[vote](x.a, options)
      end
      return { run = run }, reader
    end,
  }
end

for _, vote in ipairs({ "any", "all", "all_equal", "ballot" }) do
  for _, size in ipairs({ 8, 32, 64 }) do
    against_reading(vote, "int32", size)
  end
  against_reading(vote, "float64", 32)
end

return rows
