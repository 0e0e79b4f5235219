// For kernels that are compiled by dtype and compute with their elements.
#ifndef PP_CPU_NUMBERS_H
#define PP_CPU_NUMBERS_H

#include "cpu/kernel.h"
#include "reduce/reduce.h"

#define IS_HALF (IS_FLOAT && WIDTH == 2)

// What an element stands for.
#if IS_HALF
typedef float number;
#else
typedef element number;
#endif

// A wrapped bool may be any nonzero byte.
PP_INLINE number number_of(element value) {
  if (IS_HALF)
    return (number)pp_half_to_float((uint16_t)value);
  return DTYPE == PP_BOOL ? (number)(value != 0) : (number)value;
}

PP_INLINE element element_of(number value) {
  return IS_HALF ? (element)pp_half_from_double((double)value) : (element)value;
}

PP_INLINE pp_partial partial_of(number value) {
  return IS_FLOAT ? pp_real_partial((double)value) : pp_integer_partial((uint64_t)(int64_t)value);
}

PP_INLINE number number_in(pp_partial partial) {
  return IS_FLOAT ? (number)partial.real : (number)partial.integer;
}

PP_INLINE bool is_number(number value) {
#if IS_FLOAT
  return !isnan(value);
#else
  return true;
#endif
}

// For min or max. Among floats it may drop a NaN, and pick either zero.
PP_INLINE number pick_one(pp_fold op, number a, number b) {
  return (number)((op == PP_FOLD_MIN ? a < b : a > b) ? a : b);
}

#if IS_FLOAT

#if !IS_HALF

// pp_lesser_real, in the dtype itself.
PP_INLINE element lesser(element a, element b) {
  union {
    element real;
    word bits;
  } one = {a < b ? a : b}, other = {b < a ? b : a};
  one.bits |= other.bits;
  return one.real;
}

#endif

// A float's bits as an integer that orders as it does. Unlike in sort/sort.h, -0 is below +0.
#if WIDTH == 2
typedef int16_t ordinal;
#elif WIDTH == 4
typedef int32_t ordinal;
#else
typedef int64_t ordinal;
#endif

// Turns bits into an ordinal, and back.
PP_INLINE ordinal flip_negative(ordinal bits) {
  return (ordinal)(bits ^ (bits < 0 ? (ordinal)pp_magnitude_bits(DTYPE) : 0));
}

// Every NaN gets one ordinal, which is beyond all numbers on the side that `op` looks for.
PP_INLINE ordinal ordinal_of(pp_fold op, element value) {
  const ordinal infinity = (ordinal)pp_infinity_bits(DTYPE);
  const ordinal quiet_nan = (ordinal)(infinity | infinity >> 1);
  ordinal bits;
  memcpy(&bits, &value, sizeof bits);
  bool is_nan = (ordinal)(bits & (ordinal)pp_magnitude_bits(DTYPE)) > infinity;
  return (ordinal)(is_nan ? (op == PP_FOLD_MIN ? ~quiet_nan : quiet_nan) : flip_negative(bits));
}

PP_INLINE element element_of_ordinal(ordinal ordered) {
  ordinal bits = flip_negative(ordered);
  element value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

PP_INLINE ordinal better_ordinal(pp_fold op, ordinal a, ordinal b) {
  return (ordinal)((op == PP_FOLD_MIN ? a < b : a > b) ? a : b);
}

#else

// In the dtype itself. Sums and products wrap, which only unsigned arithmetic may do.
PP_INLINE number fold_pair(pp_fold op, number a, number b) {
  switch (op) {
  case PP_FOLD_SUM:
    return (number)((word)a + (word)b);
  case PP_FOLD_PRODUCT:
    return (number)(1U * (word)a * (word)b);
  case PP_FOLD_MIN:
  case PP_FOLD_MAX:
    return pick_one(op, a, b);
  case PP_FOLD_AND:
    return (number)(a & b);
  case PP_FOLD_OR:
    return (number)(a | b);
  default:
    return (number)(a ^ b);
  }
}

#endif

#endif
