// What the functions that are written in Lua need, to check their arguments as all others do.
#include "lua/signature.h"

// (function, message)
static pp_status raise_error(pp_call *c) {
  pp_serve_named_function(c);
  pp_raise(c, "%s", luaL_checkstring(c->L, 2));
}

static pp_argument named_value(pp_call *c) {
  pp_serve_named_function(c);
  return pp_positional(c, 3, luaL_checkstring(c->L, 2));
}

// (function, name, value, min?, max?) -> integer
static pp_status integer(pp_call *c) {
  int64_t min = pp_integer_or(c, pp_positional(c, 4, "min"), INT64_MIN, INT64_MAX, INT64_MIN);
  int64_t max = pp_integer_or(c, pp_positional(c, 5, "max"), INT64_MIN, INT64_MAX, INT64_MAX);
  int64_t value = pp_integer(c, named_value(c), min, max);
  // Beyond 2^53 it stays as it was given, as not every Lua has another way to hold it.
  if (value > PP_MAX_EXACT_INTEGER || value < -PP_MAX_EXACT_INTEGER)
    lua_pushvalue(c->L, 3);
  else
    pp_push_integer(c, value);
  return pp_return(c);
}

// (function, names, options, ...) -> the value of each named option
static pp_status options(pp_call *c) {
  lua_State *L = c->L;
  pp_serve_named_function(c);
  luaL_checktype(L, 2, LUA_TTABLE);
  pp_options_after(c, 2);
  for (int nth = 1; nth <= pp_min((int64_t)lua_rawlen(L, 2), PP_MAX_RESULTS); nth++) {
    lua_rawgeti(L, 2, nth);
    pp_argument option = pp_option(c, luaL_checkstring(L, -1));
    if (pp_is_given(option))
      lua_pushvalue(L, option.index);
    else
      lua_pushnil(L);
    pp_return(c);
  }
  pp_ready(c);
  return PP_OK;
}

// (value) -> string
static pp_status describe(pp_call *c) {
  lua_pushstring(c->L, pp_describe(c, 1).text);
  return pp_return(c);
}

static pp_status metatable_of(pp_call *c) {
  if (!lua_getmetatable(c->L, 1))
    lua_pushnil(c->L);
  return pp_return(c);
}

// The calling function's source, which a sandbox without the debug library could not get.
static pp_status caller_source(pp_call *c) {
  lua_Debug frame;
  bool is_known = lua_getstack(c->L, 1, &frame) && lua_getinfo(c->L, "S", &frame);
  lua_pushstring(c->L, is_known ? frame.source : "");
  return pp_return(c);
}

static pp_status finalise_scratch(pp_call *c) {
  pp_context *context = pp_to_object(c, 1, PP_SCRATCH_CLASS);
  if (context && context != c->state->context_in_use)
    pp_release_scratch(context, 0);
  return PP_OK;
}

const pp_function pp_support_functions[] = {{"raise", raise_error, PP_INTERNAL},
                                            {"integer", integer, PP_INTERNAL},
                                            {"options", options, PP_INTERNAL},
                                            {"describe", describe, PP_INTERNAL},
                                            {"metatable_of", metatable_of, PP_INTERNAL},
                                            {"caller_source", caller_source, PP_INTERNAL},
                                            {"scratch.__gc", finalise_scratch, PP_SCRATCH_METHOD},
                                            {0}};
