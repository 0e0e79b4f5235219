// A dtype's casts, and the check of what they lose.
#define PP_AVX512_BYTES 64

#include "array/casts.h"

extern const pp_convert_kernels PP_KERNEL(convert);

#if !IS_FLOAT16

typedef element elements PP_VECTOR;
typedef word words PP_VECTOR;

typedef struct {
  element low, high;
} bounds;

// The bits that `test` gives for any element, or for the zeros that fill the last vectors.
PP_INLINE word merged(words (*test)(elements, bounds), bounds limits, const element *from,
                      int64_t count) {
  enum { LANES = PP_LANES(element), STEP = 2 * LANES };
  words first = {0}, second = {0};
  int64_t at = 0;
  for (; at + STEP <= count; at += STEP) {
    first |= test(*(const elements *)(from + at), limits);
    second |= test(*(const elements *)(from + at + LANES), limits);
  }
  if (at < count) {
    elements rest[2] = {{0}};
    memcpy(rest, from + at, (size_t)(count - at) * WIDTH);
    first |= test(rest[0], limits) | test(rest[1], limits);
  }
  word bits = 0;
  for (int lane = 0; lane < LANES; lane++)
    bits |= (word)(first | second)[lane];
  return bits;
}

#if IS_FLOAT

PP_INLINE elements sizes_of(elements values) {
  return (elements)((words)values & (word)pp_magnitude_bits(DTYPE));
}

PP_INLINE words have_size_between(elements values, bounds limits) {
  return (words)(sizes_of(values) >= limits.low) & (words)(sizes_of(values) < limits.high);
}

PP_INLINE words are_outside(elements values, bounds limits) {
  return ~((words)(values > limits.low) & (words)(values < limits.high));
}

PP_INLINE words are_outside_or_fractions(elements values, bounds limits) {
  const elements sizes = sizes_of(values), rounded = sizes + WHOLES_FROM - WHOLES_FROM;
  return are_outside(values, limits) | ((words)(sizes < WHOLES_FROM) & (words)(rounded != sizes));
}

// Positions and lengths often come as floats. One addition both casts and checks them.
static bool cast_small_wholes(const element *from, int64_t count, uint64_t *restrict to) {
  uint64_t others = 0;
  for (int64_t i = 0; i < count; i++) {
    const double value = from[i], shifted = value + SHIFT;
    to[i] = pp_bits_of_double(shifted) - pp_bits_of_double(SHIFT);
    others |= pp_bits_of_double(shifted - SHIFT - value) |
              (pp_bits_of_double(shifted) ^ pp_bits_of_double(SHIFT)) >> 52;
  }
  return !others;
}

static bool checked_cast(const void *from, int64_t count, pp_dtype dtype, void *to,
                         pp_rounding rounding) {
  if (dtype == PP_INT64 && rounding != PP_TRUNCATE && cast_small_wholes(from, count, to))
    return true;
  PP_KERNEL(convert).cast_to[dtype](from, count, to);
  if (pp_is_float(dtype))
    return rounding == PP_TRUNCATE || pp_width(dtype) >= WIDTH ||
           !merged(have_size_between, (bounds){(element)pp_overflow_limit(dtype), INFINITY}, from,
                   count);
  const bounds limits = {just_below(dtype), just_above(dtype)};
  return rounding == PP_TRUNCATE ? !merged(are_outside, limits, from, count)
                                 : !merged(are_outside_or_fractions, limits, from, count);
}

#else

// The part of a range that this dtype has. The count of integers in it is a power of two, so an
// integer is in it if its distance from the lowest has no bit above the span's.
PP_INLINE bounds bounds_of(int64_t lowest, uint64_t highest) {
  return (bounds){
      (element)pp_max(lowest, pp_lowest_integer(DTYPE)),
      (element)(highest < pp_highest_integer(DTYPE) ? highest : pp_highest_integer(DTYPE))};
}

PP_INLINE word span_of(bounds limits) {
  return (word)((word)limits.high - (word)limits.low);
}

PP_INLINE words distances(elements values, bounds limits) {
  return (words)values - (word)limits.low;
}

static bool are_within(const element *from, int64_t count, bounds limits) {
  return DTYPE == PP_BOOL || span_of(limits) == (word)-1 ||
         merged(distances, limits, from, count) <= span_of(limits);
}

// For 64-bit integers, which cost too much to read twice.
PP_INLINE bool cast_within(const word *from, int64_t count, bounds limits, int width, void *to) {
  word bits = 0;
  for (int64_t i = 0; i < count; i++) {
    const word value = from[i];
    pp_store_bits(width, to, i, value);
    bits |= (word)(value - (word)limits.low);
  }
  return bits <= span_of(limits);
}

static bool checked_cast(const void *from, int64_t count, pp_dtype dtype, void *to,
                         pp_rounding rounding) {
  if (pp_is_float(dtype)) {
    PP_KERNEL(convert).cast_to[dtype](from, count, to);
    // Only integers beyond 2^53 need a closer look, or in float16 beyond 2^15.
    const int64_t safe = dtype == PP_FLOAT16 ? 1 << 15 : PP_MAX_EXACT_INTEGER;
    if (rounding == PP_TRUNCATE || are_within(from, count, bounds_of(-safe, (uint64_t)safe - 1)))
      return true;
    for (int64_t i = 0; i < count; i++)
      if (!pp_float_takes(dtype, pp_scalar_load(DTYPE, from, i), rounding))
        return false;
    return true;
  }
  const bounds limits = bounds_of(pp_lowest_integer(dtype), pp_highest_integer(dtype));
  if (WIDTH < 8) {
    PP_KERNEL(convert).cast_to[dtype](from, count, to);
    return are_within(from, count, limits);
  }
  switch (pp_width(dtype)) {
  case 1:
    return cast_within(from, count, limits, 1, to);
  case 2:
    return cast_within(from, count, limits, 2, to);
  case 4:
    return cast_within(from, count, limits, 4, to);
  default:
    return cast_within(from, count, limits, 8, to);
  }
}

#endif
#endif

const pp_convert_kernels PP_KERNEL(convert) = {
    .cast_to = {to_bool, to_int8, to_int8, to_int16, to_int16, to_int32, to_uint32, to_int64,
                to_uint64, to_float16, to_float32, to_float64},
#if !IS_FLOAT16
    .checked_cast = checked_cast,
#endif
};
