#include "cpu/simd/simd.h"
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

typedef int64_t int64s PP_VECTOR;

_Static_assert(PP_LANES(int64_t) <= PP_KEYS_IN_BUCKET, "a vector must not pass a bucket's keys");

// Its first place in the bucket, or the one after the last.
PP_INLINE int place_of(const pp_key_bucket *bucket, int64_t ordinal) {
  uint32_t matches = 1U << PP_KEYS_IN_BUCKET;
  PP_UNROLLED
  for (int lane = 0; lane < PP_KEYS_IN_BUCKET; lane += PP_LANES(int64_t))
    matches |= pp_lane_bits((pp_bytes)(*(const int64s *)(bucket->ordinals + lane) == ordinal), 8)
               << lane;
  return __builtin_ctz(matches);
}

static void find_at_home(pp_key_index index, const int64_t *ordinals, int64_t count,
                         uint32_t numbers[PP_KEY_BATCH], uint64_t missed[PP_KEY_BATCH / 64]) {
  int64_t homes[PP_KEY_BATCH];
  for (int64_t at = 0; at < count; at++)
    homes[at] = (int64_t)pp_home_of_key(index, ordinals[at]);
  if (sizeof *index.buckets << index.bits > PP_NEAR_BYTES / 4)
#pragma GCC unroll 4
    for (int64_t at = 0; at < count; at++)
      pp_prefetch_far(index.buckets + homes[at]);
#pragma GCC unroll 4
  for (int64_t at = 0; at < count; at++) {
    const pp_key_bucket *home = index.buckets + homes[at];
    numbers[at] = home->numbers[place_of(home, ordinals[at])];
  }
  for (int64_t at = count; at % 64; at++)
    numbers[at] = UINT32_MAX;
  for (int64_t first = 0; first < count; first += 64) {
    uint64_t bits = 0;
    PP_UNROLLED
    for (int lane = 0; lane < 64; lane += PP_LANES(int32_t)) {
      pp_int32s is_zero = *(const pp_int32s *)(numbers + first + lane) == 0;
      bits |= (uint64_t)pp_lane_bits((pp_bytes)is_zero, 4) << lane;
    }
    missed[first / 64] = bits;
  }
}

const pp_keys_kernels PP_KERNEL(keys) = {to_digits, combine, real_extreme_keys, find_at_home};
