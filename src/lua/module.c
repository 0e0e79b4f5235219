// Opens parprim.core, which is internal, and runs each of its functions for Lua.
#include <stdlib.h>

#include "core/pages.h"
#include "cpu/isa.h"
#include "cpu/pool.h"
#include "cpu/simd/float_modes.h"
#include "cpu/threading.h"
#include "device/loader.h"
#include "lua/signature.h"
#include "os/threads.h"
#include "threading/threading.h"

#define FUNCTIONS_OF(family) pp_##family##_functions,

static const pp_function *const function_lists[] = {PP_FAMILIES(FUNCTIONS_OF)
                                                        pp_constructor_functions,
                                                    pp_wrap_functions,
                                                    pp_metamethod_functions,
                                                    pp_sort_by_functions,
                                                    pp_machine_functions,
                                                    pp_support_functions,
                                                    pp_spec_functions};

// A function's first upvalue.
typedef struct {
  const pp_function *function;
  pp_state *state;
  bool grows_stack;
} closure;

// Room for the options, the copies of lists, and the results.
enum { STACK_SLOTS = 80 };

// These make do with the slots that Lua gives every call. A finaliser that failed to grow the stack
// would never be run again, and a[i] should not double the size of a coroutine.
static bool grows_stack(const pp_function *function) {
  const char *name = function->name;
  return !(strstr(name, "__gc") || strstr(name, "__index") || strstr(name, "__newindex") ||
           strstr(name, "__len"));
}

PP_ALWAYS_INLINE pp_status run(pp_call *c, lua_State *L, const closure *self, int argument_count) {
  memset(c, 0, offsetof(pp_call, filled_length));
  c->L = L;
  c->state = self->state;
  c->function = self->function->name;
  c->context = &c->own_context;
  c->own_context.scratch_count = 0;
  c->argument_count = argument_count;
  return self->function->run(c);
}

static int report_failure(pp_call *c, pp_status status) {
  pp_error error = c->context->error;
  if (status != PP_FILE_FAULT)
    pp_raise(c, "%s", error.message);
  pp_abandon_call(c);
  lua_pushnil(c->L);
  lua_pushstring(c->L, error.message);
  return 2;
}

// A host may flush subnormals to zero, round another way or trap on a NaN. The running function
// then calls itself in the default modes, protected so that an error too restores the host's.
static PP_COLD int run_in_default_float_modes(lua_State *L) {
  lua_Debug frame;
  lua_getstack(L, 0, &frame);
  lua_getinfo(L, "f", &frame);
  lua_insert(L, 1);
  uint64_t hosts_modes = pp_float_modes();
  pp_set_float_modes(PP_DEFAULT_FLOAT_MODES);
  bool has_failed = lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0) != 0;
  pp_set_float_modes(hosts_modes);
  return has_failed ? lua_error(L) : lua_gettop(L);
}

static int run_for_lua(lua_State *L) {
  const closure *self = lua_touserdata(L, PP_CLOSURE);
  if (self->grows_stack && pp_float_modes() != PP_DEFAULT_FLOAT_MODES)
    return run_in_default_float_modes(L);
  int argument_count = lua_gettop(L);
  if (self->grows_stack && !lua_checkstack(L, STACK_SLOTS))
    return luaL_error(L, "parprim.%s: too many arguments, or not enough memory for Lua's stack",
                      self->function->name);
  pp_call call;
  pp_status status = run(&call, L, self, argument_count);
  if (status == PP_NO_MEMORY) {
    pp_abandon_call(&call);
    lua_settop(L, argument_count);
    pp_collect_garbage(&call);
    pp_drop_spare_pages();
    status = run(&call, L, self, argument_count);
  }
  if (status != PP_OK)
    return report_failure(&call, status);
  if (call.needs_finishing || call.own_context.scratch_count > 0)
    pp_finish_results(&call);
  pp_pool_end_call();
  for (int nth = 0; nth < call.result_count; nth++)
    lua_pushvalue(L, call.results[nth].index);
  for (int nth = 0; call.first_pushed_result && nth < call.pushed_results; nth++)
    lua_pushvalue(L, call.first_pushed_result + nth);
  return call.result_count + call.pushed_results;
}

// The environment is read once per process, and a fault in it fails every `require`.
static pp_status environment_status;
static pp_error environment_error;

static void read_environment(void) {
  pp_locate_plugin(getenv("PARPRIM_CUDA_PLUGIN"));
  environment_status = pp_choose_isa(getenv("PARPRIM_ISA"), "PARPRIM_ISA", &environment_error);
  if (environment_status == PP_OK)
    environment_status = pp_configure_threads(getenv("PARPRIM_MAX_THREADS"), &environment_error);
}

// Where things are on the stack while the module opens.
enum { SETTINGS = 1, ARRAY_METHODS, CORE, PUBLIC };

// Replaces the table on top of the stack by the one that it has under `key`, which may be new.
static void enter_table(lua_State *L, const char *key, size_t length) {
  lua_pushlstring(L, key, length);
  lua_rawget(L, -2);
  if (lua_isnil(L, -1)) {
    lua_pop(L, 1);
    lua_newtable(L);
    lua_pushlstring(L, key, length);
    lua_pushvalue(L, -2);
    lua_rawset(L, -4);
  }
  lua_remove(L, -2);
}

static bool is_metamethod(const pp_function *function) {
  return strstr(function->name, ".__") != NULL;
}

