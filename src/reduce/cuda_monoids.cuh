// What a reduction or a scan works with. A monoid can `take` an element's bits as a `value`,
// combines two values in either order when called, and can `give` one as a result's bits. On the
// host, `of` makes a value from a partial result. NVRTC compiles this file too.
#pragma once

#include "reduce/moments.h"
#include "reduce/reduce.h"

#define PP_ANYWHERE __host__ __device__ __forceinline__

namespace parprim {

PP_ANYWHERE pp_partial widened(pp_dtype dtype, uint64_t bits) {
  pp_element element;
  memcpy(&element, &bits, sizeof bits);
  return pp_load_partial(dtype, &element, 0);
}

PP_ANYWHERE uint64_t narrowed(pp_dtype dtype, pp_partial partial) {
  pp_element element = {.u64 = 0};
  pp_store_partial(dtype, &element, 0, partial);
  uint64_t bits;
  memcpy(&bits, &element, sizeof bits);
  return bits;
}

// Summing float32 in a double keeps its error bound at any length.
struct real_sum {
  using value = double;
  value identity = 0;
  bool skips_nans = false;

  PP_ANYWHERE static bool serves(pp_dtype dtype) {
    return pp_is_float(dtype);
  }
  value of(pp_dtype, pp_partial partial) const {
    return partial.real;
  }
  PP_ANYWHERE value take(pp_dtype dtype, uint64_t bits, int64_t) const {
    return widened(dtype, bits).real;
  }
  PP_ANYWHERE value operator()(value a, value b) const {
    return a + b;
  }
  PP_ANYWHERE uint64_t give(pp_dtype dtype, value sum) const {
    return narrowed(dtype, pp_real_partial(sum));
  }
};

struct real_product {
  struct value {
    double real;
    int64_t exponent;
  };
  value identity = {1, 0};
  bool skips_nans = false;

  PP_ANYWHERE static bool serves(pp_dtype dtype) {
    return pp_is_float(dtype);
  }
  PP_ANYWHERE static value normalised(double real, int64_t exponent) {
    pp_partial partial = pp_normalised(real, exponent);
    return {partial.real, partial.exponent};
  }
  value of(pp_dtype, pp_partial partial) const {
    return normalised(partial.real, partial.exponent);
  }
  PP_ANYWHERE value take(pp_dtype dtype, uint64_t bits, int64_t) const {
    return normalised(widened(dtype, bits).real, 0);
  }
  PP_ANYWHERE value operator()(value a, value b) const {
    return normalised(a.real * b.real, a.exponent + b.exponent);
  }
  PP_ANYWHERE uint64_t give(pp_dtype dtype, value product) const {
    return narrowed(dtype, {{pp_bits_of_double(product.real)}, product.exponent});
  }
};

struct integer_sum {
  using value = uint64_t;
  value identity = 0;
  bool skips_nans = false;

  PP_ANYWHERE static bool serves(pp_dtype dtype) {
    return !pp_is_float(dtype);
  }
  value of(pp_dtype, pp_partial partial) const {
    return partial.bits;
  }
  PP_ANYWHERE value take(pp_dtype dtype, uint64_t bits, int64_t) const {
    return widened(dtype, bits).bits;
  }
  PP_ANYWHERE value operator()(value a, value b) const {
    return a + b;
  }
  PP_ANYWHERE uint64_t give(pp_dtype, value result) const {
    return result;
  }
};

// Products and bitwise operators, which are too rare for kernels of their own.
struct integer_mix : integer_sum {
  pp_fold op;

  PP_ANYWHERE value operator()(value a, value b) const {
    value bitwise = (op != PP_FOLD_XOR ? a & b : 0) | (op != PP_FOLD_AND ? a ^ b : 0);
    return op == PP_FOLD_PRODUCT ? a * b : bitwise;
  }
};

// min and max. A value is as wide as an element, lowest for the one that is wanted, and 0 for NaN.
struct extreme {
  using value = uint64_t;
  uint64_t flip; // all ones for max
  value identity = UINT64_MAX;
  bool skips_nans = false;

  explicit extreme(pp_fold op) : flip(op == PP_FOLD_MAX ? UINT64_MAX : 0) {}

