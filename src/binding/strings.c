// Strings are looked up by their addresses: Lua keeps one copy of each, so equal strings share one.
// Lua 5.2 and later do that only for short strings. A table of the long keys then picks one copy.
#include "binding/families.h"
#include "binding/lists.h"

static bool is_kept_once(lua_State *L, size_t length) {
#if LUA_VERSION_NUM == 501
  return true;
#else
  enum { USUAL_LIMIT = 40 };
  // The limit is a build option of Lua's, so see whether the usual one holds.
  static _Atomic int limit = -1;
  if (limit < 0) {
    const char sample[USUAL_LIMIT] = "";
    const char *first = lua_pushlstring(L, sample, sizeof sample);
    limit = first == lua_pushlstring(L, sample, sizeof sample) ? USUAL_LIMIT : 0;
    lua_pop(L, 2);
  }
  return length <= (size_t)limit;
#endif
}

// The address that stands for the string on top of the stack, which is popped.
static int64_t pop_address(lua_State *L, int long_keys, bool is_key) {
  size_t length;
  const char *address = lua_tolstring(L, -1, &length);
  if (!is_kept_once(L, length)) {
    lua_pushvalue(L, -1);
    lua_rawget(L, long_keys);
    if (!lua_isnil(L, -1)) {
      address = lua_tostring(L, -1);
    } else if (is_key) {
      lua_pushvalue(L, -2);
      lua_pushvalue(L, -1);
      lua_rawset(L, long_keys);
    }
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
  return (int64_t)(intptr_t)address;
}

// (function, name, list, long_keys, are_keys) -> an int64 array
// The addresses mean something only while the strings live.
static pp_status string_addresses(pp_call *call) {
  lua_State *L = call->L;
  const char *name = luaL_checkstring(L, 2);
  int64_t length = pp_survey_list(call, 3, name).length;
  luaL_checktype(L, 4, LUA_TTABLE);
  bool are_keys = lua_toboolean(L, 5);
  pp_array *array = pp_new_array(call);
  PP_TRY(pp_array_allocate(array, PP_INT64, length, PP_CPU, &call->context.error));
  for (int index = 0; index < length; index++) {
    lua_rawgeti(L, 3, index + 1);
    if (lua_type(L, -1) != LUA_TSTRING)
      pp_refuse_item(call, name, index, "not a string");
    ((int64_t *)array->data)[index] = pop_address(L, 4, are_keys);
  }
  return PP_OK;
}

// (function, string, long_keys) -> a number
static pp_status string_address(pp_call *call) {
  luaL_checktype(call->L, 2, LUA_TSTRING);
  luaL_checktype(call->L, 3, LUA_TTABLE);
  lua_pushvalue(call->L, 2);
  pp_push_integer(call, pop_address(call->L, 3, false));
  return PP_OK;
}

const pp_binding pp_string_bindings[] = {
    {"string_addresses", string_addresses}, {"string_address", string_address}, {0}};
