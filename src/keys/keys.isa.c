#include "cpu/kernel.h"
#include "keys/cpu.h"

PP_INLINE void combine_as(pp_code_batch high, int high_width, pp_code_batch low, int low_width,
                          int width, void *restrict out) {
  for (int64_t at = 0; at < low.count; at++) {
    const uint64_t upper = pp_bin_at(high, high_width, at), lower = pp_bin_at(low, low_width, at);
    if (width == 4)
      ((uint32_t *)out)[at] = (uint32_t)upper * (uint32_t)low.bins + (uint32_t)lower;
    else
      ((uint64_t *)out)[at] = upper * low.bins + lower;
  }
}

PP_INLINE void combine_into(pp_code_batch high, pp_code_batch low, int width, void *out) {
  if (high.width == 4 && low.width == 4)
    combine_as(high, 4, low, 4, width, out);
  else if (high.width == 4)
    combine_as(high, 4, low, 8, width, out);
  else if (low.width == 4)
    combine_as(high, 8, low, 4, width, out);
  else
    combine_as(high, 8, low, 8, width, out);
}

static void combine(pp_code_batch high, pp_code_batch low, int width, void *out) {
  if (width == 4)
    combine_into(high, low, 4, out);
  else
    combine_into(high, low, 8, out);
}

static void to_digits(const pp_digits *given, int64_t *ordinals, int64_t count) {
  const pp_digits digits = *given;
  for (int64_t at = 0; at < count; at++)
    ordinals[at] = (int64_t)pp_digit_of(&digits, ordinals[at]);
}

static void real_extreme_keys(const double *values, int64_t flip, int64_t nan_key, int64_t count,
                              int64_t *keys) {
  PP_INDEPENDENT
  for (int64_t at = 0; at < count; at++) {
    int64_t bits = (int64_t)pp_bits_of_double(values[at]);
    bool is_nan = (bits & INT64_MAX) > (int64_t)pp_infinity_bits(PP_FLOAT64);
    keys[at] = is_nan ? nan_key : pp_extreme_key(bits) ^ flip;
  }
}

const pp_keys_kernels PP_KERNEL(keys) = {combine, to_digits, real_extreme_keys};
