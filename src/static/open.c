// The one public function of libparprim.a. It offers the core and the Lua files to `require`.
#include "device/loader.h"
#include "lua/compat.h"
#include "os/loading.h"
#include "static/sources.h"

int luaopen_parprim_core(lua_State *L);
__attribute__((visibility("default"))) int luaopen_parprim(lua_State *L);

static int run_source(lua_State *L) {
  const pp_lua_source *source = lua_touserdata(L, lua_upvalueindex(1));
  if (luaL_loadbuffer(L, (const char *)source->text, source->bytes, source->chunk_name) != 0)
    return lua_error(L);
  lua_call(L, 0, 1);
  return 1;
}

static int push_package_table(lua_State *L, const char *name) {
  lua_getglobal(L, "package");
  if (lua_istable(L, -1))
    lua_getfield(L, -1, name);
  if (!lua_istable(L, -1))
    luaL_error(L, "parprim: there is no package.%s; open Lua's standard libraries first", name);
  return lua_gettop(L);
}

int luaopen_parprim(lua_State *L) {
  pp_keep_own_library_loaded(); // as workers run its code for as long as the process lives
  pp_use_only_named_plugin();
  int preload = push_package_table(L, "preload");
  int loaded = push_package_table(L, "loaded");
  lua_pushcfunction(L, luaopen_parprim_core);
  lua_setfield(L, preload, "parprim.core");
  for (const pp_lua_source *source = pp_lua_sources; source->module; source++) {
    lua_pushlightuserdata(L, (void *)source);
    lua_pushcclosure(L, run_source, 1);
    lua_setfield(L, preload, source->module);
  }
  // Not through `require`, which may be the caller and would take this for a loop.
  lua_getfield(L, preload, "parprim");
  lua_call(L, 0, 1);
  lua_pushvalue(L, -1);
  lua_setfield(L, loaded, "parprim");
  return 1;
}
