// A join that takes, for each left row, the right row of its key that is latest and not after it.
#ifndef PP_JOIN_OPS_ASOF_H
#define PP_JOIN_OPS_ASOF_H

#include "join/ops.h"

// `keys` has the columns before `times`, if there are any. An `out` may be longer than the left.
pp_status pp_join_asof(pp_join_codes *keys, const pp_join_column *times, int base, pp_array *i,
                       pp_array *j, pp_context *context);

#endif
