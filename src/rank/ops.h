// Ranking metrics and gradients. A request is a pp_ranking as the caller gave it: nothing in it has
// been checked but `k`, and its offsets may be null or of any dtype.
#ifndef PP_RANK_OPS_H
#define PP_RANK_OPS_H

#include "device/operands.h"

// `empty` is the value of a group in which nothing can be achieved: NaN to skip it.
pp_status pp_rank_measure(const pp_ranking *request, pp_metric metric, double empty, double *mean,
                          pp_array *values, pp_context *context);

// Fills in `rule.groups` itself.
pp_status pp_rank_gradients(const pp_ranking *request, pp_lambda_rule rule, pp_array *gradients,
                            pp_array *hessians, pp_context *context);

#endif
