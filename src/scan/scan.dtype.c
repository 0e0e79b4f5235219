#define PP_AVX512_BYTES 64
#define PP_SIMD_BASICS_ONLY

#include "cpu/numbers.h"
#include "cpu/threading.h"
#include "scan/cpu.h"

#if WIDTH >= 4

#if IS_FLOAT
typedef element operand;
#else
typedef word operand;
#endif

#include "cpu/simd/stream.h"
#include "scan/prefix.h"

// Where a tile's results go, and what is done to them on the way.
typedef struct {
  operand *out;         // may be null
  const operand *bases; // each is added in turn
  int base_count;
  bool streams;
} destination;

// A maximum is the minimum of the negated elements, negated.
PP_INLINE operands oriented(pp_fold op, operands values) {
  return op == PP_FOLD_MAX ? -values : values;
}

// Returns the next tile's `before`.
//
// Rounded sums of the form base + local never step back if the local ones do not, and if the next
// base is the last result. A zero then changes nothing either. So every level, from a vector's
// lanes to a segment's chunks, has that form, and no two bases are ever added up beforehand.
PP_INLINE operands scan_tile(pp_fold op, operands before, const operand *in, destination to,
                             int64_t at, int64_t width) {
  const pp_fold inner = op == PP_FOLD_MAX ? PP_FOLD_MIN : op;
  operands tile[TILE_VECTORS];
  PP_UNROLLED
  for (int v = 0; v < TILE_VECTORS; v++)
    tile[v] = oriented(op, ((const operands *)(in + at))[v]);
  const operands total = pp_scan_tile(inner, tile, width);
  PP_UNROLLED
  for (int v = 0; v < TILE_VECTORS; v++) {
    operands running = oriented(op, pp_fold_lanes(inner, before, tile[v]));
    for (int level = 0; level < to.base_count; level++)
      running += to.bases[level];
    if (to.out)
      pp_store_vector((operands *)(to.out + at) + v, &running, to.streams);
  }
  return pp_fold_lanes(inner, before, total);
}

// Returns the fold of `start` and the elements.
PP_INLINE operand scan_tiles(pp_fold op, operand start, const operand *in, int64_t count,
                             destination to) {
  operands before = oriented(op, pp_in_each_lane(start));
  int64_t at = 0;
  for (; at + TILE <= count; at += TILE) {
    pp_prefetch_ahead(in + at, TILE_BYTES);
    before = scan_tile(op, before, in, to, at, TILE);
  }
  if (at < count) {
    operand padded[TILE];
    for (int lane = 0; lane < TILE; lane++)
      padded[lane] = (operand)number_in(pp_identity(op, DTYPE));
    pp_copy_ragged_end(padded, in + at, count - at, WIDTH);
    before = scan_tile(op, before, padded, (destination){padded, to.bases, to.base_count, false}, 0,
                       TILE);
    if (to.out)
      pp_copy_ragged_end(to.out + at, padded, count - at, WIDTH);
  }
  return oriented(op, before)[0];
}

// A segment takes whole tiles, so a short one's length costs no branch. What the last tile writes
// past its end, the next segments write over. `alone` takes those that are too long for that.
PP_INLINE void scan_side_by_side(pp_fold op, pp_scan_batch batch, int64_t longest,
                                 pp_scan_kernel alone) {
  const operand *in = batch.in, init = (operand)number_in(batch.init);
  const bool has_base = IS_FLOAT && op == PP_FOLD_SUM;
  const destination to = {batch.out, &init, has_base, false};
  const operands start = has_base ? (operands){0} : oriented(op, pp_in_each_lane(init));
  int64_t begin = 0;
  if (pp_shares_tiles(batch.width) && batch.width <= longest)
    for (; begin + TILE <= batch.length; begin += TILE) {
      pp_prefetch_line(in + begin, batch.length * WIDTH);
      scan_tile(op, start, in, to, begin, batch.width);
    }
  for (int64_t end; begin < batch.length; begin = end) {
    end = begin + pp_next_length(&batch);
    if (__builtin_expect(end - begin > longest || end + TILE > batch.length, 0)) {
      if (end > begin)
        alone(in + begin, end - begin, to.out + begin, batch.init);
      continue;
    }
    pp_prefetch_line(in + begin, batch.length * WIDTH);
    operands before = scan_tile(op, start, in, to, begin, TILE);
    for (int64_t at = begin + TILE; at < end; at += TILE) {
      pp_prefetch_line(in + at, batch.length * WIDTH);
      before = scan_tile(op, before, in, to, at, TILE);
    }
  }
}

#endif

#if IS_HALF

PP_INLINE pp_partial scan(pp_fold op, const element *in, int64_t count, element *out,
                          pp_partial carry) {
  ordinal best = ordinal_of(op, element_of(number_in(carry)));
  for (int64_t i = 0; i < count; i++) {
    best = better_ordinal(op, best, ordinal_of(op, in[i]));
    out[i] = element_of_ordinal(best);
  }
  return partial_of(number_of(element_of_ordinal(best)));
}

#elif IS_FLOAT

