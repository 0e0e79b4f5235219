#include "cpu/kernel.h"
#include "keys/cpu.h"

static void to_digits(const pp_digits *given, int64_t *ordinals, int64_t count) {
  const pp_digits digits = *given;
  for (int64_t at = 0; at < count; at++) {
    uint64_t digit = pp_digit_of(&digits, ordinals[at]);
    ordinals[at] = (int64_t)(digit > digits.highest ? 0 : digit);
  }
}

static void combine(const int64_t *high, uint64_t radix, const int64_t *low, int64_t count,
                    int width, void *out) {
  if (width == 4)
    for (int64_t at = 0; at < count; at++)
      ((uint32_t *)out)[at] = (uint32_t)high[at] * (uint32_t)radix + (uint32_t)low[at];
  else
    for (int64_t at = 0; at < count; at++)
      ((uint64_t *)out)[at] = (uint64_t)high[at] * radix + (uint64_t)low[at];
}

// A bin below 0 or above the last sets the sign bit.
PP_INLINE bool to_bins_from(const void *codes, int width, pp_addressing addressing, int64_t count,
                            int64_t *bins) {
  uint64_t faults = 0, last = (uint64_t)addressing.rows - 1;
  PP_INDEPENDENT
  for (int64_t at = 0; at < count; at++) {
    int64_t code = width == 4 ? ((const int32_t *)codes)[at] : ((const int64_t *)codes)[at];
    uint64_t bin = (uint64_t)code - (uint64_t)addressing.base;
    faults |= bin | (last - bin);
    bins[at] = (int64_t)bin;
  }
  return faults >> 63 == 0;
}

static bool to_bins(const void *codes, int width, pp_addressing addressing, int64_t count,
                    int64_t *bins) {
  return width == 4 ? to_bins_from(codes, 4, addressing, count, bins)
                    : to_bins_from(codes, 8, addressing, count, bins);
}

static void real_extreme_keys(const double *values, int64_t flip, int64_t count, int64_t *keys) {
  PP_INDEPENDENT
  for (int64_t at = 0; at < count; at++) {
    int64_t bits = (int64_t)pp_bits_of_double(values[at]);
    bool is_nan = (bits & INT64_MAX) > (int64_t)pp_infinity_bits(PP_FLOAT64);
    keys[at] = is_nan ? INT64_MAX : pp_extreme_key(bits) ^ flip;
  }
}

const pp_keys_kernels PP_KERNEL(keys) = {to_digits, combine, to_bins, real_extreme_keys};
