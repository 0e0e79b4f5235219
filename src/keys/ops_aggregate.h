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
                                 int count, bool skips_nans, pp_array *const *outs,
                                 pp_context *context);

// The index of each group's first row or its last, or -1. The options are those of a min, and the
// values need no memory unless NaNs are skipped.
pp_status pp_find_ends(const pp_aggregation *all, pp_aggregated entry, bool is_last,
                       const pp_reduce_options *options, pp_array *rows, pp_context *context);

// The values in those rows.
pp_status pp_aggregate_ends(const pp_aggregation *all, pp_aggregated entry, bool is_last,
                            const pp_reduce_options *options, pp_array *out, pp_context *context);

#endif
