// A set's userdata is a pp_set. Its user value is a table that lua/parprim/set.lua fills.
#include "binding/families.h"
#include "set/ops.h"

static pp_set *set_argument(pp_call *call, int index) {
  pp_set *set = pp_to_userdata(call->L, index, PP_SET_METATABLE);
  if (!set)
    pp_raise(call, "self must be a set, got %s; call it as set:method(...)",
             pp_describe(call->L, index).text);
  if (set->words.ownership == PP_BLANK)
    pp_raise(call, "the set was freed");
  return set;
}

// (function, keys, details) -> set
static pp_status build(pp_call *call) {
  lua_State *L = call->L;
  luaL_checktype(L, 3, LUA_TTABLE);
  pp_pay_collector_debt(L, pp_collector_of(L));
  pp_set *set = lua_newuserdata(L, sizeof *set);
  *set = (pp_set){0};
  lua_pushvalue(L, PP_SET_METATABLE);
  lua_setmetatable(L, -2);
  lua_pushvalue(L, 3);
  lua_setuservalue(L, -2);
  PP_TRY(pp_set_build(set, pp_array_argument(call, 2, "keys"), &call->context));
  pp_add_collector_debt(pp_collector_of(L), (int64_t)pp_set_bytes(set));
  return PP_OK;
}

// (function, set) -> details
static pp_status details(pp_call *call) {
  set_argument(call, 2);
  lua_getuservalue(call->L, 2);
  return PP_OK;
}

// (function, set, values, out?)
static pp_status contains(pp_call *call) {
  pp_push_result(call, 4);
  return pp_set_contains(set_argument(call, 2), pp_array_argument(call, 3, "values"),
                         pp_result(call, 1), &call->context);
}

// (function, set, values, base?, out?)
static pp_status find(pp_call *call) {
  int base = pp_optional_base(call, 4);
  pp_push_result(call, 5);
  return pp_set_find(set_argument(call, 2), pp_array_argument(call, 3, "values"), base,
                     pp_result(call, 1), &call->context);
}

// (function, set, number, rounds, base?) -> position or nil
static pp_status find_one(pp_call *call) {
  lua_State *L = call->L;
  int base = pp_optional_base(call, 5);
  pp_dtype dtype = set_argument(call, 2)->dtype;
  pp_scalar value;
  if (lua_type(L, 3) == LUA_TSTRING || !pp_to_element(L, 3, dtype, &value) ||
      value.kind == PP_SCALAR_BOOL)
    pp_raise(call, "x must be a number, a string, a list or an array, got %s",
             pp_describe(L, 3).text);
  if (lua_toboolean(L, 4))
    value = pp_rounded_to(dtype, value);
  int64_t position;
  PP_TRY(pp_set_find_one(set_argument(call, 2), value, &position, &call->context));
  if (position < 0)
    lua_pushnil(L);
  else
    pp_push_integer(call, position + base);
  return PP_OK;
}

// (function, values, keys, method?, with_stats, out?) -> found, method, operations, comparisons
static pp_status isin(pp_call *call) {
  static const char *const methods[] = {"auto", "hash", "linear", NULL};
  lua_State *L = call->L;
  pp_search_method method = (pp_search_method)pp_optional_choice(call, 4, "method", methods);
  pp_search_counts counts = {0};
  pp_push_result(call, 6);
  PP_TRY(pp_isin(pp_array_argument(call, 2, "values"), pp_array_argument(call, 3, "keys"), &method,
                 lua_toboolean(L, 5) ? &counts : NULL, pp_result(call, 1), &call->context));
  pp_release_scratch(&call->context, 0);
  lua_pushstring(L, methods[method]);
  pp_push_integer(call, counts.operations);
  pp_push_integer(call, counts.comparisons);
  return PP_OK;
}

const pp_binding pp_set_bindings[] = {{"set_build", build},
                                      {"set_details", details},
                                      {"set_contains", contains},
                                      {"set_find", find},
                                      {"set_find_one", find_one},
                                      {"isin", isin},
                                      {0}};

static int length(lua_State *L) {
  pp_call call;
  pp_begin_call(&call, L, "set");
  pp_push_integer(&call, set_argument(&call, 1)->distinct);
  return 1;
}

static int finalise(lua_State *L) {
  pp_set *set = pp_to_userdata(L, 1, PP_SET_METATABLE);
  if (!set) {
    pp_call call;
    pp_begin_call(&call, L, "set");
    set = set_argument(&call, 1);
  }
  pp_set_release(set);
  return 0;
}

const luaL_Reg pp_set_metamethods[] = {{"__len", length}, {"__gc", finalise}, {0}};
