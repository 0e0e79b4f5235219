-- A piece of work on arrays, told once as our call and every peer's way to the same results. It
-- becomes a row for each dtype, whole and in segments, with a reused `out` and with a new result.
local data = require("bench.harness.data")
local native = require("bench.harness.native")
local pp = require("parprim")
local python = require("bench.harness.python")
local report = require("bench.harness.report")

local SEGMENT, SIZE = 100, 1e6

local work = { CHARTED_SIZES = { 1e3, 1e4, 1e5, SIZE, 1e7 } }

---@class bench.Work
---@field name string
---@field ours fun(x: table, options: table): any `x` holds the inputs
---@field options? table ours gets these, `out` and, in segments, `offsets`
---@field inputs? fun(n: integer, dtype: string): table by default a random `a`
---@field dtypes? string[] by default int32 and float64
---@field whole? (string|bench.NativeWay)[] the peers. A string is Python, and sees the inputs;
---`out`, like our first result; `rows` and `out_rows`, which are `a` and `out` with a row for each
---segment; `starts`; and all of those as PyTorch's tensors, as in `t.a`
---@field segments? (string|bench.NativeWay)[] likewise
---@field setup? string more for Python's ways to use
---@field single_value? boolean is what it gives when whole
---@field updates? string the input that it changes, in place of a result
---@field may_be_longer? boolean our `out` is as long as `a`, since only the call finds the length
---@field tolerance? number for floats
---@field headline? string the dtype in which the manual's table shows it
---@field charted? boolean so does the chart
---@field goals? table<string, number> by dtype: adds a row against the first of `whole` alone,
---which should reach this ratio. The manual's table shows it

local function has(list, value)
  return (" " .. table.concat(list, " ") .. " "):find(" " .. value .. " ", 1, true)
end

---Arrays like the results, with room behind them.
local function outs_for(case, x, options)
  local outs = { x[case.updates] }
  if not case.updates then
    local own = options.offsets
    options.offsets = case.single_value and x.offsets or own
    outs, options.offsets = { case.ours(x, options) }, own
  end
  for at, result in ipairs(outs) do
    outs[at] = pp.zeros(#result + native.SLACK, result.dtype):slice(1, #result)
  end
  return outs
end

local SETUP = "rows = a.reshape(-1, %d); starts = np.arange(0, a.size, rows.shape[1]); "
  .. "out = zeros(%d, '%s'); out_rows = out.reshape(len(rows), -1); %s; t = tensors()"
local ALLOCATING = "(lambda out: (%s))(np.empty(out.size, out.dtype))"

local function python_peer(way, setup, allocates)
  local name = python.name_of(way)
  if allocates and way:find("%f[%w_]out") then
    way = way:gsub("t%.(out[%w_]*)", "torch.from_numpy(%1)")
    way = ALLOCATING:format((way:gsub("out_rows", "out.reshape(len(rows), -1)")))
  end
  return python.peer(name, setup, way)
end

local function prepare(case, dtype, kind, is_new, n)
  local x = case.inputs and case.inputs(n, dtype) or { a = data.random(n, dtype) }
  local segment, options = kind == "segments" and SEGMENT or #x.a, {}
  for name, value in pairs(case.options or {}) do
    options[name] = value
  end
  x.offsets = x.offsets or data.offsets(#x.a, segment)
  options.offsets = kind == "segments" and x.offsets or nil
  local outs, gives_value = outs_for(case, x, options), case.single_value and kind == "whole"
  if not (is_new or gives_value or case.updates) then
    options.out = case.may_be_longer and pp.zeros(#x.a, outs[1].dtype)
      or #outs == 1 and outs[1]
      or outs
  end
  local sides = { {} }
  sides[1].run = function()
    return case.ours(x, options)
  end
  local setup = SETUP:format(segment, #outs[1], outs[1].dtype, case.setup or "pass")
  python.define(x)
  for _, way in ipairs(case[kind]) do
    if type(way) == "string" then
      sides[#sides + 1] = python_peer(way, setup, is_new)
    elseif not way.dtypes or has(way.dtypes, dtype) then
      local peer = native.peer(way, x, outs, is_new)
      peer.expected = peer.expected
        or gives_value and function()
          return peer.run()[1]
        end
      sides[#sides + 1] = peer
    end
  end
  return unpack(sides)
end

local function add_rows(rows, case, dtype, kind)
  local name = case.name .. ", " .. dtype .. (kind == "whole" and "" or ", segments of " .. SEGMENT)
  local is_shown = kind == "whole" and case.headline == dtype
  local function add(suffix, size, is_new)
    rows[#rows + 1] = {
      name = name .. suffix,
      size = size,
      tolerance = dtype:find("float") and case.tolerance,
      makes_garbage = is_new,
      is_new = is_new,
      headline = is_shown and size == SIZE and name,
      chart = is_shown
        and case.charted
        and not is_new
        and case.name:match("[%w_]+") .. ", " .. dtype,
      prepare = function(n)
        return prepare(case, dtype, kind, is_new, n)
      end,
    }
  end
  for _, size in ipairs(is_shown and case.charted and work.CHARTED_SIZES or { SIZE }) do
    add(size == SIZE and "" or ", " .. report.count(size) .. " elements", size, false)
  end
  if not (case.updates or case.single_value and kind == "whole") then
    add(", new result", SIZE, true)
  end
  local goal = kind == "whole" and case.goals and case.goals[dtype]
  if goal then
    local alone = setmetatable({ whole = { case.whole[1] } }, { __index = case })
    local against = name .. ", against " .. case.whole[1][1]
    rows[#rows + 1] = {
      name = against,
      headline = against,
      goal = goal,
      prepare = function(n)
        return prepare(alone, dtype, kind, false, n)
      end,
    }
  end
end

---@param cases bench.Work[]
---@return bench.Row[]
function work.rows(cases)
  local rows = {}
  for _, case in ipairs(cases) do
    for _, kind in ipairs({ "whole", "segments" }) do
      for _, dtype in ipairs(case[kind] and (case.dtypes or { "int32", "float64" }) or {}) do
        add_rows(rows, case, dtype, kind)
      end
    end
  end
  return rows
end

return work
