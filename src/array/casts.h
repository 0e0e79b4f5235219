// The casts from a kernel's dtype, to_bool to to_float64, for convert.dtype.c.
#ifndef PP_ARRAY_CASTS_H
#define PP_ARRAY_CASTS_H

#include "array/cpu_convert.h"
#include "cpu/kernel.h"

#define IS_FLOAT16 (IS_FLOAT && WIDTH == 2)
#define IS_FLOAT32 (IS_FLOAT && WIDTH == 4)

#if !IS_FLOAT16 && !IS_FLOAT32
#define PP_SIMD_BASICS_ONLY
#endif
#include "cpu/simd/simd.h"

// Added to this, a whole number below 2^51 is the sum's low bits. AVX2 has no other way between
// floats and 64-bit integers, and with four lanes it beats converting them singly.
#define SHIFT 0x1.8p52
#ifdef PP_HAS_INT64_CONVERSIONS
#define CONVERTS_BY_ADDING false
#else
#define CONVERTS_BY_ADDING (PP_LANES(double) >= 4)
#endif

// A copy of a loop in each of its callers would only make the library larger.
#define KERNEL(name)                                                                               \
  static __attribute__((noinline)) void name(const void *restrict from, int64_t count,             \
                                             void *restrict to)

// Defines a kernel by what it makes of each `value`.
#define CAST(name, type, result)                                                                   \
  KERNEL(name) {                                                                                   \
    for (int64_t i = 0; i < count; i++) {                                                          \
      const element value = ((const element *)from)[i];                                            \
      ((type *)to)[i] = (type)(result);                                                            \
    }                                                                                              \
  }

#if !IS_FLOAT32

extern const pp_convert_kernels PP_KERNEL_OF(convert, PP_ISA, float32);

// float16 comes and goes by way of float32.
PP_INLINE void through_floats(pp_cast_kernel to_floats, const element *from, int64_t count,
                              pp_dtype dtype, char *to) {
  enum { PIECE = 256 };
  _Alignas(PP_VECTOR_BYTES) float floats[PIECE];
  for (int64_t at = 0; at < count; at += PIECE) {
    const int64_t length = pp_min(PIECE, count - at);
    to_floats(from + at, length, floats);
    PP_KERNEL_OF(convert, PP_ISA, float32)
        .cast_to[dtype](floats, length, to + at * pp_width(dtype));
  }
}

#define THROUGH_FLOATS(name, to_floats, dtype)                                                     \
  KERNEL(name) {                                                                                   \
    through_floats(to_floats, from, count, dtype, to);                                             \
  }

#endif

// Two doubles at a time compare slower than their bits do singly.
PP_INLINE bool is_nonzero(element value) {
  if (PP_LANES(double) >= 4 && !IS_FLOAT16)
    return value != 0;
  word bits;
  memcpy(&bits, &value, sizeof bits);
  return (bits & (word)pp_magnitude_bits(DTYPE)) != 0;
}

CAST(to_bool, uint8_t, is_nonzero(value))

#if IS_FLOAT16

KERNEL(to_float32) {
  const uint16_t *halves = from;
  float *floats = to;
  int64_t i = 0;
  for (; i + PP_LANES(float) <= count; i += PP_LANES(float))
    *(pp_floats *)(floats + i) = pp_load_halves((const uint8_t *)(halves + i));
  for (; i < count; i++)
    floats[i] = pp_half_to_float(halves[i]);
}

THROUGH_FLOATS(to_int8, to_float32, PP_INT8)
THROUGH_FLOATS(to_int16, to_float32, PP_INT16)
THROUGH_FLOATS(to_int32, to_float32, PP_INT32)
THROUGH_FLOATS(to_int64, to_float32, PP_INT64)
CAST(to_float16, uint16_t, value)
THROUGH_FLOATS(to_float64, to_float32, PP_FLOAT64)

#elif IS_FLOAT

// From here on, every float is whole.
#define WHOLES_FROM ((element)(INT64_C(1) << (pp_precision(DTYPE) - 1)))

// The nearest floats that do not truncate into an integer dtype's range.
PP_INLINE element just_below(pp_dtype dtype) {
  const element lowest = (element)pp_lowest_integer(dtype);
  return -lowest < WHOLES_FROM ? lowest - 1 : lowest + lowest / WHOLES_FROM;
}

PP_INLINE element just_above(pp_dtype dtype) {
  return (element)pp_highest_integer(dtype) + 1;
}

// C leaves it undefined to convert a float that is out of range.
PP_INLINE element within(pp_dtype dtype, element value) {
  const element below = just_below(dtype), above = just_above(dtype);
  return ((value > below) & (value < above)) ? value : 0;
}

