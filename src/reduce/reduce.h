// What reductions and scans mean: their operators, result dtypes and partial results.
#ifndef PP_REDUCE_REDUCE_H
#define PP_REDUCE_REDUCE_H

#include "expression/expression.h"

typedef enum {
  PP_FOLD_SUM,
  PP_FOLD_PRODUCT,
  PP_FOLD_MIN,
  PP_FOLD_MAX,
  PP_FOLD_AND,
  PP_FOLD_OR,
  PP_FOLD_XOR,
  PP_FOLD_MEAN, // these two are only for reductions: see reduce/moments.h
  PP_FOLD_VARIANCE,
} pp_fold;

// Of those that scans have too.
enum { PP_FOLD_COUNT = PP_FOLD_XOR + 1 };

PP_SHARED bool pp_fold_is_extreme(pp_fold op) {
  return op == PP_FOLD_MIN || op == PP_FOLD_MAX;
}

PP_SHARED bool pp_fold_is_bitwise(pp_fold op) {
  return op >= PP_FOLD_AND && op <= PP_FOLD_XOR;
}

PP_SHARED bool pp_fold_is_moment(pp_fold op) {
  return op == PP_FOLD_MEAN || op == PP_FOLD_VARIANCE;
}

PP_SHARED pp_dtype pp_folded_dtype(pp_fold op, pp_dtype dtype) {
  if (pp_fold_is_moment(op))
    return PP_FLOAT64;
  if (op != PP_FOLD_SUM && op != PP_FOLD_PRODUCT)
    return dtype;
  if (pp_is_float(dtype))
    return dtype == PP_FLOAT16 ? PP_FLOAT32 : dtype;
  return dtype == PP_BOOL || pp_is_signed_integer(dtype) ? PP_INT64 : PP_UINT64;
}

// Some elements folded into one: an integer widened to 64 bits, or a float widened to a double.
// A float product is `real * 2^exponent`. It cannot overflow or vanish on the way, so the order in
// which it is taken changes only its rounding.
typedef struct {
  union {
    uint64_t bits;
    int64_t integer;
    double real;
  };
  int64_t exponent;
} pp_partial;

PP_SHARED pp_partial pp_integer_partial(uint64_t bits) {
  pp_partial partial = {{bits}, 0};
  return partial;
}

PP_SHARED pp_partial pp_real_partial(double real) {
  return pp_integer_partial(pp_bits_of_double(real));
}

// The part of a double's exponent field that is taken out of it. The rest stays, so that the power
// of two which undoes it is a normal number whatever the field is.
#define PP_COARSE_EXPONENT_BITS (UINT64_C(0x7fc) << 52)
#define PP_UNDOING_BITS (UINT64_C(2045) << 52)
enum { PP_COARSE_BIAS = 1022 };

// Scales exactly to a magnitude from 1/2 to 8, or from 2^-52 for a subnormal. 0, infinity and NaN
// stay as they are.
PP_SHARED pp_partial pp_normalised(double real, int64_t exponent) {
  uint64_t field = pp_bits_of_double(real) & PP_COARSE_EXPONENT_BITS;
  pp_partial partial = pp_real_partial(real * pp_double_of_bits(PP_UNDOING_BITS - field));
  partial.exponent = exponent + (int64_t)(field >> 52) - PP_COARSE_BIAS;
  return partial;
}

// Two doubles whose product is 2^exponent, or near enough that a factor within 2^-500 to 2^500
// overflows or vanishes all the same.
typedef struct {
  double first, second;
} pp_scale;

PP_SHARED pp_scale pp_scale_of(int64_t exponent) {
  int64_t whole = pp_max(-1800, pp_min(exponent, 1800)), half = whole / 2;
  pp_scale scale = {pp_double_of_bits((uint64_t)(1023 + half) << 52),
                    pp_double_of_bits((uint64_t)(1023 + whole - half) << 52)};
  return scale;
}

PP_SHARED double pp_partial_to_double(pp_partial partial) {
  if (partial.exponent == 0)
    return partial.real;
  pp_scale scale = pp_scale_of(partial.exponent);
  return partial.real * scale.first * scale.second;
}

PP_SHARED pp_partial pp_multiply_partials(pp_partial a, pp_partial b) {
  a = pp_normalised(a.real, a.exponent);
  b = pp_normalised(b.real, b.exponent);
  return pp_normalised(a.real * b.real, a.exponent + b.exponent);
}

