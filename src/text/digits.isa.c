// Reads the usual numbers, of up to 16 bytes, a vector of them at a time. Each is the two words
// that end with it, whose eight digits add up in three multiplications.
#include "text/cpu.h"

#include "cpu/simd/simd.h"

typedef pp_uint64s words;

enum { LANES = PP_LANES(uint64_t) };

#define BYTES(byte) (UINT64_C(0x0101010101010101) * (byte))

// A vector of pieces.
typedef struct {
  words low, high;           // their bytes less '0', with zeros before them
  words low_mask, high_mask; // all ones in those bytes
} windows;

// A piece that is too long, or not well within the text, is loaded as an empty one.
PP_INLINE windows load_windows(const pp_pieces *pieces, const uint64_t *word, int count) {
  static const uint64_t masks[4] = {0, 0, UINT64_MAX, UINT64_MAX};
  const uint64_t last_start = (uint64_t)pieces->text_length - PP_DIGIT_WINDOW;
  const char *bytes[LANES], *mask[LANES];
  PP_UNROLLED
  for (int lane = 0; lane < LANES; lane++) {
    const uint64_t piece = lane < count ? word[lane * pieces->stride] : 0, start = (uint32_t)piece;
    const uint64_t length = piece >> PP_USUAL_START_BITS, from = start + length - PP_DIGIT_WINDOW;
    bytes[lane] = mask[lane] = (const char *)masks;
    if (__builtin_expect(length - 1 < PP_DIGIT_WINDOW && from <= last_start, true)) {
      bytes[lane] = pieces->text + from;
      mask[lane] += length;
    }
  }
  windows loaded;
  pp_load_word_pairs(bytes, &loaded.low, &loaded.high);
  pp_load_word_pairs(mask, &loaded.low_mask, &loaded.high_mask);
  loaded.low = (loaded.low ^ BYTES('0')) & loaded.low_mask;
  loaded.high = (loaded.high ^ BYTES('0')) & loaded.high_mask;
  return loaded;
}

// Of numbers below 2^52.
PP_INLINE pp_doubles reals_of(words values) {
  return (pp_doubles)(values | UINT64_C(0x433) << 52) - 0x1p52;
}

// Exact for up to 15 digits, and rounded once for 16.
PP_INLINE pp_doubles real_of(words low, words high) {
  return reals_of(pp_decimal_values(low)) * 1e8 + reals_of(pp_decimal_values(high));
}

PP_INLINE words where_equal(words digits, char byte) {
  return (words)((pp_bytes)digits == (uint8_t)(byte ^ '0'));
}

// Gives a mask of the pieces that began with a minus.
PP_INLINE words take_out_minus(windows *piece) {
  const words low_mask = piece->low_mask, high_mask = piece->high_mask;
  const words in_low = where_equal(piece->low, '-') & ~(low_mask << 8);
  const words in_high = where_equal(piece->high, '-') & ~(high_mask << 8 | low_mask >> 56);
  piece->low &= ~in_low;
  piece->high &= ~in_high;
  piece->high_mask &= ~in_high;
  return (words)((in_low | in_high) != 0);
}

// A 1 in the first byte that is a point.
PP_INLINE words first_point(words digits) {
  const words points = where_equal(digits, '.');
  return points & -points;
}

// The digits before the point move up over it, and the point's place gives the divisor. Both are
// exact, so only the quotient rounds.
PP_INLINE pp_doubles take_out_point(windows *piece) {
  const words low = piece->low, high = piece->high;
  const words in_low = first_point(low), low_has_none = (words)(in_low == 0);
  const words in_high = first_point(high) & low_has_none,
              none = (words)(in_high == 0) & low_has_none;
  const words moved_low = ((in_low << 8) - 1) & ~none;
  const words moved_high = ((in_high << 8) - 1) & low_has_none & ~none;
  piece->high = (high & ~moved_high) | ((high << 8 | low >> 56) & moved_high);
  piece->low = (low & ~moved_low) | (low << 8 & moved_low);
  piece->high_mask &= piece->high_mask << 8 | none;
  return real_of(in_low, in_high | (none & UINT64_C(1) << 56));
}

PP_INLINE words integer_of(words low, words high) {
  return pp_multiply_wide_by(pp_decimal_values(low), 100000000) + pp_decimal_values(high);
}

// Gives a bit for each lane that is no plain number.
PP_INLINE uint32_t read_vector(windows piece, bool are_reals, uint64_t *values) {
  const words minus = take_out_minus(&piece);
  words value;
  if (are_reals) {
    const pp_doubles divisor = take_out_point(&piece);
    value = (words)(real_of(piece.low, piece.high) / divisor) | minus << 63;
  } else {
    value = (integer_of(piece.low, piece.high) ^ minus) - minus;
  }
  const words strays = (words)((pp_bytes)piece.low > 9) | (words)((pp_bytes)piece.high > 9);
  const words is_valid = (words)((strays == 0) & (piece.high_mask != 0));
  *(words *)values = value & is_valid;
  return pp_lane_bits((pp_bytes)~is_valid, 8);
}

PP_INLINE int read_plain(const pp_pieces *pieces, int64_t first, int count, bool are_reals,
                         uint64_t *values, uint32_t *left) {
  _Static_assert(PP_DIGIT_BATCH <= 64, "a word has a bit for each piece");
  const pp_pieces own = *pieces;
  const uint64_t *word = own.words + first * own.stride;
  uint64_t others = 0;
  int at = 0;
  for (; at + LANES <= count; at += LANES) {
    pp_prefetch_pieces(own, first + at, LANES, PP_DIGIT_BATCH);
    const windows whole = load_windows(&own, word + at * own.stride, LANES);
    others |= (uint64_t)read_vector(whole, are_reals, values + at) << at;
  }
  if (at < count) {
    const windows last = load_windows(&own, word + at * own.stride, count - at);
    others |= (uint64_t)read_vector(last, are_reals, values + at) << at;
  }
  int left_count = 0;
  for (; others && __builtin_ctzll(others) < count; others &= others - 1)
    left[left_count++] = (uint32_t)__builtin_ctzll(others);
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
