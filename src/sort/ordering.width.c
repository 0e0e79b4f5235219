// Plain loops, for the compiler to vectorise. Each is compiled once for integers and once for the
// width's other kind of dtype, which is bool for 1 byte and a float otherwise.
#define PP_AVX512_BYTES 64

#include "sort/cpu_ordering.h"

#include <string.h>

#include "cpu/kernel.h"

// Narrow elements are signed numbers, which C widens to int at every step.
// NOLINTBEGIN(bugprone-narrowing-conversions,bugprone-signed-char-misuse,cert-str34-c)

#if WIDTH == 1
typedef int8_t bits;
#elif WIDTH == 2
typedef int16_t bits;
#elif WIDTH == 4
typedef int32_t bits;
typedef float real;
#else
typedef int64_t bits;
typedef double real;
#endif

#if WIDTH == 8
typedef int64_t key;
#else
typedef int32_t key;
#endif

#define MAGNITUDE ((bits)((word)-1 >> 1))
#define SIGN ((bits)(-MAGNITUDE - 1))

typedef struct {
  bool is_bool, is_float;
  bits flip, infinity, nan_patterns, nan_ordinal;
} coding;

PP_INLINE coding coding_of(const pp_ordering *ordering, bool is_integer) {
  return (coding){
      !is_integer && WIDTH == 1, !is_integer && WIDTH > 1,        (bits)ordering->flip,
      (bits)ordering->infinity,  (bits)pp_nan_patterns(ordering), (bits)pp_nan_ordinal(ordering)};
}

#define WITH_CODING(ordering, function, ...)                                                       \
  (pp_is_integer((ordering)->dtype) ? function(coding_of(ordering, true), __VA_ARGS__)             \
                                    : function(coding_of(ordering, false), __VA_ARGS__))

// Between sign and magnitude and two's complement, either way.
PP_INLINE bits fold(bits value) {
  return (bits)(value ^ (-(bits)(value < 0) & MAGNITUDE));
}

PP_INLINE bits key_of(coding how, bits element) {
  bits flipped = (bits)((how.is_bool ? element != 0 : element) ^ how.flip);
  return how.is_float ? (bits)((word)fold(flipped) - (word)how.nan_patterns) : flipped;
}

PP_INLINE bits element_of(coding how, bits from) {
  return (bits)((how.is_float ? fold((bits)((word)from + (word)how.nan_patterns)) : from) ^
                how.flip);
}

// As pp_ordinal_of, but in the element's own width.
PP_INLINE bits ordinal_of(coding how, bits element) {
  if (!how.is_float)
    return key_of(how, element);
  bits magnitude = element & MAGNITUDE, negative = (bits) - (bits)((element ^ how.flip) < 0);
  return magnitude > how.infinity ? how.nan_ordinal : (bits)((magnitude ^ negative) - negative);
}

PP_INLINE bool encode_as(coding how, const bits *from, key *to, int64_t count) {
  bits minus_zeros = 0;
  for (int64_t at = 0; at < count; at++) {
    minus_zeros |= (bits) - (bits)(how.is_float && from[at] == SIGN);
    to[at] = key_of(how, from[at]);
  }
  return minus_zeros != 0;
}

static bool are_their_own_keys(const pp_ordering *ordering) {
  return WIDTH == sizeof(key) && pp_is_integer(ordering->dtype) && ordering->flip == 0;
}

static bool encode(const pp_ordering *ordering, const void *from, void *to, int64_t count) {
  if (!are_their_own_keys(ordering))
    return WITH_CODING(ordering, encode_as, from, to, count);
  if (from != to)
    memcpy(to, from, (size_t)count * WIDTH);
  return false;
}

PP_INLINE void decode_as(coding how, const key *from, bits *to, int64_t count) {
  for (int64_t at = 0; at < count; at++)
    to[at] = element_of(how, (bits)from[at]);
}