  PP_ANYWHERE static bool serves(pp_dtype) {
    return true;
  }
  PP_ANYWHERE static uint64_t top_bit(pp_dtype dtype) {
    return uint64_t{1} << (8 * pp_width(dtype) - 1);
  }
  // What makes an element's bits ascend with it, as an unsigned word.
  PP_ANYWHERE static uint64_t straightener(pp_dtype dtype, bool is_negative) {
    if (pp_is_float(dtype))
      return is_negative ? UINT64_MAX : top_bit(dtype);
    return pp_is_signed_integer(dtype) ? top_bit(dtype) : 0;
  }
  value of(pp_dtype dtype, pp_partial partial) const {
    return take(dtype, narrowed(dtype, partial), 0);
  }
  PP_ANYWHERE value take(pp_dtype dtype, uint64_t bits, int64_t) const {
    const uint64_t top = top_bit(dtype);
    if (dtype == PP_BOOL)
      bits = bits != 0;
    bool is_nan = pp_is_float(dtype) && (bits & (top - 1)) > pp_infinity_bits(dtype);
    return (is_nan ? 0 : bits ^ straightener(dtype, bits & top) ^ flip) & (2 * top - 1);
  }
  PP_ANYWHERE value operator()(value a, value b) const {
    return a < b ? a : b;
  }
  PP_ANYWHERE uint64_t give(pp_dtype dtype, value least) const {
    uint64_t ascending = least ^ flip;
    return ascending ^ straightener(dtype, !(ascending & top_bit(dtype)));
  }
};

// argmin and argmax. The lower index breaks a tie.
struct arg_extreme {
  struct value {
    uint64_t ordinal, index;
  };
  extreme order;
  int base;
  value identity = {UINT64_MAX, UINT64_MAX}; // given, the index wraps to `base - 1`
  bool skips_nans = false;

  PP_ANYWHERE static bool serves(pp_dtype) {
    return true;
  }
  PP_ANYWHERE value take(pp_dtype dtype, uint64_t bits, int64_t index) const {
    bool is_negative_zero = pp_is_float(dtype) && bits == extreme::top_bit(dtype);
    return {order.take(dtype, is_negative_zero ? 0 : bits, index), static_cast<uint64_t>(index)};
  }
  PP_ANYWHERE value operator()(value a, value b) const {
    return (a.ordinal < b.ordinal) | ((a.ordinal == b.ordinal) & (a.index < b.index)) ? a : b;
  }
  PP_ANYWHERE uint64_t give(pp_dtype, value best) const {
    return best.index + base;
  }
};

PP_ANYWHERE pp_double_double exactly(pp_dtype dtype, uint64_t bits) {
  pp_element element;
  memcpy(&element, &bits, sizeof bits);
  return pp_load_exactly(dtype, &element, 0);
}

// This and the next are only for reductions, and give only float64.
struct mean {
  using value = pp_total;
  value identity = pp_no_total();
  bool skips_nans = false;

  PP_ANYWHERE static bool serves(pp_dtype) {
    return true;
  }
  PP_ANYWHERE value take(pp_dtype dtype, uint64_t bits, int64_t) const {
    return pp_total_of_one(exactly(dtype, bits));
  }
  PP_ANYWHERE value operator()(value a, value b) const {
    return pp_merge_totals(a, b);
  }
  PP_ANYWHERE uint64_t give(pp_dtype dtype, value total) const {
    return dtype == PP_FLOAT64 ? pp_bits_of_double(pp_mean_of(total)) : 0;
  }
};

struct variance {
  using value = pp_spread;
  double ddof;
  value identity = pp_no_spread();
  bool skips_nans = false;

  PP_ANYWHERE static bool serves(pp_dtype) {
    return true;
  }
  PP_ANYWHERE value take(pp_dtype dtype, uint64_t bits, int64_t) const {
    return pp_spread_of_one(exactly(dtype, bits));
  }
  PP_ANYWHERE value operator()(value a, value b) const {
    return pp_merge_spreads(a, b);
  }
  PP_ANYWHERE uint64_t give(pp_dtype dtype, value spread) const {
    return dtype == PP_FLOAT64 ? pp_bits_of_double(pp_variance_of(spread, ddof)) : 0;
  }
};

// A reduction's `take`, in which a NaN that is skipped is the identity.
template <typename Monoid>
PP_ANYWHERE auto take_or_skip(const Monoid &monoid, pp_dtype dtype, uint64_t bits, int64_t index) {
  const bool is_nan =
      pp_is_float(dtype) && (bits & pp_magnitude_bits(dtype)) > pp_infinity_bits(dtype);
  return is_nan && monoid.skips_nans ? monoid.identity : monoid.take(dtype, bits, index);
}

} // namespace parprim
