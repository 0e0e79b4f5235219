// Reads the usual numbers, of up to 16 bytes, with no branch. Each is the two words that end with
// it, whose eight digits add up in three multiplications.
#include "text/cpu.h"

#include "cpu/simd/simd.h"

typedef uint64_t words PP_VECTOR;
typedef uint32_t fours PP_VECTOR;
typedef uint16_t pairs PP_VECTOR;
typedef uint64_t window __attribute__((vector_size(PP_DIGIT_WINDOW), aligned(1), may_alias));

enum { LANES = PP_LANES(uint64_t) };

#define BYTES(byte) (UINT64_C(0x0101010101010101) * (byte))

// The bytes less '0', with zeros before them; and what else there is to know of each piece.
typedef struct {
  uint64_t lows[PP_DIGIT_BATCH], highs[PP_DIGIT_BATCH];
  uint64_t lengths[PP_DIGIT_BATCH], minuses[PP_DIGIT_BATCH]; // a minus is 1, and is not counted
} windows;

// A piece that is too long, or too near the text's ends, gets a length of 0.
static void load_windows(const pp_pieces *pieces, int64_t first, int count, windows *restrict to) {
  static const uint64_t masks[4] = {0, 0, UINT64_MAX, UINT64_MAX};
  const char *text = pieces->text;
  const uint32_t last_start = (uint32_t)(pieces->text_length - PP_DIGIT_WINDOW);
  uint32_t starts[PP_DIGIT_BATCH], lengths[PP_DIGIT_BATCH];
  pp_unpack_pieces(pieces, first, count, starts, lengths);
  for (int at = 0; at < count; at++) {
    const uint32_t start = starts[at] + lengths[at] - PP_DIGIT_WINDOW;
    const bool fits = (lengths[at] - 1 < PP_DIGIT_WINDOW) & (start <= last_start) &
                      (starts[at] <= last_start + PP_DIGIT_WINDOW);
    starts[at] = fits ? start : 0;
    lengths[at] = fits ? lengths[at] : 0;
  }
#pragma GCC unroll 4
  for (int at = 0; at < count; at++) {
    const char *bytes = text + starts[at];
    const uint64_t minus = lengths[at] > 0 && bytes[PP_DIGIT_WINDOW - lengths[at]] == '-';
    const uint64_t length = lengths[at] - minus;
    const window digits =
        (*(const window *)bytes ^ BYTES('0')) & *(const window *)((const char *)masks + length);
    to->lows[at] = digits[0];
    to->highs[at] = digits[1];
    to->lengths[at] = length;
    to->minuses[at] = minus;
  }
  for (int at = count; at % LANES != 0; at++)
    to->lows[at] = to->highs[at] = to->lengths[at] = to->minuses[at] = 0;
}

PP_INLINE words value_of(words digits) {
  const fours four = (fours)((pairs)digits * (10 << 8 | 1) >> 8) * (100 << 16 | 1) >> 16;
  return (words)(four * 10000) % (UINT64_C(1) << 32) + ((words)four >> 32);
}

// Of numbers below 2^52.
PP_INLINE pp_doubles reals_of(words values) {
  return (pp_doubles)(values | UINT64_C(0x433) << 52) - 0x1p52;
}

// Exact for up to 15 digits, and rounded once for 16.
PP_INLINE pp_doubles real_of(words low, words high) {
  return reals_of(value_of(low)) * 1e8 + reals_of(value_of(high));
}

// A 1 in the first byte that is a point.
PP_INLINE words first_point(words digits) {
  const words points = (words)((pp_bytes)digits == ('.' ^ '0'));
  return points & -points;
}

// The digits before the point move up over it, and the point's place gives the divisor. Both are
// exact, so only the quotient rounds.
PP_INLINE pp_doubles take_out_point(words *low, words *high, words *length) {
  const words in_low = first_point(*low), low_has_none = (words)(in_low == 0);
  const words in_high = first_point(*high) & low_has_none,
              none = (words)(in_high == 0) & low_has_none;
  const words moved_low = ((in_low << 8) - 1) & ~none;
  const words moved_high = ((in_high << 8) - 1) & low_has_none & ~none;
  *high = (*high & ~moved_high) | ((*high << 8 | *low >> 56) & moved_high);
  *low = (*low & ~moved_low) | (*low << 8 & moved_low);
  *length += ~none;
  return real_of(in_low, in_high | (none & UINT64_C(1) << 56));
}

PP_INLINE int read_plain(const pp_pieces *pieces, int64_t first, int count, bool are_reals,
                         uint64_t *values, uint32_t *left) {
  windows batch;
  load_windows(pieces, first, count, &batch);
  int left_count = 0;
  const pp_pieces own = *pieces;
  for (int at = 0; at < count; at += LANES) {
    pp_prefetch_pieces(own, first + at, LANES, PP_DIGIT_BATCH);
    words low = *(words *)(batch.lows + at), high = *(words *)(batch.highs + at);
    words length = *(words *)(batch.lengths + at), minus = *(words *)(batch.minuses + at), value;
    if (are_reals) {
      const pp_doubles divisor = take_out_point(&low, &high, &length);
      value = (words)(real_of(low, high) / divisor) | minus << 63;
    } else {
      value = ((value_of(low) * 100000000 + value_of(high)) ^ -minus) + minus;
    }
    const words strays = (words)((pp_bytes)low > 9) | (words)((pp_bytes)high > 9);
    const words is_valid = (words)((strays == 0) & (length != 0));
    *(words *)(values + at) = value & is_valid;
    for (uint32_t bits = pp_lane_bits((pp_bytes)~is_valid, 8); bits; bits &= bits - 1) {
      left[left_count] = (uint32_t)(at + __builtin_ctz(bits));
      left_count += left[left_count] < (uint32_t)count;
    }
  }
  return left_count;
}

static int integers(const pp_pieces *pieces, int64_t first, int count, uint64_t *values,
                    uint32_t *left) {
  return read_plain(pieces, first, count, false, values, left);
}

static int reals(const pp_pieces *pieces, int64_t first, int count, uint64_t *values,
                 uint32_t *left) {
  return read_plain(pieces, first, count, true, values, left);
}

const pp_digit_kernels PP_KERNEL(digits) = {integers, reals};
