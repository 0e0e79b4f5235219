local Client = require("spec.hosts.nginx.client")
local Model = require("spec.hosts.nginx.model")
local Nginx = require("spec.hosts.nginx.server")
local list = require("spec.support.list")
local prng = require("spec.support.prng")
local shell = require("spec.support.shell")

local ROWS, DIM = 40000, 16 -- scoring them all is worth two threads
local LARGE_ROWS = 560000 -- over 34 MiB: a smaller block is kept for reuse when it is freed
local LARGE_KIB = LARGE_ROWS * DIM * 4 / 1024
local CONNECTIONS, REQUESTS, WARM_UP = 40, 100000, 10000
local WHOLE_TABLE_EVERY, BAD_EVERY = 50, 10
local MOST_GROWTH_KIB = 1024 -- the heap's high-water mark can still rise by half of this
local SAMPLES = 50
local FIGURES =
  "worker %d: %d answers, %d to %d KiB; helper woke %d times (%.0f ms) in %d large calls"
local STARTED = "start worker process (%d+)"

local function not_a_number(name, most, text)
  return ("%s: expected a whole number from 1 to %d, got '%s'\n"):format(name, most, text)
end

-- Each query, with its answer.
local BAD = {
  { "", "liked is missing\n" },
  { "liked", "liked: expected one value\n" },
  { "liked=1&liked=2", "liked: expected one value\n" },
  { "liked=1&top=3", "unknown argument 'top'\n" },
  { "liked=1" .. (",1"):rep(1000), "liked: more than 1000 items\n" },
  { "liked=1&k=0", not_a_number("k", 100, "0") },
  { "liked=1&k=101", not_a_number("k", 100, "101") },
  { "liked=1&among=2,,3", not_a_number("among", ROWS, "") },
  { "liked=%25s%25d%251", not_a_number("liked", ROWS, "%s%d%1") },
  { "liked=%3Cb%3E$pid%00", not_a_number("liked", ROWS, "<b>$pid\0") },
  { "liked=1%0D%0AX-Worker:%200", not_a_number("liked", ROWS, "1\r\nX-Worker: 0") },
}
for _, item in ipairs({ "", "0", "-1", "1.5", "1e3", "0x10", "nan", ROWS + 1, ("9"):rep(400) }) do
  BAD[#BAD + 1] = { "liked=" .. item, not_a_number("liked", ROWS, item) }
end

local function random_request(random)
  if random:int(1, BAD_EVERY) == 1 then
    local query, refusal = unpack(random:pick(BAD))
    return { target = "/rank?" .. query, refusal = refusal }
  end
  local request = { liked = random:ints(random:int(1, 8), 1, ROWS) }
  request.target = "/rank?liked=" .. table.concat(request.liked, ",")
  if random:int(1, WHOLE_TABLE_EVERY) > 1 then
    request.among = random:ints(random:int(1, 48), 1, ROWS)
    request.target = request.target .. "&among=" .. table.concat(request.among, ",")
  end
  if random:int(1, 2) == 1 then
    request.k = random:int(1, 40)
    request.target = request.target .. "&k=" .. request.k
  end
  return request
end

describe("nginx", function()
  local folder, nginx, clients, random
  local models -- the table that each pair of workers was started with
  local workers -- by process id

  local function await_workers()
    local pids = nginx:await_log(STARTED, 2 * #models)
    for nth, pid in ipairs(pids) do
      local model = models[math.ceil(nth / 2)]
      workers[pid] = workers[pid] or { pid = pid, model = model, answers = 0, whole_tables = 0 }
    end
    return { workers[pids[#pids - 1]], workers[pids[#pids]] }
  end

  local function judge(request, response)
    local pid = response.headers["X-Worker"]
    local worker = workers[pid] or await_workers() and assert(workers[pid], "an unknown worker")
    local status, body =
      request.refusal and 400 or 200, request.refusal or worker.model:answer(request)
    local kind = response.headers["Content-Type"]
    -- 10^5 of busted's assertions would cost more than the requests do.
    if response.status ~= status or response.body ~= body or kind ~= "text/plain" then
      assert.same(
        { status, body, "text/plain" },
        { response.status, response.body, kind },
        request.target
      )
    end
    worker.answers = worker.answers + 1
    worker.whole_tables = worker.whole_tables + ((request.refusal or request.among) and 0 or 1)
  end

  --- Gives how many had to be sent again. `meanwhile` runs while the first are in flight.
  local function send_requests(count, meanwhile)
    local resent = 0
    for round = 1, count / CONNECTIONS do
      local requests = list.map(clients, function(client)
        local request = random_request(random)
        client:send(request.target)
        return request
      end)
      if round == 1 and meanwhile then
        meanwhile()
      end
      for nth, client in ipairs(clients) do
        local response = client:receive()
        judge(requests[nth], response)
        resent = resent + (response.resent and 1 or 0)
      end
    end
    return resent
  end

  --- Sends requests, and gives each worker's median memory. One reading may be a MiB above that,
  --- as arrays wait for the collector.
  local function median_kib_during(pair, count)
    local readings = { {}, {} }
    for sample = 1, SAMPLES do
      assert.equal(0, send_requests(count / SAMPLES))
      for nth, worker in ipairs(pair) do
        readings[nth][sample] = Nginx.inspect(worker.pid).kib
      end
    end
    return list.map(readings, function(kibs)
      table.sort(kibs)
      return kibs[SAMPLES / 2]
    end)
  end

  local function assert_steady(pair, count)
    local before = list.map(pair, function(worker)
      return list.merge(worker, Nginx.inspect(worker.pid))
    end)
    local early_kib = median_kib_during(pair, count / 2)
    local late_kib = median_kib_during(pair, count / 2)
    for nth, worker in ipairs(pair) do
      local was, is = before[nth], Nginx.inspect(worker.pid)
      local whole_tables, wakes = worker.whole_tables - was.whole_tables, is.wakes - was.wakes
      local figures = FIGURES:format(
        worker.pid,
        worker.answers - was.answers,
        early_kib[nth],
        late_kib[nth],
        wakes,
        (is.nanoseconds - was.nanoseconds) / 1e6,
        whole_tables
      )
      print(figures)
      assert(whole_tables > 0 and is.helpers == 1 and wakes > whole_tables / 10, figures)
      assert(late_kib[nth] - early_kib[nth] <= MOST_GROWTH_KIB, figures)
    end
  end

  local function reload_with(model)
    models[#models + 1] = model
    nginx:replace_table(model:npy())
    nginx:signal("HUP")
  end

  local function assert_ends_cleanly()
    nginx:signal("QUIT")
    nginx:await_log("exited with code 0", 2 * #models)
    assert.equal(0, nginx.server:stop())
    assert.not_matches("%[alert%]", nginx.server:output())
  end

  before_each(function()
    folder, random = shell.temporary_folder(), prng.new(1)
    models, workers = { Model.new(ROWS, DIM, 1) }, {}
    nginx = Nginx.start(folder, models[1]:npy())
    clients = list.map(list.repeated(CONNECTIONS, nginx.port), function(port)
      return Client.new(port)
    end)
  end)

  after_each(function()
    for _, client in ipairs(clients) do
      client:close()
    end
    nginx.server:stop()
    shell.remove(folder)
  end)

  it("answers 10^5 requests rightly across a reload, on threads and in flat memory", function()
    local old_pair = await_workers()
    assert.equal(1, Nginx.inspect(nginx:master()).helpers, "the pool is there before the fork")
    assert.equal(0, send_requests(WARM_UP))
    assert_steady(old_pair, REQUESTS / 2 - WARM_UP)

    local resent = send_requests(WARM_UP / 2, function()
      reload_with(Model.new(ROWS, DIM, 2))
    end)
    nginx:await_log("exited with code 0", 2)
    resent = resent + send_requests(WARM_UP / 2)
    assert(resent <= 2 * CONNECTIONS, resent .. " requests met a closed connection")
    assert_steady(await_workers(), REQUESTS / 2 - WARM_UP)

    assert.not_matches("%[error%]", nginx.server:output())
    assert_ends_cleanly()
  end)

  it("has one copy of the table for all workers, and lets it go at a reload", function()
    await_workers()
    local small_kib = Nginx.sharing(nginx:master())
    local large = Model.new(LARGE_ROWS, DIM, 2)
    reload_with(large)
    nginx:await_log("exited with code 0", 2)
    for _, client in ipairs(clients) do
      local request = { liked = { 1 }, target = "/rank?liked=1" }
      client:send(request.target)
      judge(request, client:receive())
    end
    for _, worker in ipairs(await_workers()) do
      local kib, shared_kib = Nginx.sharing(worker.pid)
      local figures = ("worker %d shares %d of %d KiB"):format(worker.pid, shared_kib, kib)
      print(figures)
      assert(worker.whole_tables > 0, "the worker has read the whole table")
      assert(shared_kib >= LARGE_KIB and kib - shared_kib < LARGE_KIB / 2, figures)
    end
    reload_with(models[1])
    await_workers()
    assert.is_true(Nginx.sharing(nginx:master()) < small_kib + LARGE_KIB / 2)
    assert_ends_cleanly()
  end)

  it("keeps its workers and table when a reload finds a bad file, and names the fault", function()
    await_workers()
    local with_nan = Model.new(ROWS, DIM, 2)
    with_nan.values[ROWS] = 0 / 0
    for _, sample in ipairs({
      { models[1]:npy():sub(1, 1000), "items%.npy: [^\n]*cut" },
      { "1,2\n3,4\n", "items%.npy: not a %.npy file" },
      { with_nan:npy(), "items%.npy: the table has a value that is not finite" },
    }) do
      nginx:replace_table(sample[1])
      assert.equal(0, send_requests(CONNECTIONS))
      nginx:signal("HUP")
      nginx:await_log(sample[2], 1)
      assert.equal(0, send_requests(5 * CONNECTIONS))
    end
    assert_ends_cleanly()
  end)
end)
