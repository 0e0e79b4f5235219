#define PP_AVX512_BYTES 64

#include "select/cpu.h"

#include "cpu/simd/compress.h"

typedef word words PP_VECTOR;
#if WIDTH == 4
typedef float reals PP_VECTOR;
#elif WIDTH == 8
typedef double reals PP_VECTOR;
#endif

enum { LANES = PP_LANES(word), GROUP = PP_MARKS_PER_WORD, PAIR = 2 * GROUP };
_Static_assert(PAIR % LANES == 0, "a pair of groups must fill whole vectors");

// With fewer marks than one in this many elements, it is faster to visit each than to use vectors.
enum { SPARSE = 48 };

typedef enum { NONZERO, OTHER_BITS, OTHER_VALUE } criterion;

// Lanes are all ones where they get no mark.
PP_INLINE words unmarked_lanes(criterion test, const word *a, pp_run_equality equality) {
  const word magnitude = (word)equality.magnitude;
  words here = *(const words *)a;
  if (test == NONZERO)
    return (words)((here & magnitude) == 0);
  words before = *(const words *)(a - 1);
  if (test == OTHER_BITS)
    return (words)(here == before);
#if WIDTH >= 4
  reals real = (reals)here, real_before = (reals)before;
  return (words)((real == real_before) | ((real != real) & (real_before != real_before)));
#else
  const word alike = (word)equality.alike;
  words size = here & magnitude, size_before = before & magnitude;
  return (words)((here == before) | ((size | size_before) == 0) |
                 ((size > alike) & (size_before > alike)));
#endif
}

PP_INLINE uint64_t mark_pair(criterion test, const word *a, pp_run_equality equality) {
  uint64_t unmarked = 0;
#pragma GCC unroll 32
  for (int lane = 0; lane < PAIR; lane += LANES)
    unmarked |= (uint64_t)pp_lane_bits((pp_bytes)unmarked_lanes(test, a + lane, equality), WIDTH)
                << lane;
  return ~unmarked;
}

// For a stretch so short that vectors would reach outside.
static uint64_t mark_one_by_one(criterion test, const word *a, int64_t count,
                                pp_run_equality equality, bool is_first) {
  uint64_t bits = 0;
  for (int i = 0; i < count; i++) {
    bool is_marked = test == NONZERO
                         ? (a[i] & equality.magnitude) != 0
                         : (is_first && i == 0) || !pp_share_a_run(equality, a[i], a[i - 1]);
    bits |= (uint64_t)is_marked << i;
  }
  return bits;
}

// Of the elements from `at` on. Returns how many are marks.
PP_INLINE int store_pair(uint32_t *groups, int64_t at, uint64_t bits) {
  memcpy(groups + at / GROUP, &bits, sizeof bits);
  return pp_count_bits((uint32_t)bits) + pp_count_bits((uint32_t)(bits >> GROUP));
}

// The pairs at either end are read a little further in, and shifted.
PP_INLINE int64_t mark(criterion test, const word *a, int64_t length, pp_dtype dtype, bool is_first,
                       uint32_t *groups) {
  const pp_run_equality equality = pp_run_equality_of(dtype);
  if (length <= PAIR)
    return store_pair(groups, 0, mark_one_by_one(test, a, length, equality, is_first));
  int64_t count = 0, at = 0;
  if (is_first) {
    count = store_pair(groups, 0, mark_pair(test, a + 1, equality) << 1 | 1);
    at = PAIR;
  }
  for (; at + PAIR <= length; at += PAIR) {
    pp_prefetch_lines(a + at, 2048, sizeof(word) * PAIR);
    count += store_pair(groups, at, mark_pair(test, a + at, equality));
  }
  if (at < length)
    count += store_pair(groups, at,
                        mark_pair(test, a + length - PAIR, equality) >> (at + PAIR - length));
  return count;
}

static int64_t mark_nonzero(const void *a, int64_t length, pp_dtype dtype, uint32_t *bits) {
  return mark(NONZERO, a, length, dtype, false, bits);
}

static int64_t mark_run_starts(const void *a, int64_t length, pp_dtype dtype, bool is_first,
                               uint32_t *bits) {
  return pp_is_integer(dtype) ? mark(OTHER_BITS, a, length, dtype, is_first, bits)
                              : mark(OTHER_VALUE, a, length, dtype, is_first, bits);
}

static int64_t first_nonzero(const void *a, int64_t length, pp_dtype dtype) {
  enum { VECTORS = 8, STEP = VECTORS * LANES };
  const word *from = a, magnitude = (word)pp_magnitude_bits(dtype);
  int64_t at = 0;
  for (; at + STEP <= length; at += STEP) {
    words any = {0};
    for (int nth = 0; nth < VECTORS; nth++)
      any |= ((const words *)(from + at))[nth];
    if (pp_lane_bits((pp_bytes)((pp_bytes)(any & magnitude) != 0), 1))
      break;
  }
  while (at < length && !(from[at] & magnitude))
    at++;
  return at;
}

static bool is_sparse(pp_bitmap marks) {
  return marks.count * SPARSE < marks.length;
}

// Of the group `at` elements in: its elements of `a`, or else its positions, counted from `first`.
PP_INLINE int compress_group(const word *a, uint64_t first, int64_t at, uint32_t bits, word *to) {
  return a ? pp_compress(to, a + at, bits, WIDTH)
           : pp_compress_indices(to, first + (uint64_t)at, bits, WIDTH);
}

