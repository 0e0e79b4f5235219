// An array's `a[i]`, `a[i] = v`, `#a`, fields and finaliser.
#include "array/ops.h"
#include "binding/families.h"

// From 0, or -1 for a key that is no position of any array.
static int64_t index_of_key(lua_State *L) {
  pp_scalar key;
  bool is_whole = pp_to_number(L, 2, &key) && pp_scalar_make_integer(&key, PP_EXACT);
  return is_whole && key.integer > 0 ? key.integer - 1 : -1;
}

static bool key_is(lua_State *L, const char *name) {
  return lua_rawlen(L, 2) == strlen(name) && strcmp(lua_tostring(L, 2), name) == 0;
}

static int get_field(pp_call *call) {
  lua_State *L = call->L;
  lua_pushvalue(L, 2);
  lua_rawget(L, PP_ARRAY_METHODS);
  if (!lua_isnil(L, -1))
    return 1;
  if (key_is(L, "dtype"))
    lua_pushstring(L, pp_dtype_name(pp_array_argument(call, 1, "the array")->dtype));
  else if (key_is(L, "device"))
    lua_pushstring(L, pp_device_name(pp_array_argument(call, 1, "the array")->device).text);
  return 1;
}

static int get(lua_State *L) {
  pp_call call;
  pp_begin_call(&call, L, "array");
  if (lua_type(L, 2) == LUA_TSTRING)
    return get_field(&call);
  int64_t index = index_of_key(L);
  const pp_array *array = pp_array_argument(&call, 1, "the array");
  pp_scalar value;
  if (index < 0 || index >= array->length)
    lua_pushnil(L);
  else if (pp_read_element(array, index, &value, &call.context) == PP_OK)
    pp_push_element(&call, value, array->dtype);
  else
    pp_raise_message(&call, call.context.error.message);
  return 1;
}

static int set(lua_State *L) {
  pp_call call;
  pp_begin_call(&call, L, "array");
  int64_t index = index_of_key(L);
  const pp_array *array = pp_array_argument(&call, 1, "the array");
  if (index < 0 || index >= array->length)
    pp_raise(&call, "cannot write at %s: it is out of range for an array of length %" PRId64,
             pp_describe(L, 2).text, array->length);
  pp_scalar value;
  if (!pp_to_element(L, 3, array->dtype, &value))
    pp_raise(&call, "the value for a%s is %s, which %s cannot hold", pp_subscript(index).text,
             pp_describe(L, 3).text, pp_dtype_name(array->dtype));
  // Reading a boxed value ran Lua code.
  if (pp_write_element(pp_array_argument(&call, 1, "the array"), index, value, &call.context) !=
      PP_OK)
    pp_raise_message(&call, call.context.error.message);
  return 0;
}

static int length(lua_State *L) {
  pp_call call;
  pp_begin_call(&call, L, "array");
  pp_push_integer(&call, pp_array_argument(&call, 1, "the array")->length);
  return 1;
}

static int finalise(lua_State *L) {
  pp_box *box = pp_to_userdata(L, 1, PP_ARRAY_METATABLE);
  if (!box) {
    pp_call call;
    pp_begin_call(&call, L, "array");
    box = pp_box_argument(&call, 1, "the array");
  }
  pp_free_box(box);
  return 0;
}

// Debuggers and test runners call this on anything, so a freed array is no error.
static int to_string(lua_State *L) {
  enum { SHOWN = 8 };
  pp_call call;
  pp_begin_call(&call, L, "array");
  const pp_box *box = pp_to_userdata(L, 1, PP_ARRAY_METATABLE);
  if (box && *box->root_ownership == PP_BLANK) {
    lua_pushliteral(L, "freed array");
    return 1;
  }
  const pp_array *array = pp_array_argument(&call, 1, "the array");
  char text[(SHOWN + 2) * (sizeof(pp_text) + 2)];
  int used = sprintf(text, "%s[%" PRId64 "] ", pp_dtype_name(array->dtype), array->length);
  if (array->device != PP_CPU)
    used += sprintf(text + used, "on %s ", pp_device_name(array->device).text);
  used += sprintf(text + used, "{");
  for (int64_t index = 0; index < pp_min(array->length, SHOWN); index++) {
    pp_scalar value;
    if (pp_read_element(array, index, &value, &call.context) != PP_OK)
      pp_raise_message(&call, call.context.error.message);
    used +=
        sprintf(text + used, "%s%s", index ? ", " : "", pp_brief_decimal(value, array->dtype).text);
  }
  sprintf(text + used, "%s}", array->length > SHOWN ? ", ..." : "");
  lua_pushstring(L, text);
  return 1;
}

const luaL_Reg pp_array_metamethods[] = {{"__index", get},   {"__newindex", set},
                                         {"__len", length},  {"__tostring", to_string},
                                         {"__gc", finalise}, {0}};
