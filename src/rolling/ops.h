// rolling.
#ifndef PP_ROLLING_OPS_H
#define PP_ROLLING_OPS_H

#include "core/segments.h"
#include "device/elements.h"

typedef struct {
  pp_fold op;
  pp_dtype dtype;         // of the result
  int64_t length;         // of a window, without `firsts`
  const pp_array *firsts; // each window's first position, or null
  int base;
  bool is_across, is_centered, skips_nans, has_ddof;
  int64_t ddof;
} pp_rolling_request;

pp_status pp_rolling(const pp_rolling_request *request, const pp_array *a, pp_segments segments,
                     pp_array *out, pp_context *context);

#endif
