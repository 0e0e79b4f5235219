#include "select/cpu.h"

#include "cpu/simd/compress.h"

typedef word words PP_VECTOR;
#if WIDTH == 4
typedef float reals PP_VECTOR;
#elif WIDTH == 8
typedef double reals PP_VECTOR;
#endif

enum { LANES = PP_LANES(word), GROUP = PP_MARKS_PER_WORD };
_Static_assert(GROUP % LANES == 0, "a group must fill whole vectors");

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

PP_INLINE uint32_t mark_group(criterion test, const word *a, pp_run_equality equality) {
  uint32_t unmarked = 0;
  for (int lane = 0; lane < GROUP; lane += LANES)
    unmarked |= pp_lane_bits((pp_bytes)unmarked_lanes(test, a + lane, equality), WIDTH) << lane;
  return ~unmarked;
}

// For a group at either end of the array, where a vector would reach outside.
static uint32_t mark_one_by_one(criterion test, const word *a, int64_t count,
                                pp_run_equality equality, bool is_first) {
  uint32_t bits = 0;
  for (int i = 0; i < count; i++) {
    bool is_marked = test == NONZERO
                         ? (a[i] & equality.magnitude) != 0
                         : (is_first && i == 0) || !pp_share_a_run(equality, a[i], a[i - 1]);
    bits |= (uint32_t)is_marked << i;
  }
  return bits;
}

PP_INLINE int64_t mark(criterion test, const word *a, int64_t length, pp_dtype dtype, bool is_first,
                       uint32_t *bits) {
  const pp_run_equality equality = pp_run_equality_of(dtype);
  int64_t count = 0, at = 0;
  if (is_first) {
    *bits = mark_one_by_one(test, a, pp_min(length, GROUP), equality, true);
    count += pp_count_bits(*bits++);
    at += GROUP;
  }
  for (; at + GROUP <= length; at += GROUP) {
    *bits = mark_group(test, a + at, equality);
    count += pp_count_bits(*bits++);
  }
  if (at < length) {
    *bits = mark_one_by_one(test, a + at, length - at, equality, false);
    count += pp_count_bits(*bits);
  }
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

// Vectors spoil a whole group of results, so they stop while more than that are still to come.
// Then more than a group of elements is still to be read, too.
static int64_t results_by_vector(pp_bitmap marks) {
  return marks.count * SPARSE < marks.length ? 0 : marks.count - GROUP;
}

static void values(pp_bitmap marks, const void *a, void *out) {
  const word *from = a;
  word *to = out;
  int64_t done = 0;
  // Each word is read before the stores of the one before, so that it need not wait for them.
  uint32_t next = *marks.words;
  for (int64_t limit = results_by_vector(marks); done < limit; from += GROUP) {
    uint32_t bits = next;
    next = *++marks.words;
    done += pp_compress(to + done, from, bits, WIDTH);
  }
  for (int64_t at = 0; done < marks.count; at += GROUP)
    done += pp_compress_exactly(to + done, from + at, *marks.words++, WIDTH);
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
    bits |= pp_lane_bits((pp_bytes)(*(const pp_int32s *)(groups + nth) == 0), 4) << nth;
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
  if (marks.count * SPARSE < marks.length) {
    if (marks.count > 0)
      sparse_positions(marks, position, to);
    return;
  }
  int64_t done = 0;
  for (int64_t limit = results_by_vector(marks); done < limit; position += GROUP)
    done += pp_compress_indices(to + done, position, *marks.words++, WIDTH);
  for (; done < marks.count; position += GROUP)
    for (uint32_t bits = *marks.words++; bits; bits &= bits - 1)
      to[done++] = position + (word)__builtin_ctz(bits);
}

static void distances(pp_bitmap marks, int64_t end, void *out) {
  word *to = out;
  positions(marks, 0, out);
  for (int64_t i = 0; i < marks.count - 1; i++)
    to[i] = to[i + 1] - to[i];
  to[marks.count - 1] = (word)end - to[marks.count - 1];
}

const pp_select_kernels PP_KERNEL(select) = {mark_nonzero, mark_run_starts, first_nonzero,
                                             values,       positions,       distances};

#else

const pp_select_kernels PP_KERNEL(select) = {
    mark_nonzero, mark_run_starts, first_nonzero, values, NULL, NULL};

#endif
