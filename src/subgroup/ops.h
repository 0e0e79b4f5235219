#ifndef PP_SUBGROUP_OPS_H
#define PP_SUBGROUP_OPS_H

#include "device/operands.h"

// `values` is null for elect, and else has the vote's items and is on `device`. `active` may be
// null. The vote's `local_size` may be beyond its items.
pp_status pp_subgroup_vote(pp_vote vote, const pp_array *values, const pp_array *active, int device,
                           pp_array *out, pp_context *context);

#endif
