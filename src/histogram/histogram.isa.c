#define PP_AVX512_BYTES 64

#include "histogram/cpu.h"

#include "array/cpu_convert.h"
#include "cpu/kernel.h"

// Independent running extremes, which the compiler keeps in several vectors.
enum { LANES = 16 };

PP_INLINE void take_in(double value, double *low, double *high) {
  double finite = value + (value - value); // NaN for an infinity, and so passed over
  *low = finite < *low ? finite : *low;
  *high = finite > *high ? finite : *high;
}

static void widen(const double *values, int64_t count, pp_interval *extremes) {
  double lows[LANES], highs[LANES];
  for (int lane = 0; lane < LANES; lane++) {
    lows[lane] = extremes->low;
    highs[lane] = extremes->high;
  }
  int64_t at = 0;
  for (; at + LANES <= count; at += LANES)
#pragma GCC unroll 1
    for (int lane = 0; lane < LANES; lane++)
      take_in(values[at + lane], &lows[lane], &highs[lane]);
  for (; at < count; at++)
    take_in(values[at], &lows[0], &highs[0]);
  pp_interval all = *extremes;
  for (int lane = 0; lane < LANES; lane++) {
    all.low = lows[lane] < all.low ? lows[lane] : all.low;
    all.high = highs[lane] > all.high ? highs[lane] : all.high;
  }
  *extremes = all;
}

// pp_bin_of, in doubles throughout so that it runs in vectors. Adding 2^52 rounds to a whole
// number, and leaves that in the low bits.
PP_INLINE uint64_t slot_of(pp_bins bins, double value) {
  const double count = (double)bins.count, last = count - 1;
  double guess = (value - bins.low) / bins.span * count;
  double bin = (guess + 0x1p52) - 0x1p52;
  bin -= bin > guess ? 1 : 0;
  bin = bin < last ? bin : last;
  double down = value < bin * bins.step + bins.low ? 1 : 0;
  double up = value >= (bin + 1) * bins.step + bins.low ? 1 : 0;
  bin += up - down;
  bin = bin < last ? bin : last;
  bin = ((value >= bins.low) & (value <= bins.high)) ? bin : count;
  return pp_bits_of_double(bin + 0x1p52) - pp_bits_of_double(0x1p52);
}

static void count_values(const double *values, const uint32_t *weights, int64_t count,
                         const pp_bins *bins, int64_t *tally) {
  const pp_bins plan = *bins;
  uint64_t slots[PP_BATCH];
  const bool snaps = !isnan(plan.rounded_low) || !isnan(plan.rounded_high);
  for (int64_t i = 0; i < count; i++)
    slots[i] = slot_of(plan, snaps ? pp_snap_to_ends(&plan, values[i]) : values[i]);
  if (weights) {
    for (int64_t i = 0; i < count; i++)
      tally[slots[i]] += weights[i];
    return;
  }
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++)
    tally[slots[i]]++;
}

const pp_histogram_kernels PP_KERNEL(histogram) = {widen, count_values};
