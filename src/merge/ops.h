#ifndef PP_MERGE_OPS_H
#define PP_MERGE_OPS_H

#include "device/operands.h"

// `positions` is null, or gets each element's place in `a` followed by `b`, counted from `base`.
pp_status pp_merge(const pp_array *a, const pp_array *b, int base, pp_array *out,
                   pp_array *positions, pp_context *context);

#endif
