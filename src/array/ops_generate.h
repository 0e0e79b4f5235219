// Arrays made from a few numbers.
#ifndef PP_ARRAY_OPS_GENERATE_H
#define PP_ARRAY_OPS_GENERATE_H

#include "device/operands.h"

pp_status pp_make_full(int64_t length, pp_scalar value, pp_dtype dtype, int device,
                       pp_array *result, pp_context *context);

pp_status pp_make_range(pp_scalar first, pp_scalar last, pp_scalar step, pp_dtype dtype, int device,
                        pp_array *result, pp_context *context);

// `min` and `max` are null for their defaults.
pp_status pp_make_random(int64_t length, uint64_t seed, const pp_scalar *min, const pp_scalar *max,
                         pp_dtype dtype, int device, pp_array *result, pp_context *context);

#endif
