-- An input that changes in mid-call may spoil the results or cause an error, and does no more.
local calls = require("spec.threads.pooled")
local core = require("parprim.core")
local host = require("host")
local list = require("spec.support.list")
local pp = require("parprim")

local REPEATS, CHANGES = 3, 24

local function other_versions(a)
  local bytes = a:tobytes()
  return {
    ("\0"):rep(#bytes),
    pp.random(#bytes, "uint8", { seed = 1 }):tobytes(),
    a:slice(2):tobytes() .. a:slice(2, 2):tobytes(),
    bytes:sub(1, -9) .. ("\255"):rep(8),
  }
end

local function check_positions(positions, length)
  assert(pp.min(positions) >= 1 and pp.max(positions) <= length, "a position is out of range")
  assert(#pp.unique(positions) == #positions, "a position comes twice")
end

local function run(entry, arguments)
  local succeeded, first, second = pcall(entry.run, entry, arguments)
  assert(succeeded or first:find("parprim%."), first)
  if succeeded and entry.distinct then
    check_positions(second or first, #arguments[1])
  end
end

local function run_while_changing(entry, arguments, a, version)
  local turn, changes = 0, 0
  local function run_a_few_times()
    for _ = 1, REPEATS do
      turn = turn + 1
      pp.threading.set_max_threads(turn % 3 == 0 and 3 or 1)
      run(entry, arguments)
    end
  end
  repeat
    changes = changes + host.rewrite(a:pointer(), a:tobytes(), version, run_a_few_times)
  until changes >= CHANGES
end

--- Offsets, and what a call writes to, must not change.
local function change_each_input(call)
  local entry, arguments = call.entry, call:arguments()
  local function change(a)
    for _, key in ipairs(type(a) == "table" and list.keys(a) or {}) do -- variables or columns
      change(a[key])
    end
    for _, version in ipairs(pp.isarray(a) and other_versions(a) or {}) do
      run_while_changing(entry, arguments, a, version)
    end
  end
  entry:run(arguments)
  for position, parameter in ipairs(entry.parameters) do
    if parameter ~= "offsets" and not (entry.changes and position == 1) then
      change(arguments[position])
    end
  end
end

--- Keys that change while they are dealt bring two threads to one bin's sum.
local function change_dealt_keys()
  local rows = 2 ^ 17
  local keys, values = pp.zeros(rows, "int64"), pp.random(rows, "float64", { seed = 1 })
  local other_keys = pp.eval("i % 2 * 8 + 8", { i = pp.range(1, rows, "int64") }):tobytes()
  pp.threading.set_max_threads(3)
  host.rewrite(keys:pointer(), keys:tobytes(), other_keys, function()
    for _ = 1, 1000 do
      pp.aggregate(keys, { total = { "sum", values } }, { bins = 64, base = 0 })
    end
  end)
end

return function()
  core.set_eager_threads(true)
  assert(host.in_child(change_dealt_keys) == 0, "keys that changed while dealt broke aggregate")
  local failures = {}
  for _, call in ipairs(calls) do
    -- In a child, so that a crash is put down to its call.
    local status = host.in_child(function()
      change_each_input(call)
    end)
    if status ~= 0 then
      failures[#failures + 1] = ("%s ended with status %d"):format(call.entry.title, status)
    end
  end
  assert(#failures == 0, table.concat(failures, "; "))
  print(("changes: %d kinds of call bore changing inputs"):format(#calls))
end
