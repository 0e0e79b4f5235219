#include "cpu/numbers.h"
#include "cpu/simd/simd.h"
#include "quantile/cpu.h"

#if WIDTH == 8
typedef int64_t key;
#else
typedef int32_t key;
#endif

#if IS_FLOAT

PP_INLINE ordinal bits_of(element value) {
  ordinal bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

PP_INLINE bool is_nan(element value) {
  return (bits_of(value) & (ordinal)pp_magnitude_bits(DTYPE)) > (ordinal)pp_infinity_bits(DTYPE);
}

PP_INLINE key key_of(element value) {
  return flip_negative(bits_of(value));
}

PP_INLINE element element_of_key(key from) {
  return element_of_ordinal((ordinal)from);
}

#else

#define FLIP (DTYPE == PP_UINT32 || DTYPE == PP_UINT64 ? (key) ~(key)((word)-1 >> 1) : 0)

PP_INLINE bool is_nan(element value) {
  return false;
}

PP_INLINE key key_of(element value) {
  return (key)number_of(value) ^ FLIP;
}

PP_INLINE element element_of_key(key from) {
  return (element)(from ^ FLIP);
}

#endif

typedef key __attribute__((may_alias)) stored_key;

static bool encode(const void *from, void *keys, int64_t count) {
  word nans = 0;
  PP_INDEPENDENT
  for (int64_t at = 0; at < count; at++) {
    const element value = ((const element *)from)[at];
    nans |= is_nan(value) ? (word)-1 : 0;
    ((stored_key *)keys)[at] = key_of(value);
  }
  return nans != 0;
}

static bool widen(const void *from, double *to, int64_t count) {
  word nans = 0;
  for (int64_t at = 0; at < count; at++) {
    const element value = ((const element *)from)[at];
    nans |= is_nan(value) ? (word)-1 : 0;
    to[at] = (double)number_of(value);
  }
  return nans != 0;
}

#if IS_FLOAT

static int64_t sink_nans(void *keys, int64_t count) {
  const key infinity = (key)pp_infinity_bits(DTYPE), highest = (key)pp_magnitude_bits(DTYPE);
  int64_t nans = 0;
  for (stored_key *one = keys; one < (stored_key *)keys + count; one++) {
    const bool is_sunk = (*one > infinity) | (*one < ~infinity);
    nans += is_sunk;
    *one = is_sunk ? highest : *one;
  }
  return nans;
}

#else

#define sink_nans NULL

#endif

static double value_of(const void *keys, int64_t index) {
  return (double)number_of(element_of_key(((const key *)keys)[index]));
}

#if WIDTH < 4

#define sieve NULL

#else

typedef element elements PP_VECTOR;
typedef key lane_counts PP_VECTOR;

PP_INLINE lane_counts are_nans(elements values) {
#if IS_FLOAT
  return (lane_counts)(values != values);
#else
  return (lane_counts){0};
#endif
}

PP_INLINE pp_sieved sieve_as(const void *from, int64_t count, int64_t low_key, int64_t high_key,
                             bool skips_nans, void *kept) {
  enum { LANES = PP_LANES(element), STEP = 8 };
  const element *data = from, low = element_of_key((key)low_key);
  const element high = element_of_key((key)high_key);
  element *next = kept;
  lane_counts below = {0}, skipped = {0};
  for (; count >= STEP; data += STEP, count -= STEP) {
    pp_prefetch_ahead(data, STEP * sizeof *data);
    uint32_t outside = 0;
    PP_UNROLLED
    for (int64_t v = 0; v < STEP / LANES; v++) {
      const elements values = ((const elements *)data)[v];
      const lane_counts is_below = (lane_counts)(values < low);
      const lane_counts is_skipped = skips_nans ? are_nans(values) : (lane_counts){0};
      below -= is_below;
      skipped -= is_skipped;
      outside |=
          pp_lane_bits((pp_bytes)(is_below | is_skipped | (lane_counts)(values > high)), WIDTH)
          << v * LANES;
    }
    pp_compress_eight((char *)next, (const char *)data, outside ^ 0xff, WIDTH);
    next += pp_count_bits(outside ^ 0xff);
  }
  pp_sieved sieved = {0, 0, 0};
  for (int lane = 0; lane < LANES; lane++) {
    sieved.below += below[lane];
    sieved.skipped += skipped[lane];
  }
  for (int64_t at = 0; at < count; at++) {
    const element value = data[at];
    *next = value;
    sieved.below += value < low;
    const bool is_skipped = skips_nans && is_nan(value);
    sieved.skipped += is_skipped;
    next += !(value < low) & !(value > high) & !is_skipped;
  }
  sieved.kept = next - (element *)kept;
  return sieved;
}

static pp_sieved sieve(const void *from, int64_t count, int64_t low, int64_t high, bool skips_nans,
                       void *kept) {
  return IS_FLOAT && skips_nans ? sieve_as(from, count, low, high, true, kept)
                                : sieve_as(from, count, low, high, false, kept);
}

#endif

const pp_quantile_kernels PP_KERNEL(quantile) = {encode, widen, sink_nans, value_of, sieve};