PP_INLINE pp_partial scan(pp_fold op, const element *in, int64_t count, element *out,
                          pp_partial carry) {
  return partial_of(scan_tiles(op, number_in(carry), in, count, (destination){.out = out}));
}

#if WIDTH == 8

PP_INLINE pp_partial add_to(pp_partial carry, const element *in, int64_t count, element *out,
                            bool streams) {
  const double base = carry.real;
  return pp_real_partial(
      base + scan_tiles(PP_FOLD_SUM, 0, in, count, (destination){out, &base, 1, streams}));
}

static pp_partial running_total(const void *in, int64_t count) {
  return pp_real_partial(scan_tiles(PP_FOLD_SUM, 0, in, count, (destination){0}));
}

#else

// A float32 goes through at most 90 roundings in a chunk, which is 6e-6 of the magnitudes' sum.
// Between chunks it is in a double.
enum { BLOCK = 16 * TILE };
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

// Rounds to the result that scan_tiles gives for this total.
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
      *total = scan_tiles(PP_FOLD_SUM, 0, in, length, (destination){to, &carry.high, 1, streams});
    else
      *total += scan_tiles(PP_FOLD_SUM, 0, in + at, length, (destination){to, bases, 3, streams});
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

#else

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

#if WIDTH >= 4

PP_INLINE pp_partial add_to(pp_partial carry, const void *in, int64_t count, void *out,
                            bool streams) {
  const destination to = {.out = out, .streams = streams};
  return partial_of((number)scan_tiles(PP_FOLD_SUM, (operand)carry.bits, in, count, to));
}

#endif

#endif

#define DEFINE_KERNELS(name, op)                                                                   \
  __attribute__((nonnull, noinline)) static pp_partial name(const void *in, int64_t count,         \
                                                            void *out, pp_partial carry) {         \
    return scan(op, in, count, out, carry);                                                        \
  }                                                                                                \
  __attribute__((nonnull)) static void name##_batch(const pp_scan_batch *batch) {                  \
    scan_batch(op, *batch, name);                                                                  \
  }

PP_INLINE void scan_batch(pp_fold op, pp_scan_batch batch, pp_scan_kernel alone) {
#if IS_FLOAT && !IS_HALF
  scan_side_by_side(op, batch, INT64_MAX, alone);
#else
  for (int64_t begin = 0, count; begin < batch.length; begin += count) {
    count = pp_next_length(&batch);
    const element *in = (const element *)batch.in + begin;
    if (count > 64) // the loop is quicker in a function of its own
      alone(in, count, (element *)batch.out + begin, batch.init);
    else
      scan(op, in, count, (element *)batch.out + begin, batch.init);
  }
#endif
}

DEFINE_KERNELS(min, PP_FOLD_MIN)
DEFINE_KERNELS(max, PP_FOLD_MAX)

#if !IS_FLOAT
DEFINE_KERNELS(product, PP_FOLD_PRODUCT)
DEFINE_KERNELS(bit_and, PP_FOLD_AND)
DEFINE_KERNELS(bit_or, PP_FOLD_OR)
DEFINE_KERNELS(bit_xor, PP_FOLD_XOR)
#endif

#if WIDTH >= 4

__attribute__((nonnull, noinline)) static pp_partial sum(const void *in, int64_t count, void *out,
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

#if IS_FLOAT && WIDTH == 4

// Longer ones check their own elements, so without one the batch need not.
static bool has_segment_within_block(pp_scan_batch batch) {
  for (int64_t begin = 0, count; begin < batch.length; begin += count)
    if ((count = pp_next_length(&batch)) <= BLOCK)
      return true;
  return false;
}

#endif

static void sum_batch(const pp_scan_batch *batch) {
  int64_t longest = INT64_MAX;
#if IS_FLOAT && WIDTH == 4
  const bool takes_tiles = has_segment_within_block(*batch) &&
                           !is_near_overflow(batch->init.real) &&
                           are_moderate(batch->in, batch->length);
  longest = takes_tiles ? BLOCK : 0;
#endif
  scan_side_by_side(PP_FOLD_SUM, *batch, longest, sum);
}

#elif !IS_HALF
DEFINE_KERNELS(sum, PP_FOLD_SUM)
#endif

const pp_scan_kernels PP_KERNEL(scan) = {
    .of[PP_FOLD_MIN] = {min, min_batch, NULL},
    .of[PP_FOLD_MAX] = {max, max_batch, NULL},
#if IS_FLOAT && !IS_HALF
    .of[PP_FOLD_SUM] = {sum, sum_batch, running_total},
#elif !IS_FLOAT
    .of[PP_FOLD_SUM] = {sum, sum_batch, NULL},
    .of[PP_FOLD_PRODUCT] = {product, product_batch, NULL},
    .of[PP_FOLD_AND] = {bit_and, bit_and_batch, NULL},
    .of[PP_FOLD_OR] = {bit_or, bit_or_batch, NULL},
    .of[PP_FOLD_XOR] = {bit_xor, bit_xor_batch, NULL},
#endif
#if IS_FLOAT && WIDTH == 4
    .carry_past = carry_past,
#endif
#if WIDTH >= 4
    .streaming_sum = streaming_sum,
#endif
};
