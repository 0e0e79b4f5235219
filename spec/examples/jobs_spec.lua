-- The examples that are whole jobs, against the slowest and plainest Lua.
local expect = require("spec.support.expect")
local list = require("spec.support.list")
local pp = require("parprim")
local process = require("spec.support.process")
local scratch = require("spec.support.scratch")

local function output_of(example, size)
  local output, status = process.run_lua({ "examples/" .. example .. ".lua", size })
  assert.equal(0, status, output)
  return output
end

describe("the example request_log", function()
  local job = require("examples.request_log")
  local log, accounts = job.make_tables(4000)
  local log_text, accounts_text = job.make_texts(4000)

  local function quantile(values, share)
    table.sort(values)
    local place = 1 + share * (#values - 1)
    local below, above = values[math.floor(place)], values[math.ceil(place)]
    return below + (above - below) * (place % 1)
  end

  it("gives the traffic of each URL and hour, in order", function()
    local by_key = {}
    for row, url in ipairs(log.url) do
      local key = ("%s %d"):format(url, math.floor(log.time[row] / 3600))
      by_key[key] = by_key[key] or { bytes = 0 }
      by_key[key].bytes = by_key[key].bytes + log.bytes[row]
      table.insert(by_key[key], log.ms[row])
    end
    local traffic, keys = job.run(log_text, accounts_text), list.keys(by_key)
    table.sort(keys)
    assert.equal(#keys, #traffic.url)
    for at, key in ipairs(keys) do
      local rows = by_key[key]
      assert.equal(key, ("%s %d"):format(traffic.url[at], traffic.hour[at]))
      assert.same({ #rows, rows.bytes }, { traffic.hits[at], traffic.bytes[at] })
      assert.near(quantile(rows, 0.5), traffic.p50[at], 1e-9)
      assert.near(quantile(rows, 0.99), traffic.p99[at], 1e-9)
    end
  end)

  it("counts the sessions of those users who have an account", function()
    local latest, sessions, by_country = {}, {}, {}
    for row, user in ipairs(log.user) do
      if not latest[user] or log.time[row] - latest[user] > 1800 then
        sessions[user] = (sessions[user] or 0) + 1
      end
      latest[user] = log.time[row]
    end
    for row, id in ipairs(accounts.id) do
      local country = accounts.country[row]
      if sessions[id] then
        local before = by_country[country] or { 0, 0 }
        by_country[country] = { before[1] + 1, before[2] + sessions[id] }
      end
    end
    local _, visits = job.run(log_text, accounts_text)
    local given = {}
    for at, country in ipairs(visits.country) do
      given[country] = { visits.users[at], visits.sessions[at] }
    end
    assert.same(by_country, given)
    assert.is_true(pp.sum(visits.users) < #list.keys(sessions))
  end)

  it("prints the busiest hours and each country", function()
    local output = output_of("request_log", "4000")
    assert.equal(5, select(2, output:gsub("/page/1 at %d%d:00: %d+ hits, %d+ bytes, p50 ", "")))
    assert.matches("\nUS: %d+ users, %d+ sessions\n$", output)
  end)

  describe("given files", function()
    after_each(scratch.remove_all)

    local function run_on(requests, users)
      return process.run_lua({
        "examples/request_log.lua",
        scratch.file_of(requests),
        scratch.file_of(users),
      })
    end

    it("reads them alike with CRLF, a byte order mark and no last newline", function()
      local function as_on_windows(text)
        return "\239\187\191" .. text:sub(1, -2):gsub("\n", "\r\n")
      end
      local expected = { output_of("request_log", "4000"), 0 }
      assert.same(expected, { run_on(log_text, accounts_text) })
      assert.same(expected, { run_on(as_on_windows(log_text), as_on_windows(accounts_text)) })
      assert.same({ "", 0 }, { run_on("", "") })
    end)

    it("names what is wrong in them", function()
      for requests, fault in pairs({
        ["1 /a 7 10 2.5\n2 /b 7 - 3\n"] = 'LOG: bytes[2] is "-", not a number',
        ["1 /a 7 10\n"] = "LOG: line 1 must have 5 fields, got 4",
        ["1 /a 7 10 2\r\n\r\n2 /b c 7 10 3\r\n3 /a 7 10"] = "LOG: line 3 must have 5 fields, got 6",
      }) do
        assert.same({ "request_log: " .. fault .. "\n", 2 }, { run_on(requests, accounts_text) })
      end
    end)
  end)
end)

describe("the example game_frame", function()
  local job = require("examples.game_frame")

  local function moved(world, axis)
    local places, speeds = world[axis]:totable(), world["v" .. axis]:totable()
    for body, speed in ipairs(speeds) do
      places[body] = places[body] + speed * world.dt
      if places[body] < 0 or places[body] > world.size then
        places[body], speeds[body] = places[body] < 0 and 0 or world.size, -speed
      end
    end
    return places, speeds
  end

  it("moves the bodies, counts their neighbours and orders them, frame after frame", function()
    local world = job.make_world(300)
    for _ = 1, 3 do
      local xs, speeds = moved(world, "x")
      local ys, zs = moved(world, "y"), moved(world, "z")
      local counts = list.build(#xs, function(body)
        return #list.filter(list.range(1, #xs), function(other)
          return other ~= body and (xs[other] - xs[body]) ^ 2 + (ys[other] - ys[body]) ^ 2 < 1
        end)
      end)
      local far_to_near = list.range(1, #zs)
      table.sort(far_to_near, function(a, b)
        return zs[a] > zs[b] or zs[a] == zs[b] and a < b
      end)
      local neighbours, order = job.run(world)
      expect.list(counts, neighbours:totable())
      expect.list(far_to_near, order:totable())
      assert.same(speeds, world.vx:totable())
    end
  end)

  it("prints a line now and then, even for one body", function()
    assert.matches("\nframe 60: %d+%.%d%d neighbours on average", output_of("game_frame", "300"))
    assert.matches("0 at most; body 1 is drawn first\n$", output_of("game_frame", "1"))
  end)
end)

describe("the example graph", function()
  local job = require("examples.graph")
  local from, to, pages = job.make_links(3000)
  -- With so few, many pages have no links, and no way to the best.
  local few_from, few_to = from:slice(1, 500), to:slice(1, 500)

  local function pagerank(sources, targets)
    local degree, rank = list.repeated(pages, 0), list.repeated(pages, 1 / pages)
    for _, source in ipairs(sources) do
      degree[source] = degree[source] + 1
    end
    for _ = 1, 20 do
      local least = 0.15 / pages
      for page = 1, pages do
        least = least + (degree[page] == 0 and 0.85 * rank[page] / pages or 0)
      end
      local next_rank = list.repeated(pages, least)
      for link, source in ipairs(sources) do
        next_rank[targets[link]] = next_rank[targets[link]] + 0.85 * rank[source] / degree[source]
      end
      rank = next_rank
    end
    return rank
  end

  local function clicks_to(goal, sources, targets)
    local clicks = list.repeated(pages, -1)
    clicks[goal] = 0
    for level = 0, 40 do
      for link, source in ipairs(sources) do
        if clicks[targets[link]] == level and clicks[source] < 0 then
          clicks[source] = level + 1
        end
      end
    end
    return clicks
  end

  it("ranks the pages, and finds the shortest ways to the best", function()
    for _, links in ipairs({ { from, to }, { few_from, few_to } }) do
      local sources, targets = links[1]:totable(), links[2]:totable()
      local rank, clicks = job.run(links[1], links[2], pages)
      for page, expected in ipairs(pagerank(sources, targets)) do
        assert.near(expected, rank[page], 1e-5 * expected)
      end
      expect.list(clicks_to(rank:argmax(), sources, targets), clicks:totable())
      assert.equal(links[1] == from and 0 or -1, clicks:min())
    end
  end)

  it("prints the best pages, and how far the others are", function()
    local output = output_of("graph", "3000")
    assert.matches("^1%. page 1, rank 0%.0%d+\n", output)
    assert.matches("\nclicks to the first: 0, pages: 1\nclicks to the first: 1, pages: %d", output)
  end)
end)

describe("an example of a job", function()
  it("prints its usage for a wrong size", function()
    for _, example in ipairs({ "request_log", "game_frame", "graph" }) do
      local output, status = process.run_lua({ "examples/" .. example .. ".lua", "0" })
      assert.matches("^usage: " .. example, output)
      assert.equal(2, status)
    end
  end)
end)
