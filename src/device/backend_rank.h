// What a device must do for learning to rank; device/backend.h has the common rules.
#ifndef PP_DEVICE_BACKEND_RANK_H
#define PP_DEVICE_BACKEND_RANK_H

#include "core/array.h"
#include "rank/gradients.h"

// All values have been checked. Scores, labels and weights have any dtype.
typedef struct {
  const pp_array *scores, *labels;
  const pp_array *weights;       // null, or one a row
  const pp_array *offsets;       // int64, never null; no group is longer than PP_MAX_GROUP
  const pp_array *group_weights; // null, or one a group
  int64_t k;                     // at least 1
  pp_gain gain;
} pp_ranking;

typedef struct {
  // The element at fault is NaN, or outside `lowest` to `highest`.
  pp_status (*check_range)(const pp_array *values, double lowest, double highest, int64_t *misfit,
                           pp_error *error);
  // One float64 a group.
  pp_status (*measure)(const pp_ranking *ranking, pp_metric metric, double empty,
                       const pp_array *values, pp_error *error);
  // Either array may be null, which stands for ones. A group whose float64 value is NaN is skipped.
  pp_status (*weigh)(const pp_array *values, const pp_array *weights, pp_weighing *sums,
                     pp_error *error);
  pp_status (*gradients)(const pp_ranking *ranking, const pp_lambda_rule *rule,
                         const pp_array *gradients, const pp_array *hessians, pp_error *error);
} pp_rank_backend;

#endif
