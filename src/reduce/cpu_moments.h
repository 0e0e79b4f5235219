// The kernels of means and variances. A segment goes to them by the pieces of reduce/cpu.h, whether
// it is stored or computed, so its result depends on nothing but its elements.
#ifndef PP_REDUCE_CPU_MOMENTS_H
#define PP_REDUCE_CPU_MOMENTS_H

#include "reduce/cpu.h"
#include "reduce/moments.h"

// In a kernel, a 64-bit integer's halves go into the last bits of doubles, which subtract exactly.
#define PP_UNSIGNED(bits) ((bits) ^ (DTYPE == PP_INT64 ? UINT64_C(1) << 63 : 0))
#define PP_UPPER_HALF(bits) (PP_UNSIGNED(bits) >> 32 | UINT64_C(0x453) << 52)
#define PP_LOWER_HALF(bits) (((bits)&UINT32_MAX) | UINT64_C(0x433) << 52)

// Rounding can make a difference of squares negative only where they underflow.
PP_ALWAYS_INLINE double pp_at_least_zero(double value) {
  return value < 0 ? 0 : value;
}

// From the sums of the elements' distances from one of them, and of their squares. Shrunk distances
// have been multiplied by PP_SHRINK.
PP_ALWAYS_INLINE pp_spread pp_spread_around(pp_double_double origin, double count, double distances,
                                            double squares, bool is_shrunk) {
  if (!(squares + distances * 0 < INFINITY))
    return (pp_spread){count, {0, 0}, 0, squares + distances * 0};
  const double shift = distances / count, central = pp_at_least_zero(squares - distances * shift);
  if (is_shrunk)
    return (pp_spread){count, pp_two_sum(origin.high, shift / PP_SHRINK), 0, central};
  return (pp_spread){count, pp_two_sum(origin.high, origin.low + shift), central, 0};
}

// Likewise with one division, so that small whole numbers are rounded only once.
PP_ALWAYS_INLINE double pp_variance_around(double count, double distances, double squares,
                                           double ddof) {
  return count > ddof
             ? pp_at_least_zero(count * squares - distances * distances) / (count * (count - ddof))
             : NAN;
}

typedef struct {
  // Of 1 element to a piece.
  pp_total (*total)(const void *data, int64_t count);
  // Only `numbers` of the elements count. The others are copies of the first.
  pp_spread (*spread)(const void *data, int64_t count, int64_t numbers);
  // These stop at the first segment that is longer than a piece, and give it or the end.
  int64_t (*means)(const pp_reduced_run *segments);
  int64_t (*variances)(const pp_reduced_run *segments, double ddof);
} pp_moments_kernels;

#endif
