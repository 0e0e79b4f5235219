-- examples/nginx, run by the unpacked nginx on a free port, and what /proc says of its processes.
local host = require("spec.hosts.host")
local shell = require("spec.support.shell")

local UNPACKED = host.DIR .. "/nginx"
local LIBRARIES = shell.run("find " .. shell.quote(UNPACKED) .. " -type d -name '*-linux-gnu'")

local Nginx = {}
Nginx.__index = Nginx

local function replace(text, pattern, replacement)
  local changed, count = text:gsub(pattern, function()
    return replacement
  end)
  assert(count > 0, "nginx.conf has no " .. pattern)
  return changed
end

function Nginx.start(folder, npy)
  local self = setmetatable({ folder = folder, port = host.free_port() }, Nginx)
  local example = host.EXAMPLES .. "/nginx"
  local conf = host.read(example .. "/nginx.conf")
  conf = replace(conf, "/usr/lib/nginx/", "")
  conf = replace(conf, "127%.0%.0%.1:8080", "127.0.0.1:" .. self.port)
  shell.write(folder .. "/nginx.conf", conf)
  shell.write(folder .. "/ranker.lua", host.read(example .. "/ranker.lua"))
  shell.run("ln -s " .. shell.quote(UNPACKED .. "/usr/lib/nginx/modules"), folder)
  self:replace_table(npy)
  local words = { UNPACKED .. "/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr" }
  self.server = host.start(folder, words, {
    LD_LIBRARY_PATH = LIBRARIES:gsub("\n", ":"),
    LUA_PATH = UNPACKED .. "/usr/share/lua/5.1/?.lua;" .. host.LUA_PATH,
  })
  return self
end

--- Rewrites the file in place, as numpy.save does.
function Nginx:replace_table(npy)
  shell.write(self.folder .. "/items.npy", npy)
end

function Nginx:master()
  return host.read(self.folder .. "/nginx.pid"):match("%d+")
end

function Nginx:signal(name)
  shell.run(("kill -%s %s"):format(name, self:master()))
end

--- The groups that `pattern` captures in the log, once there are `count` of them.
function Nginx:await_log(pattern, count)
  return self.server:await(("%d of '%s'"):format(count, pattern), function()
    local found = {}
    for capture in self.server:output():gmatch(pattern) do
      found[#found + 1] = capture
    end
    return #found >= count and found
  end)
end

local function status_of(path, field)
  return tonumber(host.read(path .. "/status"):match("\n" .. field .. ":%s*(%d+)"))
end

--- A process's own memory, its threads besides the first, and how often and long those have run.
function Nginx.inspect(pid)
  local process = "/proc/" .. pid
  local facts = { kib = status_of(process, "RssAnon"), helpers = 0, wakes = 0, nanoseconds = 0 }
  for _, task in ipairs(shell.glob(process .. "/task/*")) do
    if task ~= process .. "/task/" .. pid then
      facts.helpers = facts.helpers + 1
      facts.wakes = facts.wakes + status_of(task, "voluntary_ctxt_switches")
      facts.nanoseconds = facts.nanoseconds + host.read(task .. "/schedstat"):match("%d+")
    end
  end
  return facts
end

--- A process's anonymous memory in KiB, and how much of it others share.
function Nginx.sharing(pid)
  local maps, all, shared = host.read("/proc/" .. pid .. "/smaps"), 0, 0
  for dirty, anonymous in maps:gmatch("\nShared_Dirty:%s*(%d+).-\nAnonymous:%s*(%d+)") do
    all, shared = all + anonymous, shared + math.min(dirty, anonymous)
  end
  return all, shared
end

return Nginx
