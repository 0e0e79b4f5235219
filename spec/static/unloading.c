// Opens parprim from the shared library that its argument names, and closes everything again.
// Succeeds if the library is still there for the workers.
#include <dlfcn.h>

#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>

int main(int argc, char **argv) {
  void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
  if (!library)
    return 2;
  union {
    void *address;
    lua_CFunction function;
  } open = {dlsym(library, "luaopen_parprim")};
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  lua_pushcfunction(L, open.function);
  lua_call(L, 0, 0);
  lua_close(L);
  dlclose(library);
  return dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD) ? 0 : 1;
}