static void decode(const pp_ordering *ordering, const void *from, void *to, int64_t count) {
  if (from != to || !are_their_own_keys(ordering))
    WITH_CODING(ordering, decode_as, from, to, count);
}

// Each element goes after those with lower keys, and after its equals that came before it. Lanes
// from `count` to the constant `room` are compared too, and ignored.
PP_INLINE void sort_by_counting(coding how, const bits *from, bits *to, int64_t count, int room) {
  bits elements[PP_FEW_ELEMENTS], keys[PP_FEW_ELEMENTS], lower[PP_FEW_ELEMENTS];
  uint8_t equals[PP_FEW_ELEMENTS] = {0};
  for (int at = 0; at < room; at++)
    elements[at] = lower[at] = 0;
  count = pp_min(count, room); // which lets the loops unroll
  memcpy(elements, from, (size_t)count * WIDTH);
#pragma GCC unroll 1
  for (int at = 0; at < room; at++)
    keys[at] = key_of(how, how.is_float && elements[at] == SIGN ? 0 : elements[at]);
#pragma GCC unroll 16
  for (int other = 0; other < count; other++)
#pragma GCC unroll 1
    for (int at = 0; at < room; at++)
      lower[at] = (bits)(lower[at] + (keys[other] < keys[at]));
#pragma GCC unroll 16
  for (int at = 0; at < count; at++)
    to[lower[at] + equals[lower[at]]++] = how.is_bool ? elements[at] != 0 : elements[at];
}

static void sort_few(const pp_ordering *ordering, const void *from, void *to, int64_t count) {
  if (count <= PP_FEW_ELEMENTS / 2)
    WITH_CODING(ordering, sort_by_counting, from, to, count, PP_FEW_ELEMENTS / 2);
  else
    WITH_CODING(ordering, sort_by_counting, from, to, count, PP_FEW_ELEMENTS);
}

// The other zero's key is the next one up.
static key lower_zero(const pp_ordering *ordering) {
  return (key)(-1 - pp_nan_patterns(ordering));
}

PP_INLINE bool is_zero(key value, key zero) {
  return (value == zero) | (value == zero + 1);
}

// Keys are searched for zeros in blocks of this many, on vectors.
enum { ZEROS_BLOCK = 64 };

PP_INLINE bool has_zero(const key *keys, int64_t begin, int64_t end, key zero) {
  key found = 0;
  for (int64_t at = begin; at < end; at++)
    found |= is_zero(keys[at], zero);
  return found != 0;
}

static int64_t extract_zeros(const pp_ordering *ordering, void *data, int64_t count) {
  key *keys = data, zero = lower_zero(ordering);
  int64_t zeros = 0;
  for (int64_t first = 0; first < count; first += ZEROS_BLOCK) {
    const int64_t end = pp_min(first + ZEROS_BLOCK, count);
    // Other keys are swapped too, which saves a branch that random zeros would defeat.
    for (int64_t at = has_zero(keys, first, end, zero) ? first : end; at < end; at++) {
      key next = keys[at];
      keys[at] = keys[zeros];
      keys[zeros] = next;
      zeros += is_zero(next, zero);
    }
  }
  return zeros;
}

static void restore_zeros(const pp_ordering *ordering, void *unsorted, void *data, int64_t count) {
  const key *next = unsorted, *last = next + extract_zeros(ordering, unsorted, count);
  key *keys = data, zero = lower_zero(ordering);
  for (int64_t first = 0; first < count; first += ZEROS_BLOCK) {
    const int64_t end = pp_min(first + ZEROS_BLOCK, count);
    for (int64_t at = has_zero(keys, first, end, zero) ? first : end; at < end && next < last;
         at++) {
      const key is_taken = is_zero(keys[at], zero);
      keys[at] ^= (keys[at] ^ *next) & -is_taken;
      next += is_taken;
    }
  }
}

