-- NumPy, pandas and PyTorch as peers. One process serves the whole run, as it is slow to start. It
-- holds a copy of a row's data, and keeps its own time, so the pipe costs it nothing.
local pp = require("parprim")

local PROCESS = os.getenv("PARPRIM_BENCH_PYTHON") or ""

local python = {}

local commands, answers
if PROCESS ~= "" then
  commands = assert(io.open("/proc/" .. PROCESS .. "/fd/0", "wb"))
  answers = assert(io.open("/proc/" .. PROCESS .. "/fd/1", "rb"))
end

local function send(line, payload)
  commands:write(line, "\n", payload or "")
  commands:flush()
end

local function receive(what)
  return answers:read(what or "*l") or error("the Python process has ended", 0)
end

---The results of an expression; those that are None are passed over.
function python.evaluate(expression)
  send("results " .. expression)
  local results = {}
  for at = 1, tonumber(receive()) do
    local kind, dtype, bytes = receive():match("(%S+) (%S+) (%d+)")
    local array = pp.frombytes(bytes == "0" and "" or receive(tonumber(bytes)), dtype)
    results[at] = kind == "array" and array or array[1]
  end
  return unpack(results)
end

---Replaces Python's variables by the arrays in `inputs`.
function python.define(inputs)
  if commands then
    send("forget")
    for name, array in pairs(inputs) do
      if pp.isarray(array) then
        local bytes = array:tobytes()
        send(("array %s %s %d"):format(name, array.dtype, #bytes), bytes)
      end
    end
  end
end

---A peer's name: its library, and the expression. A data frame is called `frame`.
function python.name_of(expression)
  local is_pandas = expression:find("%f[%w]pd%.") or expression:find("%f[%w]frame%.")
  local library = expression:find("torch") and "PyTorch" or is_pandas and "pandas" or "NumPy"
  return library .. ": `" .. expression .. "`"
end

---@param name string
---@param setup string statements, run off the clock, before the results are taken
---@param expression string
---@return bench.Side
function python.peer(name, setup, expression)
  return {
    name = name,
    run = commands and function()
      send("run " .. setup)
      return python.evaluate(expression)
    end,
    timer = commands and function(calls)
      send(("time %d %s"):format(calls, expression))
      return tonumber(receive())
    end,
  }
end

return python
