// How the options of a reduction's operator are read.
#ifndef PP_REDUCE_LUA_OPTIONS_H
#define PP_REDUCE_LUA_OPTIONS_H

#include "lua/arguments.h"
#include "reduce/ops.h"

// `dtype` is the input's. Either argument may be nil. The operation refuses what is not for `op`.
static inline pp_reduce_options pp_read_reduce_options(pp_call *c, pp_fold op, pp_dtype dtype,
                                                       pp_argument empty, pp_argument ddof,
                                                       bool skips_nans, bool is_across) {
  // The result is made in one step: copying fields that were just stored stalls a short call.
  const pp_scalar value =
      pp_is_given(empty) ? pp_value(c, empty, pp_reduced_dtype(op, dtype)) : pp_bool_scalar(false);
  const int64_t degrees = pp_integer_or(c, ddof, 0, INT64_MAX, 0);
  return (pp_reduce_options){pp_is_given(empty), pp_is_given(ddof), value, degrees,
                             skips_nans,         is_across};
}

#endif
