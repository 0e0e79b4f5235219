// Opens parprim.core, which is internal: its functions may change in any release.
#include <stdlib.h>

#include "binding/families.h"
#include "binding/lists.h"
#include "cpu/isa.h"
#include "cpu/threading.h"
#include "device/loader.h"
#include "os/threads.h"
#include "threading/threading.h"

// clang-format off
static const pp_binding *const families[] = {
    pp_array_bindings,
    pp_block_bindings,
    pp_check_bindings,
    pp_embedding_bindings,
    pp_gather_bindings,
    pp_generate_bindings,
    pp_histogram_bindings,
    pp_list_bindings,
    pp_machine_bindings,
    pp_npy_bindings,
    pp_rank_bindings,
    pp_rank_reader_bindings,
    pp_reduce_bindings,
    pp_scatter_bindings,
    pp_searchsorted_bindings,
    pp_select_bindings,
    pp_set_bindings,
    pp_sort_bindings,
    pp_sort_by_bindings,
    pp_string_bindings,
    pp_subgroup_bindings,
    pp_threading_bindings,
    pp_transform_bindings,
    pp_trapezoid_bindings,
};
// clang-format on

// The environment is read once per process, and a fault in it fails every `require`.
static pp_status environment_status;
static pp_error environment_error;

static void read_environment(void) {
  pp_locate_plugin(getenv("PARPRIM_CUDA_PLUGIN"));
  environment_status = pp_choose_isa(getenv("PARPRIM_ISA"), "PARPRIM_ISA", &environment_error);
  if (environment_status == PP_OK)
    environment_status = pp_configure_threads(getenv("PARPRIM_MAX_THREADS"), &environment_error);
}

static void set_functions(lua_State *L, int upvalues, int table, const luaL_Reg *functions) {
  for (; functions->name; functions++) {
    pp_push_closure(L, upvalues, functions->func);
    lua_setfield(L, table, functions->name);
  }
}

static void push_metatable(lua_State *L, const char *name) {
  lua_newtable(L);
  lua_pushstring(L, name);
  lua_setfield(L, -2, "__name");
}

// Pushes a list of new upvalues, in the order that call.h gives.
static void create_upvalues(lua_State *L) {
  int first = lua_gettop(L) + 2;
  lua_createtable(L, PP_SHARED_UPVALUES, 0);
  push_metatable(L, "parprim.array");
  push_metatable(L, "parprim.set");
  lua_newtable(L);
  lua_newtable(L);
  *(pp_collector *)lua_newuserdata(L, sizeof(pp_collector)) = (pp_collector){0};
  set_functions(L, first, first, pp_array_metamethods);
  set_functions(L, first, first + 1, pp_set_metamethods);
  for (int upvalue = PP_SHARED_UPVALUES; upvalue > 0; upvalue--)
    lua_rawseti(L, first - 1, upvalue);
}

// They are kept in the registry, so that arrays outlive a reload of the module.
static int push_upvalues(lua_State *L) {
  void *key = (void *)families;
  lua_pushlightuserdata(L, key);
  lua_rawget(L, LUA_REGISTRYINDEX);
  if (lua_isnil(L, -1)) {
    create_upvalues(L);
    lua_pushlightuserdata(L, key);
    lua_pushvalue(L, -2);
    lua_rawset(L, LUA_REGISTRYINDEX);
  }
  int list = lua_gettop(L);
  for (int upvalue = 1; upvalue <= PP_SHARED_UPVALUES; upvalue++)
    lua_rawgeti(L, list, upvalue);
  return list + 1;
}

static void set_integer(lua_State *L, const char *name, int value) {
  lua_pushinteger(L, value);
  lua_setfield(L, -2, name);
}

__attribute__((visibility("default"))) int luaopen_parprim_core(lua_State *L);

int luaopen_parprim_core(lua_State *L) {
  static pp_once once = PP_ONCE_INIT;
  pp_run_once(&once, read_environment);
  if (environment_status != PP_OK)
    return luaL_error(L, "parprim: %s", environment_error.message);

  luaL_checkstack(L, LUA_MINSTACK, NULL);
  int upvalues = push_upvalues(L);
  lua_newtable(L);
  int core = lua_gettop(L);
  for (size_t family = 0; family < PP_COUNT_OF(families); family++) {
    for (const pp_binding *binding = families[family]; binding->name; binding++) {
      pp_push_binding(L, upvalues, binding);
      lua_setfield(L, core, binding->name);
    }
  }
  set_functions(L, upvalues, core, pp_check_functions);
  set_functions(L, upvalues, core, pp_spec_functions);

  static const char *const exposed[] = {"array_metatable", "set_metatable", "array_methods",
                                        "settings"};
  for (int upvalue = 0; upvalue < (int)PP_COUNT_OF(exposed); upvalue++) {
    lua_pushvalue(L, upvalues + upvalue);
    lua_setfield(L, core, exposed[upvalue]);
  }
  lua_pushliteral(L, PP_VERSION);
  lua_setfield(L, core, "VERSION");
  set_integer(L, "CHUNK", PP_CHUNK);
  set_integer(L, "LONGEST_LIST", PP_LONGEST_LIST);
  set_integer(L, "DEFAULT_TABLES_PER_THREAD", PP_DEFAULT_TABLES_PER_THREAD);
  return 1;
}
