#define PP_SIMD_BASICS_ONLY

#include "cpu/numbers.h"
#include "scan/cpu.h"

#if WIDTH >= 4

#if IS_FLOAT
typedef element addend;
#else
typedef word addend;
#endif

#include "cpu/simd/stream.h"
#include "scan/prefix.h"

// Running sums from `start`, unless `out` is null. Returns the total, in which `start` has no part.
PP_INLINE addend add_up(const addend *in, int64_t count, addend *out, addend start, bool streams) {
  addends total = {0}, before = total + start, sums[TILE_VECTORS];
  int64_t at = 0;
#pragma GCC unroll 2
  for (; at + TILE <= count; at += TILE) {
    pp_prefetch_ahead(in + at, sizeof sums);
    addends tile_total = pp_tile_sums(in + at, sums);
    for (int v = 0; out && v < TILE_VECTORS; v++) {
      addends running = before + sums[v];
      pp_store_vector((addends *)(out + at) + v, &running, streams);
    }
    before += tile_total;
    total += tile_total;
  }
  addend running = before[0], whole = IS_FLOAT ? total[0] : running - start;
  for (; at < count; at++) {
    running += in[at];
    whole += in[at];
    if (out)
      out[at] = running;
  }
  return whole;
}

#endif

#if IS_FLOAT

PP_INLINE pp_partial scan_extreme(pp_fold op, const element *in, int64_t count, element *out,
                                  pp_partial carry) {
  ordinal best = ordinal_of(op, element_of(number_in(carry)));
  for (int64_t i = 0; i < count; i++) {
    best = better_ordinal(op, best, ordinal_of(op, in[i]));
    out[i] = element_of_ordinal(best);
  }
  return partial_of(number_of(element_of_ordinal(best)));
}

static pp_partial min(const void *in, int64_t count, void *out, pp_partial carry) {
  return scan_extreme(PP_FOLD_MIN, in, count, out, carry);
}

static pp_partial max(const void *in, int64_t count, void *out, pp_partial carry) {
  return scan_extreme(PP_FOLD_MAX, in, count, out, carry);
}

#endif

#if IS_FLOAT && !IS_HALF

#if WIDTH == 8

PP_INLINE double add_up_reals(const element *in, int64_t count, element *out, double carry,
                              bool streams) {
  return add_up(in, count, out, carry, streams);
}

#else

// A float32 goes through at most 75 roundings in a block, which is 5e-6 of the magnitudes' sum.
// Between blocks it is in a double.
enum { BLOCK = 64 * TILE };

// Whether no sum of a block's elements can reach 2^126.
static bool are_moderate(const element *in, int64_t count) {
  int32_t largest = 0;
  for (int64_t i = 0; i < count; i++) {
    int32_t bits;
    memcpy(&bits, in + i, sizeof bits);
    largest = (bits & INT32_MAX) > largest ? bits & INT32_MAX : largest;
  }
  return largest < (127 + 116) << 23;
}

// For a block in which a float32 might overflow on the way to a sum that does not.
static double add_up_in_double(const element *in, int64_t count, element *out, double start) {
  double total = 0;
  for (int64_t i = 0; i < count; i++) {
    total += in[i];
    if (out)
      out[i] = (element)(start + total);
  }
  return total;
}

static double total_of_block(const element *in, int64_t count) {
  return are_moderate(in, count) ? add_up(in, count, NULL, 0, false)
                                 : add_up_in_double(in, count, NULL, 0);
}

PP_INLINE double add_up_reals(const element *in, int64_t count, element *out, double carry,
                              bool streams) {
  double total = 0;
  for (int64_t at = 0; at < count; at += BLOCK) {
    int64_t length = pp_min(BLOCK, count - at);
    double start = carry + total;
    if (out && !(isfinite(start) && fabs(start) > 0x1p126) && are_moderate(in + at, length)) {
      total += add_up(in + at, length, out + at, (element)start, streams);
      continue;
    }
    total += total_of_block(in + at, length);
    if (out)
      add_up_in_double(in + at, length, out + at, start);
  }
  return total;
}

#endif

PP_INLINE pp_partial add_to(pp_partial carry, const void *in, int64_t count, void *out,
                            bool streams) {
  return pp_real_partial(carry.real + add_up_reals(in, count, out, carry.real, streams));
}

