#ifndef PP_THREADS_WRITER_H
#define PP_THREADS_WRITER_H

#include <lua.h>

// (pointer, bytes, other bytes, function) -> how often the memory changed
// Calls the function while the memory keeps changing between the two, and leaves it as `bytes`.
int rewrite(lua_State *L);

#endif
