-- The files that the calls read and write, in a folder that faults_spec.lua makes and removes.
local lfs = require("lfs") -- comes with busted

local folder = { path = assert(os.getenv("FAULTS_FOLDER")) }

function folder.write(name, bytes)
  local path = folder.path .. "/" .. name
  local file = assert(io.open(path, "wb"))
  assert(file:write(bytes))
  assert(file:close())
  return path
end

function folder.read(path)
  local file = assert(io.open(path, "rb"))
  local bytes = file:read("*a")
  file:close()
  return bytes
end

local function count_entries(path)
  local count = -2
  for _ in lfs.dir(path) do
    count = count + 1
  end
  return count
end

--- What a call on files could leave behind.
function folder.traces()
  local _, mappings = folder.read("/proc/self/maps"):gsub(folder.path:gsub("%p", "%%%0"), "")
  local files, descriptors = count_entries(folder.path), count_entries("/proc/self/fd")
  return ("%d files, %d descriptors, %d mappings"):format(files, descriptors, mappings)
end

return folder
