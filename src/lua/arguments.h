// Reads an argument that is a single value, or raises an error that names it. The readers that end
// in `_or` give their last parameter for nil.
#ifndef PP_LUA_ARGUMENTS_H
#define PP_LUA_ARGUMENTS_H

#include "lua/options.h"

// Raises "NAME must be WANTED, got ...".
_Noreturn void pp_refuse_argument(pp_call *c, pp_argument argument, const char *wanted);

// A value that is used beside `dtype`, as pp_to_operand reads it. The operation checks its range.
pp_scalar pp_operand_value(pp_call *c, pp_argument argument, pp_dtype dtype, bool is_ordered);

// Likewise for one that is stored.
static inline pp_scalar pp_value(pp_call *c, pp_argument argument, pp_dtype dtype) {
  return pp_operand_value(c, argument, dtype, false);
}

// Null for nil, or else `room`.
static inline const pp_scalar *pp_optional_value(pp_call *c, pp_argument argument, pp_dtype dtype,
                                                 pp_scalar *room) {
  if (!pp_is_given(argument))
    return NULL;
  *room = pp_value(c, argument, dtype);
  return room;
}

// A whole number of any size.
pp_scalar pp_whole_number(pp_call *c, pp_argument argument);

// Where a bound is int64's own, whole numbers beyond it are cut to it.
int64_t pp_integer(pp_call *c, pp_argument argument, int64_t min, int64_t max);

static inline int64_t pp_integer_or(pp_call *c, pp_argument argument, int64_t min, int64_t max,
                                    int64_t otherwise) {
  return pp_is_given(argument) ? pp_integer(c, argument, min, max) : otherwise;
}

static inline int64_t pp_length_at(pp_call *c, int position) {
  return pp_integer(c, pp_positional(c, position, "the length n"), 0, PP_MAX_LENGTH);
}

static inline int pp_base_option(pp_call *c) {
  return (int)pp_integer_or(c, pp_option(c, "base"), 0, 1, 1);
}

static inline bool pp_flag_or(pp_call *c, pp_argument argument, bool otherwise) {
  if (pp_is_given(argument) && argument.type != LUA_TBOOLEAN)
    pp_refuse_argument(c, argument, "true or false");
  return pp_is_given(argument) ? lua_toboolean(c->L, argument.index) : otherwise;
}

static inline bool pp_flag(pp_call *c, pp_argument argument) {
  return pp_flag_or(c, argument, false);
}

// A string with no zero byte in it.
const char *pp_string(pp_call *c, pp_argument argument);

// How many elements a string's bytes make. It is an error if any are left over.
int64_t pp_elements_in_string(pp_call *c, pp_argument string, pp_dtype dtype);

// The index of a string among `choices`, which end with null. An error ends with `advice`.
int pp_advised_choice(pp_call *c, pp_argument argument, const char *const *choices,
                      const char *advice);

static inline int pp_choice(pp_call *c, pp_argument argument, const char *const *choices) {
  return pp_advised_choice(c, argument, choices, "");
}

static inline int pp_choice_or(pp_call *c, pp_argument argument, const char *const *choices,
                               int otherwise) {
  return pp_is_given(argument) ? pp_choice(c, argument, choices) : otherwise;
}

pp_dtype pp_named_dtype(pp_call *c, pp_argument argument);

static inline pp_dtype pp_dtype_or(pp_call *c, pp_argument argument, pp_dtype otherwise) {
  return pp_is_given(argument) ? pp_named_dtype(c, argument) : otherwise;
}

// Opens the device, too.
int pp_device(pp_call *c, pp_argument argument);

static inline int pp_device_or(pp_call *c, pp_argument argument, int otherwise) {
  return pp_is_given(argument) ? pp_device(c, argument) : otherwise;
}

#endif
