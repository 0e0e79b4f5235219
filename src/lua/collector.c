// The pace is the one that Lua keeps for its own heap: wait until as much again has been allocated,
// and then spread one cycle over the next allocations. Scratch arrays are freed during the wait,
// and so cost nothing.
#include "lua/collector.h"

#include "core/pages.h"

// LuaJIT has this option, but may load a module that was built with PUC Lua 5.1's headers.
#ifndef LUA_GCISRUNNING
#define LUA_GCISRUNNING 9
#endif

// The debt that one basic step pays. Each Lua's step has another size, and with these a cycle ends
// before the debt has grown by another heap's worth.
enum {
  STEP_BYTES = LUA_VERSION_NUM >= 505   ? 16 << 10
               : LUA_VERSION_NUM == 504 ? 64 << 10
                                        : 1 << 10
};

// A whole cycle over such a heap is a short pause, and leaves fewer dead arrays waiting.
enum { SMALL_HEAP = 8 << 20 };

// A step would restart a collector that the user has stopped. Only PUC Lua 5.1 cannot be asked,
// and answers -1.
static bool is_stopped(lua_State *L) {
  return lua_gc(L, LUA_GCISRUNNING, 0) == 0;
}

// In the generational mode no step frees an old array, so it takes a whole cycle.
static bool collect_if_generational(lua_State *L) {
#if LUA_VERSION_NUM >= 504
  // Only a change of mode tells the mode. The change back is a whole cycle.
  if (lua_gc(L, LUA_GCINC, 0, 0, 0) != LUA_GCGEN)
    return false;
  lua_gc(L, LUA_GCGEN, 0, 0);
  return true;
#elif LUA_VERSION_NUM == 502 // which never tells
  lua_gc(L, LUA_GCCOLLECT, 0);
  return true;
#else
  return false;
#endif
}

// Whether it ended a cycle. Only the basic step, of size 0, means the same to every Lua: a larger
// one may only shorten Lua's own wait, and 5.5 does no more work for it.
static bool take_step(lua_State *L) {
#if LUA_VERSION_NUM >= 505
  return lua_gc(L, LUA_GCSTEP, (size_t)0) != 0;
#else
  return lua_gc(L, LUA_GCSTEP, 0) != 0;
#endif
}

void pp_pay_collector_debt(lua_State *L, pp_collector *collector) {
  int64_t heap = (int64_t)lua_gc(L, LUA_GCCOUNT, 0) * 1024;
  int64_t due = collector->debt - (collector->is_in_cycle ? 0 : heap);
  if (due < 0)
    return;
  pp_expect_batches_of(2 * (size_t)heap);
  *collector = (pp_collector){0}; // now, as a finaliser may raise an error or make arrays
  if (is_stopped(L) || collect_if_generational(L))
    return;
  if (heap <= SMALL_HEAP)
    due += 2 * heap;
  for (; due > 0; due -= STEP_BYTES)
    if (take_step(L))
      return;
  collector->is_in_cycle = true;
}

void pp_collect_everything(lua_State *L) {
  bool was_stopped = is_stopped(L);
  lua_gc(L, LUA_GCCOLLECT, 0);
  if (was_stopped)
    lua_gc(L, LUA_GCSTOP, 0);
}