// NaN if either is, and -0 is below +0: where the two picks differ, their bits are merged.
PP_SHARED double pp_lesser_real(double a, double b) {
  return pp_double_of_bits(pp_bits_of_double(a < b ? a : b) | pp_bits_of_double(b < a ? b : a));
}

PP_SHARED double pp_greater_real(double a, double b) {
  return -pp_lesser_real(-a, -b);
}

PP_SHARED pp_partial pp_identity(pp_fold op, pp_dtype dtype) {
  if (pp_is_float(dtype) && pp_fold_is_extreme(op))
    return pp_real_partial(op == PP_FOLD_MIN ? INFINITY : -INFINITY);
  if (pp_is_float(dtype))
    return pp_real_partial(op == PP_FOLD_PRODUCT);
  if (op == PP_FOLD_MIN)
    return pp_integer_partial(pp_highest_integer(dtype));
  if (op == PP_FOLD_MAX)
    return pp_integer_partial((uint64_t)pp_lowest_integer(dtype));
  if (op == PP_FOLD_AND)
    return pp_integer_partial(pp_is_signed_integer(dtype) ? UINT64_MAX : pp_highest_integer(dtype));
  return pp_integer_partial(op == PP_FOLD_PRODUCT);
}

// Whether `a` displaces `b` in argmin or argmax, where NaN wins and the zeros are equal.
PP_SHARED bool pp_beats(pp_fold op, pp_dtype dtype, pp_partial a, pp_partial b) {
  if (pp_is_float(dtype))
    return !isnan(b.real) && !(op == PP_FOLD_MIN ? a.real >= b.real : a.real <= b.real);
  bool is_below = dtype == PP_UINT64 ? a.bits < b.bits : a.integer < b.integer;
  return a.bits != b.bits && is_below == (op == PP_FOLD_MIN);
}

PP_SHARED pp_partial pp_combine(pp_fold op, pp_dtype dtype, pp_partial a, pp_partial b) {
  bool is_float = pp_is_float(dtype);
  switch (op) {
  case PP_FOLD_SUM:
    return is_float ? pp_real_partial(a.real + b.real) : pp_integer_partial(a.bits + b.bits);
  case PP_FOLD_PRODUCT:
    return is_float ? pp_multiply_partials(a, b) : pp_integer_partial(a.bits * b.bits);
  case PP_FOLD_AND:
    return pp_integer_partial(a.bits & b.bits);
  case PP_FOLD_OR:
    return pp_integer_partial(a.bits | b.bits);
  case PP_FOLD_XOR:
    return pp_integer_partial(a.bits ^ b.bits);
  default:
    if (!is_float)
      return pp_beats(op, dtype, b, a) ? b : a;
    return pp_real_partial(op == PP_FOLD_MIN ? pp_lesser_real(a.real, b.real)
                                             : pp_greater_real(a.real, b.real));
  }
}

PP_SHARED pp_partial pp_load_partial(pp_dtype dtype, const void *data, int64_t index) {
  return pp_integer_partial(pp_scalar_load(dtype, data, index).bits);
}

// Floats round and integers wrap.
PP_SHARED void pp_store_partial(pp_dtype dtype, void *data, int64_t index, pp_partial partial) {
  if (pp_is_float(dtype))
    pp_store_float(dtype, data, index, pp_float_scalar(pp_partial_to_double(partial)));
  else
    pp_store_bits(pp_width(dtype), data, index, partial.bits);
}

typedef struct {
  pp_fold op;
  pp_partial empty; // the result for no elements
  bool refuses_empty;
  int64_t ddof;    // of a variance
  bool skips_nans; // only ever for floats
  bool is_across;  // the segments are rows of a width, and each column gets a result
} pp_reduction;

// What a backend does for this family, under the rules of device/backend.h.
// Bitwise operators never meet floats.
// clang-format off
#define PP_BACKEND_reduce(X)                                                                       \
  /* For a whole array `a` is not empty, and `out` is one element on the CPU. The segment at       \
     fault is one that the reduction refuses as empty. */                                          \
  X(reduce, const pp_reduction *reduction, pp_sequence *a, pp_segments segments,                   \
    const pp_array *out, int64_t *invalid)                                                         \
  /* Likewise `base` plus the index of the first minimum or maximum, or `base - 1` for none. */    \
  X(argminmax, const pp_reduction *reduction, pp_sequence *a, pp_segments segments, int base,      \
    const pp_array *out)
// clang-format on

#endif
