-- Votes against per-lane C loops.
local data = require("bench.harness.data")
local pp = require("parprim")
local work = require("bench.harness.work")

local MASK = 0x5a5aa5a4

local cases = {}
for at, vote in ipairs({ "any", "all", "all_equal" }) do
  cases[at] = {
    name = ("`subgroup.%s`, 32 lanes under a mask"):format(vote),
    dtypes = { "int32", "float32" },
    headline = vote == "any" and "int32",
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
return work.rows(cases)