// Puts the closure on top of the stack in one place, and leaves it there.
static void place_closure(lua_State *L, const pp_function *function, pp_place place) {
  const char *key = function->name;
  const char *methods = place == PP_STRING_COLUMN_METHOD ? "methods" : "__index";
  if (place == PP_INTERNAL || place == PP_FUNCTION)
    lua_pushvalue(L, place == PP_INTERNAL ? CORE : PUBLIC);
  else if (place == PP_ARRAY_METHOD && !is_metamethod(function))
    lua_pushvalue(L, ARRAY_METHODS);
  else
    lua_rawgeti(L, SETTINGS, (int)place);
  if (place > PP_ARRAY_METHOD && place < PP_FUNCTION && !is_metamethod(function))
    enter_table(L, methods, strlen(methods));
  for (const char *dot; (dot = strchr(key, '.')); key = dot + 1)
    if (place == PP_FUNCTION)
      enter_table(L, key, (size_t)(dot - key));
  lua_pushvalue(L, -2);
  lua_setfield(L, -2, key);
  lua_pop(L, 1);
}

static void add_function(lua_State *L, const pp_function *function, pp_state *state) {
  *(closure *)lua_newuserdata(L, sizeof(closure)) =
      (closure){function, state, grows_stack(function)};
  lua_pushvalue(L, SETTINGS);
  lua_pushvalue(L, ARRAY_METHODS);
  lua_pushcclosure(L, run_for_lua, 3);
  bool is_both = function->place == PP_FUNCTION_AND_METHOD;
  place_closure(L, function, is_both ? PP_FUNCTION : function->place);
  if (is_both)
    place_closure(L, function, PP_ARRAY_METHOD);
  if (function->place == PP_ARRAY_METHOD && is_metamethod(function) &&
      !strstr(function->name, "__gc"))
    place_closure(L, function, PP_LAZY_METHOD);
  lua_pop(L, 1);
}

static void push_table_with_weak_keys(lua_State *L) {
  lua_newtable(L);
  lua_newtable(L);
  lua_pushliteral(L, "k");
  lua_setfield(L, -2, "__mode");
  lua_setmetatable(L, -2);
}

static void push_new_settings(lua_State *L) {
  static const char *const class_names[] = {[PP_ARRAY_CLASS] = "parprim.array",
                                            [PP_SET_CLASS] = "parprim.set",
                                            [PP_EMBEDDING_CLASS] = "parprim.embedding",
                                            [PP_BATCH_CLASS] = "parprim.embedding.batch",
                                            [PP_LAZY_CLASS] = "parprim.lazy",
                                            [PP_SCRATCH_CLASS] = "parprim.scratch",
                                            [PP_STRING_COLUMN_CLASS] = "parprim.strings"};
  lua_createtable(L, PP_STATE_SETTING, 0);
  pp_state *state = memset(lua_newuserdata(L, sizeof *state), 0, sizeof *state);
  lua_rawseti(L, -2, PP_STATE_SETTING);
  lua_pushboolean(L, false);
  lua_rawseti(L, -2, PP_SPARE_SCRATCH_SETTING);
  lua_pushboolean(L, false);
  lua_rawseti(L, -2, PP_PROGRAMS_SETTING);
  push_table_with_weak_keys(L);
  lua_rawseti(L, -2, PP_WRAPS_SETTING);
  lua_newtable(L);
  lua_setfield(L, -2, "array_methods");
  for (int class = PP_ARRAY_CLASS; class <= PP_SCRATCH_CLASS; class ++) {
    lua_newtable(L);
    state->metatables[class] = lua_topointer(L, -1);
    lua_pushstring(L, class_names[class]);
    lua_setfield(L, -2, "__name");
    lua_rawseti(L, -2, class);
  }
}

static void set_core_field(lua_State *L, const char *name, int index) {
  lua_pushvalue(L, index);
  lua_setfield(L, CORE, name);
}

__attribute__((visibility("default"))) int luaopen_parprim_core(lua_State *L);

int luaopen_parprim_core(lua_State *L) {
  static pp_once once = PP_ONCE_INIT;
  pp_run_once(&once, read_environment);
  if (environment_status != PP_OK)
    return luaL_error(L, "parprim: %s", environment_error.message);

  // The settings are kept in the registry, so that arrays outlive a reload of the module.
  lua_settop(L, 0);
  lua_pushlightuserdata(L, (void *)function_lists);
  lua_rawget(L, LUA_REGISTRYINDEX);
  bool is_first_load = lua_isnil(L, SETTINGS);
  if (is_first_load) {
    push_new_settings(L);
    lua_replace(L, SETTINGS);
  }
  lua_getfield(L, SETTINGS, "array_methods");
  lua_newtable(L);
  lua_newtable(L);
  lua_rawgeti(L, SETTINGS, PP_STATE_SETTING);
  pp_state *state = lua_touserdata(L, -1);
  for (size_t list = 0; list < PP_COUNT_OF(function_lists); list++)
    for (const pp_function *function = function_lists[list]; function->name; function++)
      if (is_first_load || !is_metamethod(function)) // LuaJIT's own may have replaced some
        add_function(L, function, state);

  lua_getfield(L, PUBLIC, "threading");
  lua_pushinteger(L, PP_DEFAULT_TABLES_PER_THREAD);
  lua_setfield(L, -2, "DEFAULT_TABLES_PER_THREAD");
  lua_pushinteger(L, PP_CHUNK);
  set_core_field(L, "CHUNK", -1);
  lua_rawgeti(L, SETTINGS, PP_ARRAY_CLASS);
  set_core_field(L, "array_metatable", -1);
  set_core_field(L, "array_methods", ARRAY_METHODS);
  set_core_field(L, "settings", SETTINGS);
  set_core_field(L, "public", PUBLIC);

  lua_pushlightuserdata(L, (void *)function_lists);
  lua_pushvalue(L, SETTINGS);
  lua_rawset(L, LUA_REGISTRYINDEX);
  lua_pushvalue(L, CORE);
  return 1;
}
