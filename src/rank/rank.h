// Learning to rank: the request that metrics and gradients share.
#ifndef PP_RANK_RANK_H
#define PP_RANK_RANK_H

#include "core/array.h"
#include "rank/gradients.h"
#include "rank/ties.h"

// All values have been checked. Scores, labels and weights have any dtype.
typedef struct {
  const pp_array *scores, *labels;
  const pp_array *weights;       // null, or one a row
  const pp_array *offsets;       // int64, never null; no group is longer than PP_MAX_GROUP
  const pp_array *group_weights; // null, or one a group
  int64_t k;                     // at least 1
  pp_gain gain;
  pp_ties ties; // "first" for gradients; AUC ignores it
} pp_ranking;

// What a backend does for this family, under the rules of device/backend.h.
// clang-format off
#define PP_BACKEND_rank(X)                                                                         \
  /* The element at fault is NaN, or outside `lowest` to `highest`. */                             \
  X(check_range, const pp_array *values, double lowest, double highest, int64_t *invalid)           \
  /* One float64 a group. */                                                                       \
  X(rank_measure, const pp_ranking *ranking, pp_metric metric, double empty,                       \
    const pp_array *values)                                                                        \
  /* Either array may be null, which stands for ones. A group whose float64 value is NaN is        \
     skipped. */                                                                                   \
  X(rank_weigh, const pp_array *values, const pp_array *weights, pp_weighing *sums)                \
  X(rank_gradients, const pp_ranking *ranking, const pp_lambda_rule *rule,                         \
    const pp_array *gradients, const pp_array *hessians)
// clang-format on

#endif
