// Two inputs that must have one dtype, such as those of transform or merge. Each side is an array,
// a list or a single value.
#ifndef PP_LUA_SIDES_H
#define PP_LUA_SIDES_H

#include "lua/inputs.h"

typedef struct {
  pp_argument given;
  const pp_array *array; // null for a value, and for a list that has yet to be read
  pp_dtype dtype;        // an array's, or the side's own once that has been inferred
  pp_array *inferred;    // a list as it was read for that
  bool all_integers;     // both sides are Lua 5.3+ integers
} pp_side;

PP_ALWAYS_INLINE pp_side pp_start_side(pp_call *c, pp_argument given) {
  const pp_array *array = pp_input_if_array(c, given);
  return (pp_side){given, array, array ? array->dtype : PP_OWN_DTYPE, NULL, false};
}

static inline bool pp_is_list_side(const pp_side *side) {
  return side->given.type == LUA_TTABLE;
}

// An array's dtype; or else `of_out`, unless that is PP_OWN_DTYPE; or else the wider of their own.
pp_dtype pp_shared_dtype(pp_call *c, pp_side *a, pp_side *b, pp_dtype of_out);

// Gives a side that is a list its array.
void pp_read_list_side(pp_call *c, pp_side *side, pp_dtype dtype);

#endif
