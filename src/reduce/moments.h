// The partial results of a mean and of a variance, and how two of them merge. Counts are doubles,
// which hold any length exactly.
#ifndef PP_REDUCE_MOMENTS_H
#define PP_REDUCE_MOMENTS_H

#include "core/scalar.h"

// Numbers whose sum or square might overflow are first multiplied by this.
#define PP_SHRINK 0x1p-64
// Up to 2^40 numbers below this add up to a finite sum.
#define PP_SAFE_TO_ADD 0x1p900

// The number `high + low`, where `low` keeps what `high` has lost to rounding.
typedef struct {
  double high, low;
} pp_double_double;

// Knuth's two-sum, which is exact.
PP_SHARED pp_double_double pp_two_sum(double a, double b) {
  const double high = a + b, from_b = high - a;
  pp_double_double sum = {high, (a - (high - from_b)) + (b - from_b)};
  return sum;
}

// Exact for every dtype.
PP_SHARED pp_double_double pp_load_exactly(pp_dtype dtype, const void *data, int64_t index) {
  const pp_scalar value = pp_scalar_load(dtype, data, index);
  if (dtype != PP_INT64 && dtype != PP_UINT64) {
    pp_double_double exact = {pp_scalar_to_double(value), 0};
    return exact;
  }
  const double upper =
      (double)(dtype == PP_INT64 ? value.integer >> 32 : (int64_t)(value.bits >> 32));
  return pp_two_sum(upper * 0x1p32, (double)(uint32_t)value.bits);
}

// Of a mean.
typedef struct {
  double count;
  pp_double_double sum; // of the elements times `scale`
  double scale;         // 1 or PP_SHRINK
} pp_total;

PP_SHARED pp_total pp_no_total(void) {
  pp_total none = {0, {0, 0}, 1};
  return none;
}

PP_SHARED pp_total pp_total_of_one(pp_double_double value) {
  const double scale = fabs(value.high) < PP_SAFE_TO_ADD ? 1 : PP_SHRINK;
  pp_total one = {1, {value.high * scale, value.low}, scale};
  return one;
}

PP_SHARED pp_total pp_merge_totals(pp_total a, pp_total b) {
  const double a_by = a.scale > b.scale ? PP_SHRINK : 1, b_by = b.scale > a.scale ? PP_SHRINK : 1;
  pp_total both = {a.count + b.count, pp_two_sum(a.sum.high * a_by, b.sum.high * b_by),
                   a.scale * a_by};
  both.sum.low += a.sum.low * a_by + b.sum.low * b_by;
  return both;
}

PP_SHARED double pp_mean_of(pp_total total) {
  if (!(fabs(total.sum.high) < INFINITY)) // an element is infinite or NaN, and `low` is NaN
    return total.sum.high;
  const double mean = (total.sum.high + total.sum.low) / total.count;
  if (total.scale == 1)
    return mean;
  const double largest = 0x1.fffffffffffffp1023 * PP_SHRINK; // which rounding may have passed
  return (mean > largest ? largest : mean < -largest ? -largest : mean) / PP_SHRINK;
}

// Of a variance. The mean has twice a double's bits, so that a common offset cancels none that
// count.
typedef struct {
  double count;
  pp_double_double mean;
  // The squared distances from the mean are shared out between these. Those in the second are of
  // distances times PP_SHRINK. It is NaN if any element is not finite.
  double squares, shrunk_squares;
} pp_spread;

PP_SHARED pp_spread pp_no_spread(void) {
  pp_spread none = {0, {0, 0}, 0, 0};
  return none;
}

PP_SHARED pp_spread pp_spread_of_one(pp_double_double value) {
  pp_spread one = {1, value, 0, value.high * 0};
  return one;
}

// By the formula of Chan, Golub and LeVeque, which adds nothing negative.
PP_SHARED pp_spread pp_merge_spreads(pp_spread a, pp_spread b) {
  if (a.count == 0 || b.count == 0)
    return a.count == 0 ? b : a;
  const double count = a.count + b.count, share = b.count / count, weight = a.count * share;
  const double gap = (b.mean.high - a.mean.high) + (b.mean.low - a.mean.low);
  pp_spread both = {count, a.mean, a.squares + b.squares, a.shrunk_squares + b.shrunk_squares};
  if (gap * gap < PP_SAFE_TO_ADD)
    both.squares += gap * gap * weight;
  else
    both.shrunk_squares += (gap * PP_SHRINK) * (gap * PP_SHRINK) * weight;
  if (both.shrunk_squares < INFINITY) // or else the mean has no more say, and might overflow
    both.mean = pp_two_sum(a.mean.high, a.mean.low + gap * share);
  return both;
}

PP_SHARED double pp_variance_of(pp_spread spread, double ddof) {
  const double nan = pp_double_of_bits(UINT64_C(0x7ff8) << 48); // NVRTC has no NAN
  const double freedom = spread.count > ddof ? spread.count - ddof : nan;
  return spread.squares / freedom + spread.shrunk_squares / freedom / (PP_SHRINK * PP_SHRINK);
}

#endif
