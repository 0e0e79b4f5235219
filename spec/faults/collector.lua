-- Makes the collector as hard on its objects as it can be.
local collector = {}

--- From now on a step of the collector is a whole cycle. The next one comes when the heap has grown
--- to `pause` percent: below 100, at every chance.
function collector.take_whole_cycles(pause)
  if _VERSION == "Lua 5.5" then
    collectgarbage("incremental")
    collectgarbage("param", "pause", pause)
    collectgarbage("param", "stepmul", 0) -- no limit
  elseif _VERSION == "Lua 5.4" then
    collectgarbage("incremental", pause, 1000, 30)
  else
    collectgarbage("setpause", pause)
    collectgarbage("setstepmul", 2 ^ 24)
  end
  collectgarbage()
end

--- An object that calls `finaliser` when it is collected.
function collector.with_finaliser(finaliser)
  if not newproxy then
    return setmetatable({}, { __gc = finaliser })
  end
  local proxy = newproxy(true)
  getmetatable(proxy).__gc = finaliser
  return proxy
end

--- Has the next cycle call `finaliser`. The coroutine leaves no stale reference on any stack.
function collector.leave_finaliser(finaliser)
  coroutine.wrap(function()
    collector.with_finaliser(finaliser)
  end)()
end

return collector
