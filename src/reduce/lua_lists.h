// How a list is read to be reduced or scanned.
#ifndef PP_REDUCE_LUA_LISTS_H
#define PP_REDUCE_LUA_LISTS_H

#include "lua/results.h"
#include "reduce/reduce.h"

static inline bool pp_fold_is_arithmetic(pp_fold op) {
  return op == PP_FOLD_SUM || op == PP_FOLD_PRODUCT;
}

// `dtype` is the one that the caller named, or PP_OWN_DTYPE. `start` is `init` or `empty`, or nil.
// Booleans stay so, and are counted.
pp_array *pp_list_to_fold(pp_call *c, pp_argument list, pp_fold op, pp_dtype dtype,
                          pp_argument start);

#endif
