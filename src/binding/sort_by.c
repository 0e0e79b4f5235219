// Lists whose items are ordered by keys and then moved as they are. The `keys` functions give nil
// for anything unusual, and lua/parprim/keys.lua then does the work or names the fault.
#include "binding/families.h"
#include "binding/lists.h"
#include "sort/cpu_strings.h"

// (function, name, list) -> a copy, and its length
static pp_status copy_list(pp_call *call) {
  lua_State *L = call->L;
  int length = (int)pp_survey_list(call, 3, luaL_checkstring(L, 2)).length;
  lua_createtable(L, length, 0);
  for (int position = 1; position <= length; position++) {
    lua_rawgeti(L, 3, position);
    lua_rawseti(L, -2, position);
  }
  lua_pushinteger(L, length);
  return PP_OK;
}

// (function, items, positions, list?) -> that list or a new one, holding the items at those
// positions
static pp_status take_items(pp_call *call) {
  lua_State *L = call->L;
  luaL_checktype(L, 2, LUA_TTABLE);
  if (lua_istable(L, 4))
    lua_pushvalue(L, 4);
  else
    lua_createtable(L, (int)pp_array_argument(call, 3, "positions")->length, 0);
  const pp_array *positions = pp_array_argument(call, 3, "positions");
  luaL_argcheck(L, positions->dtype == PP_INT64 && positions->device == PP_CPU, 3, "not positions");
  for (int at = 0; at < positions->length; at++) {
    lua_rawgeti(L, 2, (int)((const int64_t *)positions->data)[at]);
    lua_rawseti(L, -2, at + 1);
  }
  return PP_OK;
}

// From (function, items, count, field?): pushes an item and its raw field, or only the item if no
// field is named. Gives the type of the last, or none if the item can have no fields.
static int push_key(lua_State *L, int position, bool has_field) {
  lua_rawgeti(L, 2, position);
  if (has_field) {
    if (!lua_istable(L, -1))
      return LUA_TNONE;
    lua_pushvalue(L, 4);
    lua_rawget(L, -2);
  }
  return lua_type(L, -1);
}

static int count_argument(pp_call *call) {
  luaL_checktype(call->L, 2, LUA_TTABLE);
  return (int)pp_integer_argument(call, 3, "the length", 0, INT32_MAX - 1);
}

static pp_status give_nil(pp_call *call) {
  lua_pushnil(call->L);
  pp_drop_scratch(call);
  return PP_OK;
}

// (function, items, count, field?) -> float64 keys
static pp_status number_keys(pp_call *call) {
  lua_State *L = call->L;
  int count = count_argument(call);
  bool has_field = !lua_isnil(L, 4);
  pp_array *array = pp_new_array(call);
  PP_TRY(pp_array_allocate(array, PP_FLOAT64, count, PP_CPU, &call->context.error));
  double *keys = array->data;
  for (int at = 0; at < count; at++) {
    if (push_key(L, at + 1, has_field) != LUA_TNUMBER)
      return give_nil(call);
    keys[at] = lua_tonumber(L, -1);
#if PP_LUA_HAS_INTEGERS
    if (fabs(keys[at]) >= (double)PP_MAX_EXACT_INTEGER && lua_isinteger(L, -1))
      return give_nil(call);
#endif
    lua_pop(L, 1 + has_field);
  }
  return PP_OK;
}

// (function, items, count, field?) -> int64 keys that are ordered as the strings are
// No Lua code runs between reading the strings and ranking them, so none can be collected.
static pp_status string_keys(pp_call *call) {
  lua_State *L = call->L;
  int count = count_argument(call);
  bool has_field = !lua_isnil(L, 4);
  pp_array *ranks = pp_new_array(call), *room = pp_new_array(call);
  PP_TRY(pp_array_allocate(ranks, PP_INT64, count, PP_CPU, &call->context.error));
  PP_TRY(pp_array_allocate(room, PP_UINT8, count * (int64_t)sizeof(pp_byte_string), PP_CPU,
                           &call->context.error));
  pp_byte_string *strings = room->data;
  for (int at = 0; at < count; at++) {
    if (push_key(L, at + 1, has_field) != LUA_TSTRING)
      return give_nil(call);
    strings[at].bytes = lua_tolstring(L, -1, &strings[at].length);
    lua_pop(L, 1 + has_field);
  }
  PP_TRY(pp_string_sort_keys(strings, count, ranks->data, &call->context.error));
  pp_array_release(room);
  lua_pop(L, 1);
  return PP_OK;
}

const pp_binding pp_sort_by_bindings[] = {{"copy_list", copy_list},
                                          {"take_items", take_items},
                                          {"number_keys", number_keys},
                                          {"string_keys", string_keys},
                                          {0}};
