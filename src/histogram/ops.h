#ifndef PP_HISTOGRAM_OPS_H
#define PP_HISTOGRAM_OPS_H

#include "device/operands.h"

// Each end of `range` is finite, or NaN for the array's own.
pp_status pp_histogram(const pp_array *a, int64_t bins, pp_interval range, pp_array *counts,
                       pp_array *edges, pp_context *context);

#endif