// Takes every whole group, and returns how many results that was. Vectors spoil a group of results,
// so the last ones go through a buffer.
PP_INLINE int64_t compress_groups(pp_bitmap marks, const word *a, uint64_t first, word *to) {
  int64_t done = 0, at = 0;
  // Each word is read before the stores of the one before, so that it need not wait for them.
  for (uint32_t next = *marks.words; done < marks.count - GROUP; at += GROUP) {
    const uint32_t bits = next;
    next = *++marks.words;
    if (a)
      pp_prefetch_lines(a + at, 2048, sizeof(word) * GROUP);
    pp_prefetch_lines(to + done, 1024, sizeof(word) * GROUP / 2);
    done += compress_group(a, first, at, bits, to + done);
  }
  word last[2 * GROUP];
  int64_t held = 0;
  for (; done + held < marks.count && at + GROUP <= marks.length; at += GROUP)
    held += compress_group(a, first, at, *marks.words++, last + held);
  memcpy(to + done, last, (size_t)held * WIDTH);
  return done + held;
}

__attribute__((nonnull)) static void values(pp_bitmap marks, const void *a, void *out) {
  const word *from = a;
  word *to = out;
  int64_t done = is_sparse(marks) ? 0 : compress_groups(marks, from, 0, to);
  for (int64_t group = is_sparse(marks) ? 0 : marks.length / GROUP; done < marks.count; group++)
    done += pp_compress_exactly(to + done, from + group * GROUP, marks.words[group], WIDTH);
}

static int64_t masked_values(const uint8_t *mask, const void *a, int64_t length, void *out) {
  const word *from = a;
  word *to = out;
  for (int64_t at = 0; at < length; at += PAIR) {
    uint64_t unmarked = 0;
    PP_UNROLLED
    for (int byte = 0; byte < PAIR; byte += PP_VECTOR_BYTES)
      unmarked |= (uint64_t)pp_lane_bits((pp_bytes)(*(const pp_bytes *)(mask + at + byte) == 0), 1)
                  << byte;
    pp_prefetch_ahead(mask + at, PAIR);
    pp_prefetch_lines(from + at, 2048, sizeof(word) * PAIR);
    pp_prefetch_ahead(to, sizeof(word) * PAIR / 2);
    to += pp_compress(to, from + at, (uint32_t)~unmarked, WIDTH);
    to += pp_compress(to, from + at + GROUP, (uint32_t)(~unmarked >> GROUP), WIDTH);
  }
  return to - (word *)out;
}

#if WIDTH >= 4

// One bit for each of the next 32, or of those that are left.
PP_INLINE uint32_t groups_with_marks(const uint32_t *groups, int64_t left) {
  uint32_t bits = 0;
  if (left < GROUP) {
    for (int nth = 0; nth < left; nth++)
      bits |= (uint32_t)(groups[nth] != 0) << nth;
    return bits;
  }
  for (int nth = 0; nth < GROUP; nth += PP_LANES(int32_t))
    bits |= (uint32_t)pp_lane_bits((pp_bytes)(*(const pp_int32s *)(groups + nth) == 0), 4) << nth;
  return ~bits;
}

// Lists the groups that have a mark first, as a branch on each group would often be mispredicted.
static void sparse_positions(pp_bitmap marks, word position, word *to) {
  enum { ROUND = 4 * GROUP };
  const int64_t groups = pp_divide_up(marks.length, GROUP);
  for (int64_t begin = 0; begin < groups; begin += ROUND) {
    uint32_t marked[ROUND];
    int count = 0;
    for (int64_t first = begin; first < pp_min(groups, begin + ROUND); first += GROUP)
      count += pp_compress_indices(marked + count, (uint64_t)first,
                                   groups_with_marks(marks.words + first, groups - first), 4);
    for (int nth = 0; nth < count; nth++) {
      uint32_t bits = marks.words[marked[nth]];
      do
        *to++ = position + (word)marked[nth] * GROUP + (word)__builtin_ctz(bits);
      while (bits &= bits - 1);
    }
  }
}

static void positions(pp_bitmap marks, int64_t first, void *out) {
  word *to = out, position = (word)first;
  if (is_sparse(marks)) {
    if (marks.count > 0)
      sparse_positions(marks, position, to);
    return;
  }
  int64_t done = compress_groups(marks, NULL, position, to);
  const int64_t group = marks.length / GROUP;
  for (uint32_t bits = done < marks.count ? marks.words[group] : 0; bits; bits &= bits - 1)
    to[done++] = position + (word)(group * GROUP) + (word)__builtin_ctz(bits);
}

static void distances(pp_bitmap marks, int64_t end, void *out) {
  word *to = out;
  positions(marks, 0, out);
  for (int64_t i = 0; i < marks.count - 1; i++)
    to[i] = to[i + 1] - to[i];
  to[marks.count - 1] = (word)end - to[marks.count - 1];
}

const pp_select_kernels PP_KERNEL(select) = {mark_nonzero,  mark_run_starts, first_nonzero, values,
                                             masked_values, positions,       distances};

#else

const pp_select_kernels PP_KERNEL(select) = {
    mark_nonzero, mark_run_starts, first_nonzero, values, masked_values, NULL, NULL};

#endif
