// Equal values brought together: a sort, and then its runs.
#ifndef PP_SORT_OPS_GROUP_H
#define PP_SORT_OPS_GROUP_H

#include "device/operands.h"

// `length` gets the results' length, as an `out` may be longer.
pp_status pp_unique(const pp_array *a, pp_array *values, pp_array *counts, int64_t *length,
                    pp_context *context);

pp_status pp_group(const pp_array *keys, int base, pp_array *order, pp_array *offsets,
                   pp_array *distinct, pp_context *context);

#endif
