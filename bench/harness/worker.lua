-- The process in which a row runs, under any Lua and any checkout of parprim. It reads one command
-- a line, and answers each with a line: "ok" or "failed", and then fields, all parted by tabs.
local results = require("bench.harness.results")
local timing = require("bench.harness.timing")

---@class bench.Side
---@field name? string of a peer
---@field run? function returns its results. A mere yardstick has none
---@field expected? function for a peer that does other work, the results that ours must give
---@field timer? fun(calls: integer): number by default, one that calls `run`. A peer
---with neither is not installed

---@class bench.Row
---@field name string
---@field title? string its table's, if its reference is no peer, but ourselves or a yardstick
---@field size? integer by default 10^6
---@field prepare? fun(n: integer): bench.Side, ... ours, then each peer
---@field measure? fun(n: integer): string[] instead, the cells of figures that are no race
---@field columns? string[] their headings
---@field tolerance? number relative, for float sums that are added in another order
---@field makes_garbage? boolean so each turn pays for collecting it
---@field apart? boolean each side needs a process of its own: they would share traces or a heap
---@field threaded? boolean it needs more than one core
---@field lua54? boolean it runs on Lua 5.4
---@field limit? number how many times the reference's time ours may take
---@field only_against_baseline? boolean
---@field headline? string the work's name, if the manual's table shows it
---@field job? string the whole job's name, for the manual's table of those
---@field is_new? boolean it makes a new result, for that table's columns
---@field goal? number the ratio that it should reach
---@field group? string the manual shows the range of the rows that have the same
---@field chart? string its line's name, if the chart shows it

local commands, row, sides = {}, nil, nil

local function find(family, index)
  require("parprim").threading.set_max_threads(1)
  row = require("bench.rows." .. family)[tonumber(index)]
end

function commands.measure(family, index, n)
  find(family, index)
  return row.measure(tonumber(n))
end

---Answers with the names of the peers; one that is not installed begins with "?".
function commands.prepare(family, index, n)
  find(family, index)
  sides = { row.prepare(tonumber(n)) }
  local names = {}
  for at, side in ipairs(sides) do
    if side.run and not side.timer then
      side.timer = timing.timer(side.run)
    end
    names[at - 1] = at > 1 and (side.timer and "" or "?") .. side.name or nil
  end
  collectgarbage()
  return names
end

---Answers with how many peers were compared.
function commands.check()
  local ours, compared = results.take(sides[1].run()), 0
  for at = 2, #sides do
    local peer = sides[at]
    if peer.run then
      local theirs = results.take((peer.expected or peer.run)())
      results.assert_same(ours, theirs, peer.name, row.tolerance)
      compared = compared + 1
    end
  end
  return { compared }
end

function commands.time(side, calls)
  local timer = sides[tonumber(side)].timer
  return { (row.makes_garbage and timing.collecting(timer) or timer)(tonumber(calls)) }
end

for line in io.lines() do
  local command, first, second, third = line:match("(%S+) ?(%S*) ?(%S*) ?(%S*)")
  local ok, answer = pcall(commands[command], first, second, third)
  if command == "check" then
    collectgarbage() -- no turn pays for the copies that were compared
  end
  print(ok and "ok\t" .. table.concat(answer, "\t") or "failed\t" .. answer:gsub("%s", " "))
  io.flush()
end
