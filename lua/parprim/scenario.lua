-- Generated conformance cases, for parprim itself or for any other implementation.

local check = require("parprim.check")
local judge = require("parprim.scenario.judge")
local lanes = require("parprim.scenario.lanes")
local pp = require("parprim")
local require_case = require("parprim.scenario.require_case")

local unpack = table.unpack or unpack

local FAMILIES = { "threading", "trapezoid", "shuffle", "membership", "vote" }
---@type table<string, parprim.scenario.Family>
local GENERATORS = {
  threading = require("parprim.scenario.threading"),
  trapezoid = require("parprim.scenario.trapezoid"),
  shuffle = require("parprim.scenario.shuffle"),
  membership = require("parprim.scenario.membership"),
  vote = require("parprim.scenario.vote"),
}
local MAX_SEED = 9007199254740992
local CASES_OPTIONS = { "seed", "size" }
local RUN_OPTIONS = { "family", "seed", "size", "device", "implementation" }

---@class parprim.scenario.CasesOptions
---@field seed? integer 1 by default
---@field size? integer votes at this subgroup size only

---@class parprim.scenario.RunOptions: parprim.scenario.CasesOptions
---@field family? string every family by default
---@field device? string `"cpu"` by default
---@field implementation? fun(case: parprim.scenario.Case): ... parprim's own by default

---@class parprim.scenario.Report
---@field passed integer
---@field failed integer
---@field skipped integer
---@field failures { name: string, message: string }[]

local scenario = {}

---@type string[]
scenario.families = { unpack(FAMILIES) }

---@param fn string
---@param seed any
---@param size any
---@return integer seed, integer? size
local function seed_and_size(fn, seed, size)
  return seed == nil and 1 or check.integer(fn, "seed", seed, -MAX_SEED, MAX_SEED),
    size ~= nil and check.integer(fn, "size", size, 1, lanes.MAX_SIZE) or nil
end

---A family's cases, made afresh by each call.
---@param family string
---@param options? parprim.scenario.CasesOptions
---@return parprim.scenario.Case[]
function scenario.cases(family, options, ...)
  local fn = "scenario.cases"
  check.choice(fn, "family", family, FAMILIES)
  local seed, size = seed_and_size(fn, check.options(fn, CASES_OPTIONS, options, ...))
  local cases = {}
  local function collect(case)
    cases[#cases + 1] = case
  end
  GENERATORS[family](collect, seed, size)
  return cases
end

---Whether `...` are the right results for the case's call.
---@param case parprim.scenario.Case
---@param ... any lists, arrays or single values
---@return true? right
---@return string? message the first mismatch
function scenario.check(case, ...)
  require_case("scenario.check", case)
  local mismatch = judge(case, ...)
  if mismatch then
    return nil, mismatch
  end
  return true
end

---The device's full name. Asking once makes a missing device one error, not a failure per case.
---@param fn string
---@param device any
---@return string
local function usable_device(fn, device)
  if device == nil then
    return "cpu"
  end
  local usable, probe = pcall(pp.zeros, 1, "uint8", { device = device })
  if not usable then
    check.fail(fn, "%s", tostring(probe):match("parprim%.zeros: (.*)") or tostring(probe))
  end
  return probe.device
end

---@param case parprim.scenario.Case
---@param device any
---@return any ...
local function call_parprim(case, device)
  local callee = pp --[[@as any]]
  for name in case.call:gmatch("[^.]+") do
    callee = callee[name]
  end
  local args = case.args
  if case.dtype then
    args[1] = pp.array(args[1], case.dtype, { device = device })
  elseif case.call == "subgroup.elect" then
    args[2].device = device
  end
  return callee(unpack(args))
end

---@return boolean
local function is_nothing(...)
  for i = 1, select("#", ...) do
    if select(i, ...) ~= nil then
      return false
    end
  end
  return true
end

---Counts one case, given what `pcall` made of its call.
---@param report parprim.scenario.Report
---@param case parprim.scenario.Case
---@param may_skip boolean
---@param returned boolean
local function record(report, case, may_skip, returned, ...)
  if returned and may_skip and is_nothing(...) then
    report.skipped = report.skipped + 1
    return
  end
  local message
  if returned then
    message = judge(case, ...)
  else
    message = tostring((...))
  end
  if message then
    report.failed = report.failed + 1
    report.failures[report.failed] = { name = case.name, message = message }
  else
    report.passed = report.passed + 1
  end
end

---Runs the cases one at a time, without ever holding them all.
---@param options? parprim.scenario.RunOptions
---@return parprim.scenario.Report
function scenario.run(options, ...)
  local fn = "scenario.run"
  local only_family, seed, size, device, implementation =
    check.options(fn, RUN_OPTIONS, options, ...)
  local families = FAMILIES
  if only_family ~= nil then
    families = { check.choice(fn, "family", only_family, FAMILIES) }
  end
  if implementation ~= nil and type(implementation) ~= "function" then
    check.fail(fn, "implementation must be a function, got %s", check.describe(implementation))
  end
  seed, size = seed_and_size(fn, seed, size)
  device = usable_device(fn, device)

  local report = { passed = 0, failed = 0, skipped = 0, failures = {} }
  local function run_case(case, cpu_only)
    if cpu_only and device ~= "cpu" then
      report.skipped = report.skipped + 1
    elseif implementation then
      record(report, case, true, pcall(implementation, case))
    else
      record(report, case, false, pcall(call_parprim, case, device))
    end
  end
  for _, family in ipairs(families) do
    GENERATORS[family](run_case, seed, size)
  end
  return report
end

return scenario
