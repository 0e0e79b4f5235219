// Folds an expression in the kernel that computes it, with a few values of scratch for each warp.
#pragma once

#include "reduce/cuda_upsweep.cuh"

namespace parprim {

int64_t count_lazy_shares(const pp_expression &expression);

// As `upsweep` of a whole array, with that many shares.
template <typename Monoid>
pp_status upsweep_lazy(const Monoid &monoid, pp_sequence *a, typename Monoid::value *tails,
                       pp_error *error);

// Lane l gets the fold of the positions l, l + period, and so on.
template <typename Monoid>
pp_status fold_lazy_lanes(const Monoid &monoid, pp_sequence *a, int64_t period,
                          typename Monoid::value *lanes, pp_error *error);

template <typename Monoid>
pp_status fold_lazy_segments(const Monoid &monoid, typename Monoid::value empty, pp_sequence *a,
                             pp_bounds bounds, const pp_array &out, pp_error *error);

} // namespace parprim
