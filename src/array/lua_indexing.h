// How `a[i]` and `a:slice` read their positions, for arrays and string columns.
#ifndef PP_ARRAY_LUA_INDEXING_H
#define PP_ARRAY_LUA_INDEXING_H

#include "lua/inputs.h"

// Of the second argument. From 0, or -1 for a key that is no position within `length`. An array or
// a list is NumPy's way to index, and `advice` names ours.
static inline int64_t pp_index_of_key(pp_call *c, int64_t length, const char *advice) {
  pp_scalar key;
  bool is_whole = pp_to_number(c, 2, &key) && pp_scalar_make_integer(&key, PP_EXACT);
  if (!is_whole && pp_is_data(c, pp_argument_at(c, 2, "the key")))
    pp_raise(c, "the key must be one position, got %s; %s", pp_describe(c, 2).text, advice);
  return is_whole && key.integer > 0 && key.integer <= length ? key.integer - 1 : -1;
}

typedef struct {
  int64_t first; // from 0
  int64_t length;
} pp_slice;

// The second and third arguments, which are bounds as in string.sub.
static inline pp_slice pp_read_slice(pp_call *c, int64_t length) {
  int64_t first = pp_integer(c, pp_positional(c, 2, "first"), INT64_MIN, INT64_MAX);
  int64_t last = pp_integer_or(c, pp_positional(c, 3, "last"), INT64_MIN, INT64_MAX, -1);
  first = pp_min(pp_max(first < 0 ? first + length + 1 : first, 1), length + 1);
  last = pp_max(pp_min(last < 0 ? last + length + 1 : last, length), first - 1);
  return (pp_slice){first - 1, last - first + 1};
}

#endif