static void reverse(key *keys, int64_t count) {
  for (int64_t at = 0; at < count / 2; at++) {
    key held = keys[at];
    keys[at] = keys[count - 1 - at];
    keys[count - 1 - at] = held;
  }
}

static void insert_zeros(const pp_ordering *ordering, void *data, int64_t count, int64_t zeros) {
  key *keys = data, zero = lower_zero(ordering);
  int64_t end = zeros;
  for (int64_t step = INT64_C(1) << pp_bits_for((uint64_t)count); step > 0; step /= 2)
    end += end + step <= count && keys[end + step - 1] < zero ? step : 0;
  reverse(keys, zeros);
  reverse(keys + zeros, end - zeros);
  reverse(keys, end);
}

#if WIDTH <= 2

enum { PATTERNS = 1 << 8 * WIDTH };

static void tally(const pp_ordering *ordering, const void *data, int64_t count, pp_tally *tallies) {
  const word *from = data;
  memset(tallies, 0, PATTERNS * sizeof *tallies);
  // Four equal elements in a row would each wait for the one before.
  int64_t at = 0;
  for (; at + 4 <= count; at += 4) {
    if (memcmp(from + at, from + at + 1, 3 * sizeof *from) == 0)
      tallies[from[at]] += 4;
    else
      for (int step = 0; step < 4; step++)
        tallies[from[at + step]]++;
  }
  for (; at < count; at++)
    tallies[from[at]]++;
  if (ordering->dtype == PP_BOOL) {
    memset(tallies + 1, 0, (PATTERNS - 1) * sizeof *tallies);
    tallies[1] = count - tallies[0];
  }
}

PP_INLINE word pattern_of(coding how, int rank) {
  return (word)element_of(how, (bits)(SIGN + rank));
}

PP_INLINE int64_t total_as(coding how, pp_tally *tables, int table_count, int first_rank,
                           int end_rank) {
  for (int64_t nth = 1; nth < table_count; nth++)
    for (int rank = first_rank; rank < end_rank; rank++)
      tables[pattern_of(how, rank)] += tables[nth * PATTERNS + pattern_of(how, rank)];
  int64_t sum = 0;
  for (int rank = first_rank; rank < end_rank; rank++)
    sum += tables[pattern_of(how, rank)];
  return sum;
}

static int64_t total(const pp_ordering *ordering, pp_tally *tables, int table_count, int first_rank,
                     int end_rank) {
  return WITH_CODING(ordering, total_as, tables, table_count, first_rank, end_rank);
}

static void move_zeros(const pp_ordering *ordering, const void *data, void *out, int64_t count,
                       const pp_tally *tallies) {
  if (!pp_is_float(ordering->dtype) || tallies[(word)SIGN] == 0)
    return;
  const coding how = coding_of(ordering, false);
  const bits *from = data;
  bits *to = out;
  int64_t zeros = tallies[0] + tallies[(word)SIGN], place = 0;
  // If the input has changed since it was counted, there may be fewer.
  for (int64_t at = 0, moved = 0; moved < zeros && at < count; at++) {
    to[moved] = from[at];
    moved += (from[at] & MAGNITUDE) == 0;
  }
  for (key next = SIGN; next < -1 - how.nan_patterns; next++)
    place += tallies[(word)element_of(how, (bits)next)];
  memmove(to + place, to, (size_t)zeros * WIDTH);
}

// Most runs are short, so a whole stride is written at once wherever later runs will cover it.
PP_INLINE void repeat_as(coding how, const pp_tally *tallies, int rank, int64_t place, word *to,
                         int64_t begin, int64_t end) {
  enum { STRIDE = 64 / WIDTH };
  const bool keeps_zeros = how.is_float && tallies[(word)SIGN] > 0;
  const int64_t last_stride = keeps_zeros ? -1 : end - STRIDE;
  for (; place < end; rank++) {
    const word pattern = pattern_of(how, rank);
    int64_t at = pp_max(place, begin);
    place += tallies[pattern];
    if (keeps_zeros && (pattern & MAGNITUDE) == 0)
      continue;
    if (at <= last_stride) {
      for (int step = 0; step < STRIDE; step++)
        to[at + step] = pattern;
      at += STRIDE;
    }
    for (const int64_t stop = pp_min(place, end); at < stop; at++)
      to[at] = pattern;
  }
}

