// An array's `a[i]`, `a[i] = v`, `#a`, fields and text. Under LuaJIT's compiler,
// lua/parprim/ffi/elements.lua stands in for the first three. A lazy array shares them, and none
// computes it.
#include "array/lua_indexing.h"
#include "array/ops.h"
#include "lua/signature.h"

static pp_argument self(pp_call *c) {
  c->function = "array";
  return pp_positional(c, 1, "the array");
}

// Has the dtype, the length and the device.
static const pp_array *shape(pp_call *c) {
  const pp_expression *source;
  const pp_array *array = pp_input_uncomputed(c, self(c), &source);
  if (!array)
    pp_refuse_argument(c, self(c), "an array");
  return array;
}

static bool key_is(lua_State *L, const char *name) {
  return lua_rawlen(L, 2) == strlen(name) && strcmp(lua_tostring(L, 2), name) == 0;
}

static pp_status get_field(pp_call *c) {
  lua_State *L = c->L;
  lua_pushvalue(L, 2);
  lua_rawget(L, PP_ARRAY_METHODS);
  if (!lua_isnil(L, -1))
    return pp_return(c);
  if (key_is(L, "dtype"))
    lua_pushstring(L, pp_dtype_name(shape(c)->dtype));
  else if (key_is(L, "device"))
    lua_pushstring(L, pp_device_name(shape(c)->device).text);
  return pp_return(c);
}

static pp_status get(pp_call *c) {
  if (pp_positional(c, 2, "the key").type == LUA_TSTRING)
    return get_field(c);
  const pp_array *a = pp_stored_input(c, self(c), "indexed");
  int64_t index = c->argument_count < 2
                      ? -1
                      : pp_index_of_key(c, a->length, "use a:select(mask) or a:gather(positions)");
  if (index < 0) {
    lua_pushnil(c->L);
    return pp_return(c);
  }
  pp_scalar value;
  PP_TRY(pp_read_element(a, index, &value, pp_ready(c)));
  pp_push_element(c, value, a->dtype);
  return pp_return(c);
}

static pp_status set(pp_call *c) {
  lua_settop(c->L, 3);
  const pp_array *a = pp_stored_input(c, self(c), "written to");
  int64_t index = pp_index_of_key(
      c, a->length, "use pp.where(mask, values, a, {out = a}) or a:scatter(positions, values)");
  if (index < 0)
    pp_raise(c, "cannot write at %s: it is out of range for an array of length %" PRId64,
             pp_describe(c, 2).text, a->length);
  pp_scalar value;
  if (!pp_to_element(c, 3, a->dtype, &value))
    pp_raise(c, "the value for a%s is %s, which %s cannot hold", pp_subscript(index).text,
             pp_describe(c, 3).text, pp_dtype_name(a->dtype));
  return pp_write_element(a, index, value, pp_ready(c));
}

static pp_status length(pp_call *c) {
  return pp_return_integer(c, shape(c)->length);
}

// Debuggers and test runners call this on anything, so a freed array is no error.
static pp_status to_string(pp_call *c) {
  enum { SHOWN = 8 };
  const pp_box *box = pp_to_box(c, self(c));
  if (box && *box->root_ownership == PP_BLANK) {
    lua_pushliteral(c->L, "freed array");
    return pp_return(c);
  }
  const pp_lazy *lazy = pp_to_lazy(c, self(c));
  const pp_array *a = lazy ? &lazy->shape : shape(c);
  char text[(SHOWN + 2) * (sizeof(pp_text) + 2)];
  int used =
      sprintf(text, "%s%s[%" PRId64 "]", lazy ? "lazy " : "", pp_dtype_name(a->dtype), a->length);
  if (a->device != PP_CPU)
    used += sprintf(text + used, " on %s", pp_device_name(a->device).text);
  if (lazy) {
    lua_pushstring(c->L, text);
    return pp_return(c);
  }
  used += sprintf(text + used, " {");
  for (int64_t index = 0; index < pp_min(a->length, SHOWN); index++) {
    pp_scalar value;
    PP_TRY(pp_read_element(a, index, &value, c->context));
    used += sprintf(text + used, "%s%s", index ? ", " : "", pp_brief_decimal(value, a->dtype).text);
  }
  sprintf(text + used, "%s}", a->length > SHOWN ? ", ..." : "");
  lua_pushstring(c->L, text);
  return pp_return(c);
}

const pp_function pp_metamethod_functions[] = {{"array.__index", get, PP_ARRAY_METHOD},
                                               {"array.__newindex", set, PP_ARRAY_METHOD},
                                               {"array.__len", length, PP_ARRAY_METHOD},
                                               {"array.__tostring", to_string, PP_ARRAY_METHOD},
                                               {0}};