PP_INLINE uint32_t bits32_of(pp_dtype dtype, element value) {
  if (CONVERTS_BY_ADDING && WIDTH == 8)
    return (uint32_t)pp_bits_of_double(trunc((double)value) + SHIFT);
  return dtype == PP_INT32 ? (uint32_t)(int32_t)within(dtype, value)
                           : (uint32_t)within(dtype, value);
}

PP_INLINE uint64_t bits64_of(pp_dtype dtype, element value) {
  if (!CONVERTS_BY_ADDING && dtype == PP_INT64)
    return (uint64_t)(fabs((double)value) < 0x1p63 ? (int64_t)value : INT64_MIN);
  if (!CONVERTS_BY_ADDING)
    return (uint64_t)within(dtype, value);
  // The nearest multiple of 2^32, and what is left.
  const double whole = trunc((double)value), high = whole + SHIFT * 0x1p32;
  const double low = whole - (high - SHIFT * 0x1p32) + SHIFT;
  return (pp_bits_of_double(high) << 32) + pp_bits_of_double(low) - pp_bits_of_double(SHIFT);
}

CAST(to_int8, uint8_t, bits32_of(PP_INT32, value))
CAST(to_int16, uint16_t, bits32_of(PP_INT32, value))
CAST(to_int32, uint32_t, bits32_of(PP_INT32, value))
CAST(to_uint32, uint32_t, bits32_of(PP_UINT32, value))
CAST(to_int64, uint64_t, bits64_of(PP_INT64, value))
CAST(to_uint64, uint64_t, bits64_of(PP_UINT64, value))
CAST(to_float32, float, value)
CAST(to_float64, double, value)

#if IS_FLOAT32

KERNEL(to_float16) {
  const float *floats = from;
  uint16_t *halves = to;
  int64_t i = 0;
  for (; i + PP_LANES(float) <= count; i += PP_LANES(float))
    pp_store_halves((uint8_t *)(halves + i), *(const pp_floats *)(floats + i));
  for (; i < count; i++)
    halves[i] = pp_half_from_double(floats[i]);
}

#else

// To the odd one of the floats on either side, from which the rounding to float16 is the double's
// own (Boldo and Melquiond).
PP_INLINE float odd_float_of(double value) {
  const uint64_t bits = pp_bits_of_double(value), dropped = (1 << (53 - 24)) - 1;
  return (float)pp_double_of_bits((bits | ((bits & dropped) + dropped)) & ~dropped);
}

CAST(to_odd_floats, float, odd_float_of(value))
THROUGH_FLOATS(to_float16, to_odd_floats, PP_FLOAT16)

#endif

#else

// A wrapped bool may be any nonzero byte.
PP_INLINE element integer_of(element value) {
  return DTYPE == PP_BOOL && value > 1 ? 1 : value;
}

// Each half of 64 bits becomes the low bits of a large double. Only the last addition rounds.
PP_INLINE double double_of(element value) {
  if (WIDTH < 8 || (DTYPE == PP_INT64 && !CONVERTS_BY_ADDING))
    return (double)integer_of(value);
  const double high_zero = DTYPE == PP_INT64 ? 0x1p84 + 0x1p63 : 0x1p84;
  const double high = pp_double_of_bits((uint64_t)value >> 32 ^ pp_bits_of_double(high_zero));
  const double low = pp_double_of_bits(((uint64_t)value & UINT32_MAX) | pp_bits_of_double(0x1p52));
  return high - (high_zero + 0x1p52) + low;
}

CAST(to_int8, uint8_t, integer_of(value))
CAST(to_int16, uint16_t, integer_of(value))
CAST(to_int32, uint32_t, integer_of(value))
CAST(to_int64, uint64_t, integer_of(value))
CAST(to_float64, double, double_of(value))

// A double would round a large integer a second time, so a batch with one is done again.
KERNEL(to_float32) {
  const element *integers = from;
  float *floats = to;
  if (WIDTH == 8 && CONVERTS_BY_ADDING) {
    const double shift = DTYPE == PP_INT64 ? SHIFT : 0x1p52;
    uint64_t changed = 0;
    for (int64_t i = 0; i < count; i++) {
      const uint64_t shifted = (uint64_t)integers[i] + pp_bits_of_double(shift);
      floats[i] = (float)(pp_double_of_bits(shifted) - shift);
      changed |= shifted ^ pp_bits_of_double(shift);
    }
    if (changed >> 52 == 0)
      return;
  }
  for (int64_t i = 0; i < count; i++)
    floats[i] = (float)integer_of(integers[i]);
}

// An integer that float32 rounds is infinite in float16 either way.
THROUGH_FLOATS(to_float16, to_float32, PP_FLOAT16)

#endif

// The signed casts give the same bits.
#if !IS_FLOAT || IS_FLOAT16
#define to_uint32 to_int32
#define to_uint64 to_int64
#endif

#endif
