// What lets specs reach paths that a machine would seldom take by itself.
#include "binding/families.h"
#include "core/memory.h"
#include "cpu/isa.h"
#include "cpu/pool.h"
#include "cpu/threading.h"
#include "os/threads.h"
#include "sort/cpu_quicksort.h"

// (name) -> the name before
static int set_isa(lua_State *L) {
  const char *before = pp_isa_name(pp_isa());
  pp_error error;
  if (pp_choose_isa(luaL_checkstring(L, 1), "the name", &error) != PP_OK)
    return luaL_error(L, "%s", error.message);
  lua_pushstring(L, before);
  return 1;
}

static int set_eager_threads(lua_State *L) {
  lua_pushboolean(L, pp_set_eager_threads(lua_toboolean(L, 1)));
  return 1;
}

// (count) -> the count before
static int set_most_guesses(lua_State *L) {
  lua_pushinteger(L, pp_set_most_guesses((int)luaL_checkinteger(L, 1)));
  return 1;
}

static int worker_count(lua_State *L) {
  lua_pushinteger(L, pp_pool_workers());
  return 1;
}

static int fail_allocation(lua_State *L) {
  pp_fail_allocations_from(luaL_optinteger(L, 1, 0));
  return 0;
}

static int live_allocations(lua_State *L) {
  lua_pushinteger(L, pp_live_allocations());
  return 1;
}

// (root) -> the CPUs allowed, and the quota alone, with /proc and /sys read from under `root`
static int usable_cpus(lua_State *L) {
  const char *root = luaL_checkstring(L, 1);
  lua_pushinteger(L, pp_usable_cpus(root));
  lua_pushinteger(L, pp_cpu_quota(root));
  return 2;
}

const luaL_Reg pp_spec_functions[] = {{"set_isa", set_isa},
                                      {"set_eager_threads", set_eager_threads},
                                      {"set_most_guesses", set_most_guesses},
                                      {"worker_count", worker_count},
                                      {"fail_allocation", fail_allocation},
                                      {"live_allocations", live_allocations},
                                      {"usable_cpus", usable_cpus},
                                      {0}};
