// Single values, between Lua and C.
#ifndef PP_LUA_VALUES_H
#define PP_LUA_VALUES_H

#include "core/decimal.h"
#include "lua/call.h"

typedef struct {
  char text[64];
} pp_description;

// Any Lua value, as an error shows it. The index 0 stands for nil.
pp_description pp_describe(pp_call *c, int index);
pp_description pp_quote(pp_byte_string string);

// A number or a boxed integer, exactly. False for anything else.
bool pp_to_number(pp_call *c, int index, pp_scalar *value);

// Also a boolean; and what a value means beside `dtype`: a decimal string for an integer dtype, and
// the bits of a negative Lua integer for uint64. But with `is_ordered`, for a value that is ordered
// or divides, one from -2^53 up stays negative. A lower one is more likely a hash.
bool pp_to_operand(pp_call *c, int index, pp_dtype dtype, bool is_ordered, pp_scalar *value);

static inline bool pp_to_element(pp_call *c, int index, pp_dtype dtype, pp_scalar *value) {
  return pp_to_operand(c, index, dtype, false, value);
}

// Whether a cdata equals nil, as a null pointer does.
bool pp_is_null_pointer(pp_call *c, int index);

// Whether a cdata is a uint64_t.
bool pp_is_boxed_unsigned(pp_call *c, int index);

// A result of a list of Lua integers: an integer too, if it is whole and cannot have been rounded.
static inline pp_scalar pp_integer_if_whole(pp_scalar value) {
  if (fabs(pp_scalar_to_double(value)) <= (double)PP_MAX_EXACT_INTEGER)
    pp_scalar_make_integer(&value, PP_EXACT);
  return value;
}

// An integer is never rounded: where this Lua has no way to hold it, that is an error.
void pp_push_element(pp_call *c, pp_scalar value, pp_dtype dtype);
void pp_push_integer(pp_call *c, int64_t value);

#endif
