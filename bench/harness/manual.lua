-- Writes one run's figures into the manual: the chart, and a table between two marks.
local chart = require("bench.harness.chart")
local report = require("bench.harness.report")
local work = require("bench.harness.work")

local PAGE, WORST_SHOWN, LEVEL = "docs/benchmarks.md", 5, 1.05
local FIRST_MARK = "<!-- `make bench-docs` writes from here -->\n"
local LAST_MARK = "<!-- to here -->\n"

local manual = {}

local function write(path, text)
  local file = assert(io.open(path, "w"))
  assert(file:write(text))
  assert(file:close())
end

---Draws the lines that were measured at every size and against all their peers, if there are any.
---@param rows bench.Row[] each with its `outcome`
function manual.write_chart(path, rows)
  local named, lines = {}, {}
  for _, row in ipairs(rows) do
    if row.chart and row.outcome and not row.outcome.is_partial then
      local line = named[row.chart] or { name = row.chart, ratios = {} }
      named[row.chart], line.ratios[#line.ratios + 1] = line, row.outcome.ratio
      lines[#lines + 1] = #line.ratios == #work.CHARTED_SIZES and line or nil
    end
  end
  if #lines > 0 then
    write(path, chart.svg(work.CHARTED_SIZES, lines))
    print("\nThe chart is in " .. path .. ".")
  end
end

local function ratio_of(row)
  local ratio = report.times(row.outcome.ratio)
  return row.outcome.ratio < 1 / LEVEL and "**" .. ratio .. "**" or ratio
end

local function peer_of(row)
  return (row.outcome.peer:gsub(": .*", ""))
end

local function cell(row)
  return row and ("%s (%s)"):format(ratio_of(row), peer_of(row)) or ""
end

local function is_better(a, b)
  return a.outcome.ratio > b.outcome.ratio
end

---@param name_of fun(row: bench.Row): string? nil leaves the row out
---@return table groups lists their names in order, and has each one's rows under its name
local function grouped(rows, name_of)
  local groups = {}
  for _, row in ipairs(rows) do
    local name = name_of(row)
    if name then
      if not groups[name] then
        groups[#groups + 1], groups[name] = name, {}
      end
      table.insert(groups[name], row)
    end
  end
  return groups
end

local function markdown(columns, lines)
  local text = { "| " .. table.concat(columns, " | ") .. " |", ("|---"):rep(#columns) .. "|" }
  for _, cells in ipairs(lines) do
    text[#text + 1] = "| " .. table.concat(cells, " | ") .. " |"
  end
  return table.concat(text, "\n")
end

---A line for each group or family of rows, with its worst, middle and best ratios.
---@param field "group"|"family"
local function spread_figures(heading, rows, field)
  local lines = {}
  local groups = grouped(rows, function(row)
    return row[field]
  end)
  for _, name in ipairs(groups) do
    local group = groups[name]
    table.sort(group, is_better)
    local worst, middle = group[#group], group[math.floor(#group / 2) + 1]
    lines[#lines + 1] = { name, #group, ratio_of(worst), cell(middle), ratio_of(group[1]) }
  end
  return markdown({ heading, "Races", "Worst", "Middle", "Best" }, lines)
end

local function is_second_thread(row)
  return row.threaded and row.goal and not row.job
end

local function second_thread_figures(rows)
  local lines = {}
  for _, row in ipairs(rows) do
    if is_second_thread(row) then
      local gain = report.times(row.outcome.ratio)
      gain = row.outcome.ratio < row.goal and "**" .. gain .. "**" or gain
      lines[#lines + 1] = { row.name:gsub(", on two threads", ""), gain, row.goal .. "x" }
    end
  end
  return markdown({ "Two threads against one; a miss is in bold", "Gain", "Aim" }, lines)
end

---How many of each family's other aims were met, and its furthest miss.
local function aim_figures(rows)
  local lines = {}
  local groups = grouped(rows, function(row)
    return row.goal and not is_second_thread(row) and row.family or nil
  end)
  for _, name in ipairs(groups) do
    local met, worst = 0, nil
    for _, row in ipairs(groups[name]) do
      if row.outcome.ratio >= row.goal then
        met = met + 1
      elseif not worst or row.outcome.ratio / row.goal < worst.outcome.ratio / worst.goal then
        worst = row
      end
    end
    local miss = worst
      and ("%s: %s, for %gx"):format(worst.name, report.times(worst.outcome.ratio), worst.goal)
    lines[#lines + 1] = { name, ("%d of %d"):format(met, #groups[name]), miss or "" }
  end
  return markdown({ "Family", "Aims met", "Furthest miss" }, lines)
end

---@param rows bench.Row[] of one title, each with its `cells`
local function measured_figures(rows)
  local lines = {}
  for at, row in ipairs(rows) do
    lines[at] = { row.name, unpack(row.cells) }
  end
  return markdown({ rows[1].title, unpack(rows[1].columns, 2) }, lines)
end

---A line for each whole job.
local function job_figures(rows)
  local lines, alone = {}, {}
  for _, row in ipairs(rows) do
    if row.job and row.threaded then
      lines[#lines + 1] = { row.job, alone[row.job], ratio_of(row) }
    elseif row.job then
      alone[row.job] = ratio_of(row)
    end
  end
  return markdown({ "A whole job, against plain LuaJIT", "One thread", "All threads" }, lines)
end

---The headlines, best first. Lest their choice flatter us, a count of all races follows, and the
---worst.
local function figures(rows, measured)
  local races, works, named, won, lost = {}, {}, {}, 0, 0
  for _, row in ipairs(rows) do
    if not row.title then
      races[#races + 1] = row
      won = won + (row.outcome.ratio > LEVEL and 1 or 0)
      lost = lost + (row.outcome.ratio < 1 / LEVEL and 1 or 0)
    end
    if row.headline and not named[row.headline] then
      works[#works + 1], named[row.headline] = row, {}
    end
    if row.headline then
      named[row.headline][row.is_new and "new" or "reused"] = row
    end
  end
  table.sort(works, is_better)
  local lines = {
    job_figures(rows) .. "\n",
    "| Work | With `out`, or one value | With a new result |",
    "|---|---|---|",
  }
  for _, row in ipairs(works) do
    local both = named[row.headline]
    lines[#lines + 1] = ("| %s | %s | %s |"):format(row.headline, cell(both.reused), cell(both.new))
  end
  lines[#lines + 1] = "\n" .. spread_figures("[Expressions](expressions.md)", rows, "group")
  lines[#lines + 1] = "\n" .. spread_figures("Family", races, "family")
  lines[#lines + 1] = "\n" .. aim_figures(rows)
  lines[#lines + 1] = "\n" .. second_thread_figures(rows)
  lines[#lines + 1] = "\n" .. measured_figures(measured)
  table.sort(races, is_better)
  local tally =
    "\nOf all %d races against peers, parprim won %d and lost %d by more than 5%%. Its worst:\n"
  lines[#lines + 1] = tally:format(#races, won, lost)
  for at = #races, #races - WORST_SHOWN + 1, -1 do
    lines[#lines + 1] = ("- %s: %s"):format(races[at].name, cell(races[at]))
  end
  return table.concat(lines, "\n")
end

---@param machine string
---@param rows bench.Row[] all of them, each with its `outcome`
---@param measured bench.Row[] the headlines that are no races
function manual.write(machine, rows, measured)
  local file = assert(io.open(PAGE))
  local page = file:read("*a")
  file:close()
  local _, first = assert(page:find(FIRST_MARK, 1, true))
  local last = assert(page:find(LAST_MARK, first, true))
  write(
    PAGE,
    ("%s\n%s\n\n%s\n\n%s"):format(
      page:sub(1, first),
      figures(rows, measured),
      machine,
      page:sub(last)
    )
  )
  manual.write_chart("docs/ratios.svg", rows)
  print("The table is in " .. PAGE .. ".")
end

return manual
