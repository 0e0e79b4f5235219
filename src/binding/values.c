#include "binding/values.h"

#include <inttypes.h>

#include "binding/box.h"
#include "device/device.h"

// C cannot tell one cdata from another, or make one: the hooks are lua/parprim/ffi/boxed.lua.
static bool push_hook(lua_State *L, const char *name) {
  lua_getfield(L, PP_SETTINGS, name);
  if (lua_isfunction(L, -1))
    return true;
  lua_pop(L, 1);
  return false;
}

static bool unbox(lua_State *L, int index, pp_scalar *value) {
  index = index < 0 ? lua_gettop(L) + 1 + index : index;
  if (!push_hook(L, "boxed_is_unsigned"))
    return false;
  lua_pushvalue(L, index);
  lua_call(L, 1, 1);
  bool is_integer = !lua_isnil(L, -1), is_unsigned = lua_toboolean(L, -1);
  lua_pop(L, 1);
  if (is_integer) {
    uint64_t bits = *(const uint64_t *)lua_topointer(L, index);
    *value = is_unsigned ? pp_unsigned_scalar(bits) : pp_integer_scalar((int64_t)bits);
  }
  return is_integer;
}

bool pp_to_number(lua_State *L, int index, pp_scalar *value) {
  int type = lua_type(L, index);
  if (type != LUA_TNUMBER)
    return type == PP_LUA_TCDATA && unbox(L, index, value);
#if PP_LUA_HAS_INTEGERS
  if (lua_isinteger(L, index)) {
    *value = pp_integer_scalar(lua_tointeger(L, index));
    return true;
  }
#endif
  *value = pp_float_scalar(lua_tonumber(L, index));
  return true;
}

