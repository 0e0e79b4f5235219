// Finds a call's arguments by position, and its options by name. The table of options is walked
// once, and what nobody has asked for by the time of pp_ready is an error.
#ifndef PP_LUA_OPTIONS_H
#define PP_LUA_OPTIONS_H

#include "lua/values.h"

// The slow parts of the functions below.
void pp_refuse_surplus(pp_call *c, int last, int given);
void pp_walk_options(pp_call *c, int last);
pp_argument pp_inherited_option(pp_call *c, const char *name);

// A signature starts with one of these three. Each refuses surplus arguments.
PP_ALWAYS_INLINE void pp_no_options_after(pp_call *c, int last) {
  if (c->argument_count > last)
    pp_refuse_surplus(c, last, c->argument_count);
}

PP_ALWAYS_INLINE void pp_options_after(pp_call *c, int last) {
  if (c->argument_count > last)
    pp_walk_options(c, last);
}

// The last argument may be left out even when options follow.
void pp_options_after_optional(pp_call *c, int last);

static inline pp_argument pp_left_out(const char *name) {
  return (pp_argument){0, LUA_TNIL, name, NULL};
}

PP_ALWAYS_INLINE pp_argument pp_argument_at(pp_call *c, int index, const char *name) {
  void *userdata = lua_touserdata(c->L, index); // first, as most arguments are arrays
  if (userdata)
    return (pp_argument){index, LUA_TUSERDATA, name, userdata};
  int type = lua_type(c->L, index);
  if (LUA_VERSION_NUM == 501 && type == PP_LUA_TCDATA && pp_is_null_pointer(c, index))
    type = LUA_TNIL;
  return (pp_argument){index, type, name, NULL};
}

PP_ALWAYS_INLINE pp_argument pp_positional(pp_call *c, int position, const char *name) {
  return position <= c->argument_count ? pp_argument_at(c, position, name) : pp_left_out(name);
}

// Ask for each option once. Inlining makes the name's length and letters constants.
PP_ALWAYS_INLINE pp_argument pp_option(pp_call *c, const char *name) {
  if (c->unread_count == 0 && !c->inheriting_options)
    return pp_left_out(name);
  c->known[c->known_count++] = name;
  for (int nth = 0; nth < c->given_count; nth++) {
    pp_given_option *given = c->given + nth;
    if (given->length == strlen(name) && memcmp(given->name, name, strlen(name)) == 0) {
      given->was_read = true;
      c->unread_count--;
      return pp_argument_at(c, given->index, name);
    }
  }
  return c->inheriting_options ? pp_inherited_option(c, name) : pp_left_out(name);
}

static inline bool pp_is_given(pp_argument argument) {
  return argument.type != LUA_TNIL;
}

// Names an option that was not read, and the nearest one that was asked for, or all of them.
_Noreturn void pp_refuse_unknown_option(pp_call *c);

// pp_ready does this too. Do it sooner where a misspelt option would make another value look wrong.
static inline void pp_end_options(pp_call *c) {
  if (c->unread_count > 0)
    pp_refuse_unknown_option(c);
}

#endif