static void repeat(const pp_ordering *ordering, const pp_tally *tallies, int rank, int64_t place,
                   void *to, int64_t begin, int64_t end) {
  WITH_CODING(ordering, repeat_as, tallies, rank, place, to, begin, end);
}

#else
#define tally NULL
#define total NULL
#define move_zeros NULL
#define repeat NULL
#endif

PP_INLINE pp_extent ordinal_as(coding how, const bits *from, int64_t count,
                               int64_t *restrict ordinals) {
  bits first = ordinal_of(how, from[0]), lowest = first, highest = first, varying = 0;
  for (int64_t at = 0; at < count; at++) {
    bits next = ordinal_of(how, from[at]);
    lowest = next < lowest ? next : lowest;
    highest = next > highest ? next : highest;
    varying |= next ^ first;
    ordinals[at] = next;
  }
  return (pp_extent){lowest, highest, (uint64_t)varying};
}

static pp_extent ordinal(const pp_ordering *ordering, const void *from, int64_t count,
                         int64_t *ordinals) {
  return WITH_CODING(ordering, ordinal_as, from, count, ordinals);
}

// Keys are cheaper than ordinals, and the element with the lowest key has the lowest ordinal.
PP_INLINE void block_minima_as(coding how, const bits *from, int64_t count, int64_t block,
                               int64_t *minima) {
  for (int64_t first = 0; first < count; first += block) {
    bits lowest = MAGNITUDE;
    for (int64_t at = first; at < pp_min(first + block, count); at++) {
      bits next = key_of(how, from[at]);
      lowest = next < lowest ? next : lowest;
    }
    *minima++ = ordinal_of(how, element_of(how, lowest));
  }
}

static void block_minima(const pp_ordering *ordering, const void *from, int64_t count,
                         int64_t block, int64_t *minima) {
  WITH_CODING(ordering, block_minima_as, from, count, block, minima);
}

PP_INLINE bool descends(coding how, const bits *from, int64_t at) {
  return ordinal_of(how, from[at]) < ordinal_of(how, from[at - 1]);
}

// Floats compare sooner than their ordinals are found. True also beside a NaN.
PP_INLINE bool may_descend(coding how, const bits *from, int64_t at) {
#if WIDTH >= 4
  if (how.is_float) {
    real before, value;
    memcpy(&before, from + at - 1, WIDTH);
    memcpy(&value, from + at, WIDTH);
    return !(before <= value);
  }
#endif
  return descends(how, from, at);
}

// A block is tested on vectors, and only one that fails is searched.
PP_INLINE int64_t find_descent_as(coding how, const bits *from, int64_t begin, int64_t end) {
  enum { BLOCK = 1024 };
  for (int64_t first = begin; first < end; first += BLOCK) {
    int64_t stop = pp_min(first + BLOCK, end);
    bits descents = 0;
    for (int64_t at = first; at < stop; at++)
      descents |= (bits) - (bits)may_descend(how, from, at);
    for (int64_t at = first; descents && at < stop; at++)
      if (descends(how, from, at))
        return at;
  }
  return end;
}

static int64_t find_descent(const pp_ordering *ordering, const void *from, int64_t begin,
                            int64_t end) {
  return WITH_CODING(ordering, find_descent_as, from, begin, end);
}

// NOLINTEND(bugprone-narrowing-conversions,bugprone-signed-char-misuse,cert-str34-c)

const pp_ordering_kernels PP_KERNEL(ordering) = {
    sort_few, encode,     decode, extract_zeros, insert_zeros, restore_zeros, tally,
    total,    move_zeros, repeat, ordinal,       block_minima, find_descent};