bool pp_to_element(lua_State *L, int index, pp_dtype dtype, pp_scalar *value) {
  if (pp_to_number(L, index, value)) {
    if (PP_LUA_HAS_INTEGERS && dtype == PP_UINT64 && value->kind == PP_SCALAR_INT)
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

pp_scalar pp_rounded_to(pp_dtype dtype, pp_scalar value) {
  pp_element rounded;
  pp_store_float(dtype, &rounded, 0, value);
  return pp_scalar_load(dtype, &rounded, 0);
}

static void push_whole(pp_call *call, pp_scalar value, bool is_unsigned) {
  lua_State *L = call->L;
  if (PP_LUA_HAS_INTEGERS) {
    lua_pushinteger(L, value.integer);
  } else if (value.kind == PP_SCALAR_INT && value.integer >= -PP_MAX_EXACT_INTEGER &&
             value.integer <= PP_MAX_EXACT_INTEGER) {
    lua_pushnumber(L, (lua_Number)value.integer);
  } else if (push_hook(L, "new_boxed")) {
    lua_pushboolean(L, is_unsigned);
    lua_call(L, 1, 1);
    *(uint64_t *)lua_topointer(L, -1) = value.bits;
  } else {
    pp_raise(call,
             "%s is beyond 2^53, which this Lua cannot hold exactly (an array's tostrings() can "
             "show such values)",
             pp_decimal(value).text);
  }
}

void pp_push_element(pp_call *call, pp_scalar value, pp_dtype dtype) {
  pp_release_scratch(&call->context, 0);
  if (value.kind == PP_SCALAR_BOOL)
    lua_pushboolean(call->L, value.integer != 0);
  else if (value.kind == PP_SCALAR_FLOAT) // some runtimes keep other types in a NaN's payload
    lua_pushnumber(call->L, isnan(value.real) ? NAN : value.real);
  else
    push_whole(call, value, dtype == PP_UINT64);
}

void pp_push_integer(pp_call *call, int64_t value) {
  pp_release_scratch(&call->context, 0);
  push_whole(call, pp_integer_scalar(value), false);
}

static pp_description quote(const char *text, size_t length) {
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

pp_description pp_describe(lua_State *L, int index) {
  pp_description result = {"nil"};
  pp_scalar value;
  if (lua_type(L, index) == LUA_TSTRING) {
    size_t length;
    const char *text = lua_tolstring(L, index, &length);
    return quote(text, length);
  }
  if (pp_to_element(L, index, PP_FLOAT64, &value))
    snprintf(result.text, sizeof result.text, "%s", pp_decimal(value).text);
  else if (pp_to_userdata(L, index, PP_ARRAY_METATABLE))
    return (pp_description){"an array"};
  else if (pp_to_userdata(L, index, PP_SET_METATABLE))
    return (pp_description){"a set"};
  else if (!lua_isnoneornil(L, index))
    snprintf(result.text, sizeof result.text, "a %s", luaL_typename(L, index));
  return result;
}

pp_scalar pp_element_argument(pp_call *call, int index, const char *name, pp_dtype dtype) {
  pp_scalar value;
  if (!pp_to_element(call->L, index, dtype, &value))
    pp_raise(call, "%s is %s, which %s cannot hold", name, pp_describe(call->L, index).text,
             pp_dtype_name(dtype));
  return value;
}

const pp_scalar *pp_optional_element(pp_call *call, int index, const char *name, pp_dtype dtype,
                                     pp_scalar *room) {
  if (lua_isnil(call->L, index))
    return NULL;
  *room = pp_element_argument(call, index, name, dtype);
  return room;
}

static bool to_whole(lua_State *L, int index, pp_scalar *value) {
  return pp_to_number(L, index, value) &&
         (pp_scalar_make_integer(value, PP_EXACT) ||
          (isfinite(value->real) && value->real == floor(value->real)));
}

pp_scalar pp_whole_argument(pp_call *call, int index, const char *name) {
  pp_scalar value;
  if (!to_whole(call->L, index, &value))
    pp_raise(call, "%s must be a whole number, got %s", name, pp_describe(call->L, index).text);
  return value;
}

static pp_text bound_text(int64_t bound) {
  pp_text result = pp_decimal(pp_integer_scalar(bound));
  if (bound > INT32_MAX && (bound & (bound - 1)) == 0)
    snprintf(result.text, sizeof result.text, "2^%d", __builtin_ctzll((uint64_t)bound));
  return result;
}

int64_t pp_integer_argument(pp_call *call, int index, const char *name, int64_t min, int64_t max) {
  pp_scalar value;
  if (to_whole(call->L, index, &value)) {
    int64_t integer = value.kind == PP_SCALAR_INT      ? value.integer
                      : pp_scalar_to_double(value) < 0 ? INT64_MIN
                                                       : INT64_MAX;
    if (integer >= min && integer <= max)
      return integer;
  }
  pp_description got = pp_describe(call->L, index);
  if (max != INT64_MAX)
    pp_raise(call, "%s must be a whole number from %s to %s, got %s", name, bound_text(min).text,
             bound_text(max).text, got.text);
  if (min != INT64_MIN)
    pp_raise(call, "%s must be a whole number of at least %" PRId64 ", got %s", name, min,
             got.text);
  pp_raise(call, "%s must be a whole number, got %s", name, got.text);
}

int64_t pp_optional_integer(pp_call *call, int index, const char *name, int64_t min, int64_t max,
                            int64_t otherwise) {
  return lua_isnil(call->L, index) ? otherwise : pp_integer_argument(call, index, name, min, max);
}

int64_t pp_length_argument(pp_call *call, int index) {
  return pp_integer_argument(call, index, "the length n", 0, PP_MAX_LENGTH);
}

int pp_optional_base(pp_call *call, int index) {
  return (int)pp_optional_integer(call, index, "base", 0, 1, 1);
}

const char *pp_text_argument(pp_call *call, int index, const char *name) {
  if (lua_type(call->L, index) != LUA_TSTRING)
    pp_raise(call, "%s must be a string, got %s", name, pp_describe(call->L, index).text);
  size_t length;
  const char *text = lua_tolstring(call->L, index, &length);
  if (strlen(text) != length)
    pp_raise(call, "%s must hold no zero byte, got %s", name, pp_describe(call->L, index).text);
  return text;
}

int pp_choice_argument(pp_call *call, int index, const char *name, const char *const *choices) {
  if (lua_type(call->L, index) == LUA_TSTRING) {
    const char *text = pp_text_argument(call, index, name);
    for (int choice = 0; choices[choice]; choice++)
      if (strcmp(text, choices[choice]) == 0)
        return choice;
  }
  char listed[256] = "";
  for (int choice = 0; choices[choice]; choice++) {
    size_t used = strlen(listed);
    const char *separator = choice == 0 ? "" : choices[choice + 1] ? ", " : " or ";
    snprintf(listed + used, sizeof listed - used, "%s\"%s\"", separator, choices[choice]);
  }
  pp_raise(call, "%s must be %s, got %s", name, listed, pp_describe(call->L, index).text);
}

int pp_optional_choice(pp_call *call, int index, const char *name, const char *const *choices) {
  return lua_isnil(call->L, index) ? 0 : pp_choice_argument(call, index, name, choices);
}

pp_dtype pp_dtype_argument(pp_call *call, int index) {
  const char *names[PP_DTYPE_COUNT + 1] = {0};
  for (int dtype = 0; dtype < PP_DTYPE_COUNT; dtype++)
    names[dtype] = pp_dtype_name((pp_dtype)dtype);
  return (pp_dtype)pp_choice_argument(call, index, "dtype", names);
}

pp_dtype pp_optional_dtype(pp_call *call, int index, pp_dtype otherwise) {
  return lua_isnil(call->L, index) ? otherwise : pp_dtype_argument(call, index);
}

int pp_optional_device(pp_call *call, int index, int otherwise) {
  int device = otherwise;
  if (!lua_isnil(call->L, index) && pp_device_open(pp_text_argument(call, index, "device"), &device,
                                                   &call->context.error) != PP_OK)
    pp_raise_message(call, call->context.error.message);
  return device;
}
