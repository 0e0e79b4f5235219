-- What a second thread gains where rows go to random places of one table.
local data = require("bench.harness.data")
local pp = require("parprim")
local report = require("bench.harness.report")
local threads = require("bench.harness.threads")

local SIZE = 2 ^ 22

local rows = {}

---@param bind fun(n: integer): function is called for each side
local function add(name, goal, bind)
  rows[#rows + 1] = {
    name = name .. ", 2^22 elements, on two threads",
    title = "On two threads",
    size = SIZE,
    goal = goal,
    threaded = true,
    makes_garbage = true,
    prepare = function(n)
      return threads.two_against_one(bind(n), bind(n))
    end,
  }
end

local function add_call(name, keys, goal, make_keys, call)
  add(("`%s`, %s"):format(name, keys), goal, function(n)
    local a = make_keys(n)
    return function()
      return (call or pp[name])(a)
    end
  end)
end

local function random(dtype)
  return function(n)
    return data.random(n, dtype)
  end
end

local function among(count, spacing)
  return function(n)
    return data.whole(n, "int64", 1, count) * spacing
  end
end

add_call("group", "random int32", 1.7, random("int32"))
add_call("group", "10^5 keys", 1.7, among(1e5, 1))
add_call("group", "10^5 keys far apart", 1.7, among(1e5, 1000003))
add_call("group", "1,000 keys", 1.4, among(1000, 1))
add_call("group", "int16", 1.4, random("int16"))
add_call("set", "random int64", 1.5, random("int64"), function(keys)
  return #pp.set(keys)
end)

for _, places in ipairs({ 1000, SIZE }) do
  for _, dtype in ipairs({ "int32", "float64" }) do
    local count = places == SIZE and "as many" or report.count(places)
    add(("`scatter`, sums of %s into %s places"):format(dtype, count), 1.4, function(n)
      local target = pp.zeros(math.min(places, n), dtype)
      local positions, values = data.whole(n, "int64", 1, #target), data.random(n, dtype, -9, 9)
      return function()
        return target:scatter(positions, values, { op = "sum" })
      end
    end)
  end
end

return rows
