// One result for each group: folded into its bin where the backend can, or else by bringing the
// values together, as segments.
#ifndef PP_KEYS_OPS_AGGREGATE_H
#define PP_KEYS_OPS_AGGREGATE_H

#include "keys/ops_groups.h"
#include "reduce/ops.h"

typedef struct {
  pp_groups groups;
  pp_array *counts; // blank until something needs them, or finds them on its way
  int64_t rows;
  int device;
  bool has_empty_groups; // as bins may be
} pp_aggregation;

// The names are for errors.
typedef struct {
  const pp_array *values;
  const char *name, *values_name, *empty_name;
} pp_aggregated;

pp_status pp_ensure_counts(const pp_aggregation *all, pp_context *context);

// Results come blank.
pp_status pp_aggregate(const pp_aggregation *all, pp_aggregated entry, pp_fold op,
                       const pp_reduce_options *options, pp_array *out, pp_context *context);
pp_status pp_aggregate_quantiles(const pp_aggregation *all, pp_aggregated entry, const double *q,
                                 int count, pp_array *const *outs, pp_context *context);

#endif
