// The few places where the C APIs of Lua 5.1 to 5.5 differ. LuaJIT has 5.1's, and may load a module
// that was built with PUC Lua's headers, so it is only ever detected at run time.
#ifndef PP_LUA_COMPAT_H
#define PP_LUA_COMPAT_H

#include <lauxlib.h>
#include <lua.h>

#define PP_LUA_HAS_INTEGERS (LUA_VERSION_NUM >= 503)

enum { PP_LUA_TCDATA = 10 };

#if LUA_VERSION_NUM == 501
#define lua_rawlen lua_objlen
#define lua_getuservalue lua_getfenv
#define lua_setuservalue lua_setfenv
#else
static inline int lua_cpcall(lua_State *L, lua_CFunction function, void *argument) {
  lua_pushcfunction(L, function);
  lua_pushlightuserdata(L, argument);
  return lua_pcall(L, 1, 0, 0);
}
#endif

#endif
