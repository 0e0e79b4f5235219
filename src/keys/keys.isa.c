#include "cpu/kernel.h"
#include "keys/cpu.h"

PP_INLINE void to_digits_from(pp_digits digits, const void *from, int width, int64_t flip,
                              int64_t count, int64_t *out) {
  PP_INDEPENDENT
  for (int64_t at = 0; at < count; at++) {
    int64_t bits = width == 4 ? ((const int32_t *)from)[at] : ((const int64_t *)from)[at];
    out[at] = (int64_t)pp_digit_of(&digits, bits ^ flip);
  }
}

static void to_digits(const pp_digits *digits, const void *from, int width, int64_t flip,
                      int64_t count, int64_t *out) {
  if (width == 4)
    to_digits_from(*digits, from, 4, flip, count, out);
  else
    to_digits_from(*digits, from, 8, flip, count, out);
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

static void real_extreme_keys(const double *values, int64_t flip, int64_t count, int64_t *keys) {
  PP_INDEPENDENT
  for (int64_t at = 0; at < count; at++) {
    int64_t bits = (int64_t)pp_bits_of_double(values[at]);
    bool is_nan = (bits & INT64_MAX) > (int64_t)pp_infinity_bits(PP_FLOAT64);
    keys[at] = is_nan ? INT64_MAX : pp_extreme_key(bits) ^ flip;
  }
}

const pp_keys_kernels PP_KERNEL(keys) = {to_digits, combine, real_extreme_keys};
