// Pairs within groups. `n` is 0 to PP_MAX_GROUP, and `height` is at least 0.
#ifndef PP_TRAPEZOID_OPS_H
#define PP_TRAPEZOID_OPS_H

#include "device/operands.h"

pp_status pp_segmented_threads(const pp_array *offsets, int64_t height, pp_array *totals,
                               int64_t *total, pp_context *context);

// Up to `count` pairs, from the one at position `first`, which is at least `base`.
pp_status pp_trapezoid_pairs(const pp_array *offsets, int64_t height, int64_t first, int64_t count,
                             int base, pp_array *i, pp_array *j, pp_context *context);

pp_status pp_unravel_one(int64_t k, int64_t n, int base, pp_pair *pair, pp_context *context);
pp_status pp_unravel_all(const pp_array *k, int64_t n, int base, pp_array *i, pp_array *j,
                         pp_context *context);

pp_status pp_ravel_one(pp_pair pair, int64_t n, int base, int64_t *k, pp_context *context);

// An `i` or `j` that is single has one element, which goes with each of the other.
pp_status pp_ravel_all(const pp_array *i, const pp_array *j, bool i_is_single, bool j_is_single,
                       int64_t n, int base, pp_array *k, pp_context *context);

#endif
