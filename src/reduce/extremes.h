// The minimum or maximum of a stretch of elements. For reduce.dtype.c.
#ifndef PP_REDUCE_EXTREMES_H
#define PP_REDUCE_EXTREMES_H

#include "reduce/rows.h"

enum {
  CHAINS = 4, // vectors in flight, to hide each one's latency
  STRIDE = CHAINS * LANES,
};

#if IS_FLOAT

// A NaN that is skipped lies at the other end.
PP_INLINE pp_partial extreme_by_ordinal(pp_fold op, const element *data, int64_t count,
                                        bool skips_nans) {
  const pp_fold side = (op == PP_FOLD_MIN) != skips_nans ? PP_FOLD_MIN : PP_FOLD_MAX;
  ordinal best = ordinal_of(side, data[0]);
  for (int64_t i = 0; i < count; i++)
    best = better_ordinal(op, best, ordinal_of(side, data[i]));
  return partial_of(number_of(element_of_ordinal(best)));
}

#endif

#if IS_HALF

PP_INLINE pp_partial extreme(pp_fold op, const element *data, int64_t count, bool skips_nans) {
  return extreme_by_ordinal(op, data, count, skips_nans);
}

#else

// The extreme by `pick`. In floats, `*is_sure` turns false if there may be a NaN: their sum is one.
// Where NaNs are skipped, `best` starts at the identity and never takes one.
PP_INLINE number pick_all(pp_fold op, const element *data, int64_t count, bool skips_nans,
                          bool *is_sure) {
  // Taking an element twice does no harm, so the last vector stands in for a ragged end.
  numbers last = load(data + count - LANES);
  if (skips_nans)
    last = pick(op, last, (numbers){0} + number_in(pp_identity(op, DTYPE)));
  numbers best[CHAINS] = {last, last, last, last};
  __attribute__((unused)) numbers sum = last; // only for floats
  for (; count >= STRIDE; data += STRIDE, count -= STRIDE) {
    pp_prefetch_far_ahead(data, sizeof best);
    numbers values[CHAINS];
    PP_UNROLLED
    for (int64_t chain = 0; chain < CHAINS; chain++) {
      values[chain] = load(data + chain * LANES);
      best[chain] =
          skips_nans ? pick(op, values[chain], best[chain]) : pick(op, best[chain], values[chain]);
    }
    if (IS_FLOAT)
      sum += (values[0] + values[1]) + (values[2] + values[3]);
  }
  numbers lanes = pick(op, pick(op, best[0], best[1]), pick(op, best[2], best[3]));
  for (; count > LANES; data += LANES, count -= LANES) {
    lanes = skips_nans ? pick(op, load(data), lanes) : pick(op, lanes, load(data));
    if (IS_FLOAT)
      sum += load(data);
  }
#if IS_FLOAT
  _Static_assert(LANES <= 8, "three steps must reach every lane");
  *is_sure = skips_nans || !pp_lane_bits((pp_bytes)(sum != sum), WIDTH);
  PP_UNROLLED
  for (int step = 2; step >= 0; step--)
    if (1 << step < LANES)
      lanes = pick(op, lanes, swap_lanes(lanes, 1 << step));
  return lanes[0];
#else
  return pick_among(op, lanes);
#endif
}

#if IS_FLOAT

// The extreme is a zero, so the signs of the other elements cannot mislead.
PP_INLINE number extreme_zero(pp_fold op, const element *data, int64_t count, bool skips_nans) {
  const word none = op == PP_FOLD_MIN ? 0 : (word)-1;
  word signs = none;
  for (int64_t i = 0; i < count; i++) {
    word bits;
    memcpy(&bits, data + i, sizeof bits);
    bits = skips_nans && isnan(data[i]) ? none : bits;
    signs = op == PP_FOLD_MIN ? signs | bits : signs & bits;
  }
  return signs >> (8 * WIDTH - 1) ? -(number)0 : 0;
}

#endif

PP_INLINE pp_partial extreme(pp_fold op, const element *data, int64_t count, bool skips_nans) {
  bool is_sure = count >= LANES;
  number best = data[0];
  if (is_sure)
    best = pick_all(op, data, count, skips_nans, &is_sure);
#if IS_FLOAT
  if (!is_sure || (skips_nans && best == number_in(pp_identity(op, DTYPE)))) // perhaps only NaNs
    return extreme_by_ordinal(op, data, count, skips_nans);
  return partial_of(best == 0 ? extreme_zero(op, data, count, skips_nans) : best);
#else
  for (int64_t i = 1; !is_sure && i < count % LANES; i++)
    best = fold_pair(op, best, data[i]);
  return partial_of(number_of(best));
#endif
}

#endif

#endif