static pp_partial running_total(const void *in, int64_t count) {
  return pp_real_partial(add_up_reals(in, count, NULL, 0, false));
}

// Plain multiplication, until the product strays far enough from 1 to need a new exponent.
static pp_partial product(const void *in, int64_t count, void *out, pp_partial carry) {
  const element *factors = in;
  element *products = out;
  for (int64_t i = 0; i < count;) {
    pp_scale scale = pp_scale_of(carry.exponent);
    double running = carry.real;
    bool is_final = running == 0 || !isfinite(running); // but for its sign, or a NaN
    if (!is_final && carry.exponent < -1600)
      scale.first = 0; // gives the same zeros as underflow does, but quickly
    for (; i < count; i++) {
      double next = running * factors[i];
      if (!is_final && !(fabs(next) > 0x1p-500 && fabs(next) < 0x1p500))
        break;
      running = next;
      products[i] = (element)(next * scale.first * scale.second);
    }
    carry.real = running;
    if (i < count) {
      carry = pp_multiply_partials(carry, pp_real_partial(factors[i]));
      products[i++] = (element)pp_partial_to_double(carry);
    }
  }
  return carry;
}

#elif !IS_FLOAT

PP_INLINE pp_partial scan(pp_fold op, const element *in, int64_t count, element *out,
                          pp_partial carry) {
  number running = number_in(carry);
  int64_t i = 0;
  // Two at a time halves the chain of slow multiplications.
  for (; op == PP_FOLD_PRODUCT && WIDTH == 8 && i + 1 < count; i += 2) {
    number first = in[i], both = fold_pair(op, first, in[i + 1]);
    __asm__("" : "+r"(both)); // or the compiler makes one chain of it again
    out[i] = fold_pair(op, running, first);
    out[i + 1] = running = fold_pair(op, running, both);
  }
#pragma GCC unroll 4
  for (; i < count; i++)
    out[i] = running = fold_pair(op, running, number_of(in[i]));
  return partial_of(running);
}

#define DEFINE_KERNEL(name, op)                                                                    \
  static pp_partial name(const void *in, int64_t count, void *out, pp_partial carry) {             \
    return scan(op, in, count, out, carry);                                                        \
  }

DEFINE_KERNEL(product, PP_FOLD_PRODUCT)
DEFINE_KERNEL(min, PP_FOLD_MIN)
DEFINE_KERNEL(max, PP_FOLD_MAX)
DEFINE_KERNEL(bit_and, PP_FOLD_AND)
DEFINE_KERNEL(bit_or, PP_FOLD_OR)
DEFINE_KERNEL(bit_xor, PP_FOLD_XOR)

#if WIDTH < 4
DEFINE_KERNEL(sum, PP_FOLD_SUM)
#else
PP_INLINE pp_partial add_to(pp_partial carry, const void *in, int64_t count, void *out,
                            bool streams) {
  addend start = (addend)carry.bits;
  return partial_of((number)(start + add_up(in, count, out, start, streams)));
}
#endif

#endif

#if WIDTH >= 4

__attribute__((nonnull)) static pp_partial sum(const void *in, int64_t count, void *out,
                                               pp_partial carry) {
  return add_to(carry, in, count, out, false);
}

__attribute__((nonnull)) static pp_partial streaming_sum(const void *in, int64_t count, void *out,
                                                         pp_partial carry) {
  if (!pp_can_stream_to(out))
    return sum(in, count, out, carry);
  carry = add_to(carry, in, count, out, true);
  pp_finish_streaming(true);
  return carry;
}

#endif

const pp_scan_kernels PP_KERNEL(scan) = {
    .scan[PP_FOLD_MIN] = min,
    .scan[PP_FOLD_MAX] = max,
#if !IS_HALF
    .scan[PP_FOLD_SUM] = sum,
    .scan[PP_FOLD_PRODUCT] = product,
#endif
#if !IS_FLOAT
    .scan[PP_FOLD_AND] = bit_and,
    .scan[PP_FOLD_OR] = bit_or,
    .scan[PP_FOLD_XOR] = bit_xor,
#elif !IS_HALF
    .running_total = running_total,
#endif
#if WIDTH >= 4
    .streaming_sum = streaming_sum,
#endif
};
