std = "min"
max_line_length = 100
exclude_files = { "build" }

-- What only some Luas have; the code asks before it uses them.
read_globals = {
  "jit",
  "unpack",
  math = { fields = { "type", "tointeger", "maxinteger", "mininteger" } },
  table = { fields = { "unpack" } },
}

files["lua/parprim/meta"] = { unused = false, ignore = { "241" } } -- stubs have no bodies
files["spec"] = { std = "max+busted" }
files["bench"] = { std = "luajit" }

-- Each host has LuaJIT, and globals of its own.
files["examples/love"] = { std = "luajit+love" }
files["examples/neovim"] = { std = "luajit", read_globals = { "vim" } }
files["examples/nginx"] = { std = "ngx_lua" }
files["examples/tarantool"] = { std = "luajit", read_globals = { "box", "tonumber64" } }
files["spec/hosts/love"] = { std = "luajit+love" }
