// Quantiles, several at once. A whole array gives a number for each, and segments an array.
#ifndef PP_QUANTILE_OPS_H
#define PP_QUANTILE_OPS_H

#include "core/segments.h"
#include "device/operands.h"

// Each is a result of the call, and Lua 5.1's stack holds only 8000 values.
enum { PP_MOST_QUANTILES = 2048 };

typedef struct {
  const pp_array *a;
  pp_segments segments;
  const double *q; // on the CPU, in any order
  int count;       // up to PP_MOST_QUANTILES
  // `a` is the caller's scratch, which may serve as working space. Its elements are then lost.
  bool may_overwrite;
  bool skips_nans;
} pp_quantile_request;

// `values` is on the CPU, and gets one for each q.
pp_status pp_quantile_whole(const pp_quantile_request *request, double *values,
                            pp_context *context);

// `outs` has a result of float64 for each q. Only the first three may be the caller's `out`.
pp_status pp_quantile_segments(const pp_quantile_request *request, pp_array *const *outs,
                               pp_context *context);

#endif
