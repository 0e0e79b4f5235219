-- The benchmark: `run.lua time|docs|check|baseline [PATTERN] [CHECKOUT]`, started by bench.mk.
local report = require("bench.harness.report")

if not jit then
  report.fail("the benchmark calls its peers through LuaJIT's FFI: run it with LUA=luajit")
end

local families = require("bench.harness.families")
local machine = require("bench.harness.machine")
local manual = require("bench.harness.manual")
local native = require("bench.harness.native")
local race = require("bench.harness.race")

local mode, pattern, baseline = arg[1], arg[2] or "", arg[3]

local function attempt(action, row, ...)
  local ok, result, more = pcall(action, row, ...)
  if not ok then
    report.fail(("%s: %s: %s"):format(row.family, row.name, result))
  end
  return result, more
end

local last_title

local function print_line(row, cells)
  local title = row.title or row.family
  if title ~= last_title then
    local peer = (row.title or baseline) and "Reference" or "Fastest peer"
    local columns = row.columns or { "Work", peer, "Ours", "Theirs", "Ratio", "Note" }
    report.heading({ title = title, columns = columns })
    last_title = title
  end
  report.line({ row.name, unpack(cells) })
end

---@param outcome bench.Outcome
local function print_outcome(row, outcome)
  local note = outcome.is_partial and "**at most**: some peers are not installed" or ""
  if row.limit and not baseline then
    local cost = 1 / outcome.ratio
    note = ("takes %s; within %dx: %s"):format(
      report.times(cost),
      row.limit,
      report.met(cost <= row.limit)
    )
  elseif row.goal and not (baseline or outcome.is_partial) then
    note = ("at least %gx: %s"):format(row.goal, report.met(outcome.ratio >= row.goal))
  end
  local ours, theirs = report.seconds(outcome.ours), report.seconds(outcome.theirs)
  print_line(
    row,
    { outcome.peer, ours, theirs, report.ratio(outcome.ratio, outcome.low, outcome.high), note }
  )
end

local modes = {}

function modes.check(rows)
  race.start_python(false)
  local compared, missing = 0, 0
  for _, row in ipairs(rows) do
    local row_compared, row_missing = attempt(race.check, row)
    compared, missing = compared + row_compared, missing + row_missing
  end
  local summary = "%d rows ran. They agree with %d peers and references; %d more are not installed."
  print(summary:format(#rows, compared, missing))
end

function modes.time(rows)
  local description = machine.ours() .. "\n" .. machine.peers(race.start_python(true))
  print(description)
  print("\nOne thread, 10^6 elements and a reused `out`, unless stated. A ratio is their time over")
  print("ours: the median of interleaved rounds, with its quartiles. See docs/benchmarks.md.")
  local raced, measured, left_out = {}, {}, {}
  for _, row in ipairs(rows) do
    if row.measure then
      row.cells = attempt(race.measure, row)
      measured[#measured + 1] = row.headline and row or nil
      print_line(row, row.cells)
    elseif not row.only_against_baseline then
      row.outcome = attempt(race.against_peers, row)
      if row.outcome then
        raced[#raced + 1] = row
        print_outcome(row, row.outcome)
      else
        left_out[#left_out + 1] = row.name
      end
    end
  end
  manual.write_chart(native.directory .. "/ratios.svg", raced)
  if #left_out > 0 then
    print("\nLeft out until `make bench-peers` is run: " .. table.concat(left_out, "; ") .. ".")
  end
  return description, raced, measured
end

function modes.docs(rows)
  if not native.highway or pattern ~= "" then
    report.fail("the manual needs a whole run: with the peers of `make bench-peers`, and no ONLY")
  end
  manual.write(modes.time(rows))
end

function modes.baseline(rows)
  if not io.open(baseline .. "/build/lib/5.1/parprim/core.so") then
    report.fail(baseline .. " is not a checkout of parprim in which `make` has been run")
  end
  print(("%s\n- The baseline: commit %s."):format(machine.ours(), machine.commit_of(baseline)))
  print("\nA ratio is the baseline's time over ours, so below 1 this checkout is slower.")
  local raced, slower, unraced = 0, {}, {}
  for _, row in ipairs(rows) do
    if row.prepare then
      local outcome, problem = attempt(race.against_baseline, row, baseline)
      local label = ("\n- %s: %s: "):format(row.family, row.name)
      if outcome then
        raced = raced + 1
        slower[#slower + 1] = outcome.ratio < race.SLOWER and label .. report.times(outcome.ratio)
          or nil
        print_outcome(row, outcome)
      else
        unraced[#unraced + 1] = label .. problem
      end
    end
  end
  print(("\nRows that the baseline cannot run: %d.%s"):format(#unraced, table.concat(unraced)))
  print(
    ("\nRows below %.2fx: %d of %d.%s"):format(race.SLOWER, #slower, raced, table.concat(slower))
  )
end

local action = modes[mode]
  or report.fail("usage: run.lua time|docs|check|baseline [PATTERN] [CHECKOUT]")
local matching, rows = families.matching_rows("bench.rows", pattern), {}
for _, row in ipairs(matching) do
  rows[#rows + 1] = (not row.lua54 or os.getenv("PARPRIM_BENCH_LUA54") ~= "") and row or nil
end
action(rows)
if #rows < #matching then
  print(("\n%d rows are left out, as they need lua5.4 and its headers."):format(#matching - #rows))
end
