#ifndef PP_MERGE_OPS_H
#define PP_MERGE_OPS_H

#include "device/operands.h"

// `positions` is null, or gets each element's place in `a` followed by `b`, counted from `base`.
pp_status pp_merge(const pp_array *a, const pp_array *b, int base, pp_array *out,
                   pp_array *positions, pp_context *context);

typedef enum { PP_UNION, PP_INTERSECTION, PP_DIFFERENCE, PP_SYMMETRIC_DIFFERENCE } pp_set_operation;

// `length` gets the result's, as an `out` may be longer.
pp_status pp_combine_sets(pp_set_operation operation, const pp_array *a, const pp_array *b,
                          pp_array *out, int64_t *length, pp_context *context);

#endif
