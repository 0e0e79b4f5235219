-- The GPU benchmark: `run.lua time|check [PATTERN]`, from the top of a bundle.
local cuda = require("bench.gpu.cuda")
local families = require("bench.harness.families")
local race = require("bench.gpu.race")
local report = require("bench.harness.report")

-- The small size serves `check`, which runs under sanitizers, and the emulator.
local FULL_POWER, SMALL_POWER = 26, 14

local mode, pattern = arg[1], arg[2] or ""
local power = mode == "time" and not cuda.is_emulated and FULL_POWER or SMALL_POWER

local function print_method()
  if cuda.is_emulated then
    print(("Emulated, on 2^%d elements: agreement is checked, and no time is shown."):format(power))
  else
    print(("2^%d elements on the device and a reused `out`, unless stated."):format(power))
    print("A ratio is the peer's time over ours, by CUDA events: the median of interleaved rounds,")
    print("with its quartiles. Within noise means between the median and the upper quartile.")
  end
end

local actions = { check = race.check }

function actions.time(row, n)
  for _, cells in ipairs(race.time(row, n)) do
    report.line(cells)
  end
end

local action = actions[mode] or report.fail("usage: run.lua time|check [PATTERN]")
local rows, failed, title = families.matching_rows("bench.gpu.rows", pattern), 0, nil
if mode == "time" then
  print_method()
end
for _, row in ipairs(rows) do
  if mode == "time" and title ~= (row.title or "Against peers") then
    title = row.title or "Against peers"
    report.heading({ title = title, columns = race.COLUMNS })
  end
  collectgarbage()
  local succeeded, problem = pcall(action, row, 2 ^ power)
  if not succeeded then
    failed = failed + 1
    report.line({ row.name, "**failed**: " .. tostring(problem):gsub("[\n|]", " ") })
  end
end
print(("\n%d rows agree with their peers, %d failed"):format(#rows - failed, failed))
os.exit(failed == 0 and 0 or 1)
