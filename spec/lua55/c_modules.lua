-- What busted uses of its three C modules, as those of 5.4 do not load in 5.5.
local IS_A_DIRECTORY = 21 -- errno

local function output_of(command)
  local pipe = assert(io.popen(command))
  local output = pipe:read("a")
  assert(pipe:close())
  return output
end

local lfs = {}

function lfs.attributes(path, name)
  assert(name == "mode", "only the mode is known")
  local file, message, code = io.open(path)
  if not file then
    return nil, message, code
  end
  code = select(3, file:read(0))
  file:close()
  return code == IS_A_DIRECTORY and "directory" or "file"
end

function lfs.dir(path)
  return output_of("ls -a '" .. path:gsub("'", [['\'']]) .. "'"):gmatch("[^\n]+")
end

function lfs.currentdir()
  return output_of("pwd"):sub(1, -2)
end

function lfs.chdir(path)
  assert(path == ".", "cannot change to the folder " .. path)
  return true
end

return {
  lfs = lfs,
  ["system.core"] = { gettime = os.time, monotime = os.time },
  ["term.core"] = {
    isatty = function()
      return false
    end,
  },
}
