#include "lua/values.h"

// C cannot tell one cdata from another, so it asks lua/parprim/ffi/boxed.lua. Gives the answer as
// 1 or 0, or -1 for nil.
static int ask_about_cdata(pp_call *c, const char *hook, int index) {
  lua_State *L = c->L;
  index = index < 0 ? lua_gettop(L) + 1 + index : index;
  if (!pp_push_hook(c, hook))
    return -1;
  lua_pushvalue(L, index);
  lua_call(L, 1, 1);
  int answer = lua_isnil(L, -1) ? -1 : lua_toboolean(L, -1);
  lua_pop(L, 1);
  return answer;
}

bool pp_is_null_pointer(pp_call *c, int index) {
  return ask_about_cdata(c, "is_null", index) == 1;
}

bool pp_is_boxed_unsigned(pp_call *c, int index) {
  return ask_about_cdata(c, "boxed_is_unsigned", index) == 1;
}

static bool unbox(pp_call *c, int index, pp_scalar *value) {
  int is_unsigned = ask_about_cdata(c, "boxed_is_unsigned", index);
  if (is_unsigned < 0)
    return false;
  uint64_t bits = *(const uint64_t *)lua_topointer(c->L, index);
  *value = is_unsigned ? pp_unsigned_scalar(bits) : pp_integer_scalar((int64_t)bits);
  return true;
}

bool pp_to_number(pp_call *c, int index, pp_scalar *value) {
  lua_State *L = c->L;
#if PP_LUA_HAS_INTEGERS
  if (lua_isinteger(L, index)) {
    *value = pp_integer_scalar(lua_tointeger(L, index));
    return true;
  }
#endif
  int type = lua_type(L, index);
  if (type != LUA_TNUMBER)
    return type == PP_LUA_TCDATA && unbox(c, index, value);
  *value = pp_float_scalar(lua_tonumber(L, index));
  return true;
}

bool pp_to_operand(pp_call *c, int index, pp_dtype dtype, bool is_ordered, pp_scalar *value) {
  lua_State *L = c->L;
  if (pp_to_number(c, index, value)) {
    if (PP_LUA_HAS_INTEGERS && dtype == PP_UINT64 && value->kind == PP_SCALAR_INT &&
        (!is_ordered || pp_is_wide_integer(*value)))
      *value = pp_unsigned_scalar(value->bits);
    return true;
  }
  if (lua_isboolean(L, index)) {
    *value = pp_bool_scalar(lua_toboolean(L, index));
    return true;
  }
  if (lua_type(L, index) != LUA_TSTRING || !pp_is_integer(dtype))
    return false;
  size_t length;
  const char *text = lua_tolstring(L, index, &length);
  return pp_parse_integer(text, length, value);
}

static void push_whole(pp_call *c, pp_scalar value, bool is_unsigned) {
  lua_State *L = c->L;
  if (PP_LUA_HAS_INTEGERS) {
    lua_pushinteger(L, value.integer);
  } else if (value.kind == PP_SCALAR_INT && value.integer >= -PP_MAX_EXACT_INTEGER &&
             value.integer <= PP_MAX_EXACT_INTEGER) {
    lua_pushnumber(L, (lua_Number)value.integer);
  } else if (pp_push_hook(c, "new_boxed")) {
    lua_pushboolean(L, is_unsigned);
    lua_call(L, 1, 1);
    *(uint64_t *)lua_topointer(L, -1) = value.bits;
  } else {
    pp_raise(c,
             "%s is beyond 2^53, which this Lua cannot hold exactly (an array's tostrings() can "
             "show such values)",
             pp_decimal(value).text);
  }
}

void pp_push_element(pp_call *c, pp_scalar value, pp_dtype dtype) {
  if (value.kind == PP_SCALAR_BOOL)
    lua_pushboolean(c->L, value.integer != 0);
  else if (value.kind == PP_SCALAR_FLOAT) // some runtimes keep other types in a NaN's payload
    lua_pushnumber(c->L, isnan(value.real) ? NAN : value.real);
  else
    push_whole(c, value, dtype == PP_UINT64);
}

void pp_push_integer(pp_call *c, int64_t value) {
  push_whole(c, pp_integer_scalar(value), false);
}

pp_description pp_quote(pp_byte_string string) {
  const char *text = string.bytes;
  const size_t length = string.length;
  enum { SHOWN = 40 };
  pp_description result = {"\""};
  size_t used = 1, at = 0;
  // Never stops inside a UTF-8 character, for which there is room.
  for (; at < length && used < SHOWN + ((text[at] & 0xc0) == 0x80 ? 4U : 0U); at++) {
    unsigned char byte = (unsigned char)text[at];
    used += (size_t)snprintf(result.text + used, sizeof result.text - used,
                             byte < ' ' ? "\\%03d" : "%c", byte);
  }
  snprintf(result.text + used, sizeof result.text - used, "%s\"", at < length ? "..." : "");
  return result;
}

pp_description pp_describe(pp_call *c, int index) {
  lua_State *L = c->L;
  pp_description result = {"nil"};
  if (index == 0 || lua_isnoneornil(L, index))
    return result;
  if (lua_type(L, index) == LUA_TSTRING) {
    size_t length;
    const char *text = lua_tolstring(L, index, &length);
    return pp_quote((pp_byte_string){text, length});
  }
  pp_scalar value;
  if (pp_to_element(c, index, PP_FLOAT64, &value))
    snprintf(result.text, sizeof result.text, "%s", pp_decimal(value).text);
  else if (pp_to_object(c, index, PP_ARRAY_CLASS))
    result = (pp_description){"an array"};
  else if (pp_to_object(c, index, PP_LAZY_CLASS))
    result = (pp_description){"a lazy array"};
  else if (pp_to_object(c, index, PP_STRING_COLUMN_CLASS))
    result = (pp_description){"a string column"};
  else if (pp_to_object(c, index, PP_SET_CLASS))
    result = (pp_description){"a set"};
  else
    snprintf(result.text, sizeof result.text, "a %s", luaL_typename(L, index));
  return result;
}
