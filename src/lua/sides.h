// Two inputs that must have one dtype, such as those of transform or merge. Each side is an array,
// a list or a single value. A string column becomes a list, as its pieces may be decimals.
#ifndef PP_LUA_SIDES_H
#define PP_LUA_SIDES_H

#include "lua/inputs.h"

typedef struct {
  pp_argument given;
  const pp_array *array; // null for a value, and for a list that has yet to be read
  pp_dtype dtype;        // an array's, or the side's own once that has been inferred
  pp_array *inferred;    // a list as it was read for that
  int kinds;             // of both sides' items, once dtypes have been inferred
} pp_side;

PP_ALWAYS_INLINE pp_side pp_start_side(pp_call *c, pp_argument given) {
  const pp_array *array = pp_input_if_array(c, given);
  if (!array && given.userdata)
    given = pp_as_list(c, given);
  return (pp_side){given, array, array ? array->dtype : PP_OWN_DTYPE, NULL, 0};
}

static inline bool pp_is_list_side(const pp_side *side) {
  return side->given.type == LUA_TTABLE;
}

// An array's dtype; or else `of_out`, unless that is PP_OWN_DTYPE; or else the wider of their own.
pp_dtype pp_shared_dtype(pp_call *c, pp_side *a, pp_side *b, pp_dtype of_out);

// Gives a side that is a list its array.
void pp_read_list_side_as(pp_call *c, pp_side *side, pp_reading reading);

// Likewise, with each item checked as a store is.
static inline void pp_read_list_side(pp_call *c, pp_side *side, pp_dtype dtype) {
  pp_read_list_side_as(c, side, (pp_reading){dtype, dtype, PP_EXACT, false});
}

// The array that the result takes after: one that was given, or else a list's.
static inline const pp_array *pp_leading_array(const pp_side *a, const pp_side *b) {
  return a->array && !(pp_is_list_side(a) && b->array && !pp_is_list_side(b)) ? a->array : b->array;
}

#endif
