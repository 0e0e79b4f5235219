#define PP_SIMD_BASICS_ONLY

#include "cpu/numbers.h"
#include "cpu/threading.h"
#include "scan/cpu.h"

#if WIDTH >= 4

#if IS_FLOAT
typedef element addend;
#else
typedef word addend;
#endif

#include "cpu/simd/stream.h"
#include "scan/prefix.h"

// Returns `start` plus the elements. Unless `out` is null, it gets the running sums, with each of
// the `bases` added in turn.
//
// Rounded sums of the form base + local never step back if the local ones do not, and if the next
// base is the last result. A zero then changes nothing either. So every level, from a vector's
// lanes to a segment's chunks, has that form, and no two bases are ever added up beforehand.
PP_INLINE addend add_up(const addend *in, int64_t count, addend *out, addend start,
                        const addend *bases, int base_count, bool streams) {
  addends before = (addends){0} + start, sums[TILE_VECTORS];
  int64_t at = 0;
#pragma GCC unroll 2
  for (; at + TILE <= count; at += TILE) {
    pp_prefetch_ahead(in + at, sizeof sums);
    addends tile_total = pp_tile_sums(in + at, sums);
    for (int v = 0; out && v < TILE_VECTORS; v++) {
      addends running = before + sums[v];
      for (int level = 0; level < base_count; level++)
        running += bases[level];
      pp_store_vector((addends *)(out + at) + v, &running, streams);
    }
    before += tile_total;
  }
  addend total = before[0];
  for (; at < count; at++) {
    addend running = total += in[at];
    for (int level = 0; level < base_count; level++)
      running += bases[level];
    if (out)
      out[at] = running;
  }
  return total;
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

PP_INLINE pp_partial add_to(pp_partial carry, const element *in, int64_t count, element *out,
                            bool streams) {
  const double base = carry.real;
  return pp_real_partial(base + add_up(in, count, out, 0, &base, 1, streams));
}

static pp_partial running_total(const void *in, int64_t count) {
  return pp_real_partial(add_up(in, count, NULL, 0, NULL, 0, false));
}

#else

// A float32 goes through at most 110 roundings in a chunk, which is 7e-6 of the magnitudes' sum.
// Between chunks it is in a double.
enum { BLOCK = 32 * TILE };
_Static_assert(PP_CHUNK == 64 * BLOCK, "the error bound and are_moderate count on this");

// Whether a chunk of such elements keeps its sums below 2^126.
static bool are_moderate(const element *in, int64_t count) {
  int32_t largest = 0;
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++) {
    int32_t bits;
    memcpy(&bits, in + i, sizeof bits);
    largest = (bits & INT32_MAX) > largest ? bits & INT32_MAX : largest;
  }
  return largest < (127 + 112) << 23;
}

static bool is_near_overflow(double carry) {
  return fabs(carry) > 0x1p126 && isfinite(carry);
}

// A carry as two floats, which vectors add faster than a double. `high + low` rounds to `high`.
typedef struct {
  float high, low;
} split_carry;

PP_INLINE split_carry split(double carry) {
  const uint64_t float_bits = UINT64_MAX << (52 - 23); // rounding up could make a tie
  float high = (float)carry;
  if (high == carry || isnan(carry))
    return (split_carry){high, 0};
  return (split_carry){high,
                       (float)pp_double_of_bits(pp_bits_of_double(carry - high) & float_bits)};
}

// Rounds to the result that add_up gives for this total.
PP_INLINE double joined(split_carry carry, float total) {
  return (double)carry.high + (carry.low + total);
}

// Adds blocks to `*total` until one is not moderate. Returns how many elements that was.
PP_INLINE int64_t add_up_blocks(const element *in, int64_t count, element *out, split_carry carry,
                                float *total, bool streams) {
  for (int64_t at = 0; at < count; at += BLOCK) {
    int64_t length = pp_min(BLOCK, count - at);
    if (!are_moderate(in + at, length))
      return at;
    const float bases[] = {*total, carry.low, carry.high};
    element *to = out ? out + at : NULL;
    if (at == 0 && carry.low == 0) // spares a short segment the additions of 0
      *total = add_up(in, length, to, 0, &carry.high, 1, streams);
    else
      *total += add_up(in + at, length, to, 0, bases, 3, streams);
  }
  return count;
}

PP_INLINE pp_partial add_to(pp_partial carry, const element *in, int64_t count, element *out,
                            bool streams) {
  double base = carry.real, rest = 0;
  int64_t at = 0;
  if (!is_near_overflow(base)) {
    split_carry parts = split(base);
    float total = 0;
    at = add_up_blocks(in, count, out, parts, &total, streams);
    base = joined(parts, total);
  }
  // From here a float32 might overflow on the way to a sum that does not.
  for (; at < count; at++) {
    rest += in[at];
    if (out)
      out[at] = (element)(base + rest);
  }
  return pp_real_partial(base + rest);
}

// NaN where the chunk has no one total.
static pp_partial running_total(const void *in, int64_t count) {
  float total = 0;
  bool is_whole = add_up_blocks(in, count, NULL, split(0), &total, false) == count;
  return pp_real_partial(is_whole ? total : NAN);
}

static pp_partial carry_past(pp_partial carry, pp_partial total, const void *in, int64_t count) {
  if (isnan(carry.real))
    return carry;
  if (isnan(total.real) || is_near_overflow(carry.real))
    return add_to(carry, in, count, NULL, false);
  return pp_real_partial(joined(split(carry.real), (float)total.real));
}

#endif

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
  return partial_of((number)add_up(in, count, out, (addend)carry.bits, NULL, 0, streams));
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
#if IS_FLOAT && WIDTH == 4
    .carry_past = carry_past,
#endif
#if WIDTH >= 4
    .streaming_sum = streaming_sum,
#endif
};
