// Each step of a merge waits for the comparison before it. So a range is cut into several streams
// by binary search, and one loop takes a step in each of them, without a branch.
#include "merge/cpu.h"

#include <string.h>

#include "core/scalar.h"
#include "cpu/kernel.h"
#include "sort/sort.h"

enum { STREAMS = 4, LEAST_STEPS = 16 };

// Elements are moved as their bits.
typedef word __attribute__((may_alias)) any_word;

PP_INLINE element element_from(word bits) {
  element value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

PP_INLINE bool is_nan(word bits) {
  return IS_FLOAT && (bits & pp_magnitude_bits(DTYPE)) > pp_infinity_bits(DTYPE);
}

// For elements that are not NaN.
PP_INLINE bool is_below(word b, word a) {
  if (DTYPE == PP_BOOL || DTYPE == PP_FLOAT16) {
    const pp_ordering ordering = pp_plan_ordering(DTYPE, false);
    return pp_ordinal_of(&ordering, (int16_t)b) < pp_ordinal_of(&ordering, (int16_t)a);
  }
  return element_from(b) < element_from(a);
}

// Whether `b` goes before `a`, which it does not among equals.
PP_INLINE bool goes_before(word b, word a) {
  return is_nan(a) ? !is_nan(b) : is_below(b, a);
}

// The first index from `low` on whose element is not before `value`, or with `passes_equals` is
// after it; or else `high`.
PP_INLINE int64_t search(const any_word *sorted, int64_t low, int64_t high, word value,
                         bool passes_equals) {
  while (low < high) {
    int64_t middle = low + (high - low) / 2;
    if (passes_equals ? goes_before(value, sorted[middle]) : !goes_before(sorted[middle], value))
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

// The streams stop short of the NaNs, which spares every step a test.
static int64_t count_before_nans(const pp_array *sorted) {
  if (!IS_FLOAT)
    return sorted->length;
  return search(sorted->data, 0, sorted->length, (word)pp_infinity_bits(DTYPE), true);
}

typedef struct {
  const any_word *a, *b;
  int64_t a_length, b_length;
  any_word *out;
  void *positions;
  int position_width;
  int base;
} arrays;

// How many of the first `place` results come from `a`, given that it is from `low` to `high`.
PP_INLINE int64_t merge_path(arrays all, int64_t place, int64_t low, int64_t high) {
  while (low < high) {
    int64_t middle = low + (high - low) / 2;
    if (goes_before(all.b[place - 1 - middle], all.a[middle]))
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

// A bool is written as 0 or 1, whatever its byte was.
PP_INLINE void write_result(arrays all, int64_t place, word value, int64_t index) {
  all.out[place] = DTYPE == PP_BOOL ? value != 0 : value;
  if (all.position_width)
    pp_store_bits(all.position_width, all.positions, place, (uint64_t)(index + all.base));
}

// Writes `steps` results in each stream. `taken` counts those from `a`, before and afterwards. Both
// inputs have at least as many elements left as all the streams write, so no step tests an end.
PP_INLINE int64_t merge_streams(arrays all, int64_t first, int64_t taken, int64_t steps) {
  int64_t from_a[STREAMS];
  for (int stream = 0; stream < STREAMS; stream++)
    from_a[stream] = merge_path(all, first + stream * steps, taken, taken + stream * steps);
  for (int64_t step = first; step < first + steps; step++) {
#pragma GCC unroll 4
    for (int stream = 0; stream < STREAMS; stream++) {
      int64_t place = step + stream * steps, i = from_a[stream], j = place - i;
      word a = all.a[i], b = all.b[j];
      int64_t takes_a = (int64_t)is_below(b, a) - 1; // a mask
      write_result(all, place, (word)(b ^ ((a ^ b) & (word)takes_a)),
                   ((all.a_length + j) & ~takes_a) | (i & takes_a));
      from_a[stream] = i - takes_a;
    }
  }
  return from_a[STREAMS - 1];
}

// For where one input has few elements left. They part long runs of the other, so the branches are
// easy to predict.
PP_INLINE void merge_rest(arrays all, int64_t place, int64_t taken, int64_t end) {
  int64_t i = taken, j = place - taken;
  for (; place < end && i < all.a_length && j < all.b_length; place++) {
    if (goes_before(all.b[j], all.a[i])) {
      write_result(all, place, all.b[j], all.a_length + j);
      j++;
    } else {
      write_result(all, place, all.a[i], i);
      i++;
    }
  }
  const any_word *rest = i < all.a_length ? all.a + i : all.b + j;
  int64_t index = i < all.a_length ? i : all.a_length + j;
  for (int64_t at = 0; at < end - place; at++)
    write_result(all, place + at, rest[at], index + at);
}

PP_INLINE void merge_range(const pp_merge_job *job, int64_t place, int64_t end,
                           int position_width) {
  const pp_array *a = job->merging.a, *b = job->merging.b;
  const arrays all = {a->data,  b->data,        a->length,      b->length,
                      job->out, job->positions, position_width, job->merging.base};
  int64_t taken = merge_path(all, place, pp_max(0, place - b->length), pp_min(place, a->length));
  const int64_t a_numbers = count_before_nans(a), b_numbers = count_before_nans(b);
  for (;;) {
    int64_t left_in_both = pp_min(a_numbers - taken, b_numbers - (place - taken));
    int64_t steps = pp_min(end - place, left_in_both) / STREAMS;
    if (steps < LEAST_STEPS)
      break;
    taken = merge_streams(all, place, taken, steps);
    place += STREAMS * steps;
  }
  merge_rest(all, place, taken, end);
}

static void merge(void *context, int64_t begin, int64_t end) {
  const pp_merge_job *job = context;
  if (job->position_width == 0)
    merge_range(job, begin, end, 0);
  else if (job->position_width == 4)
    merge_range(job, begin, end, 4);
  else
    merge_range(job, begin, end, 8);
}

// Where a walk that pairs equal elements is in `b`, once it has come to element `i` of `a`.
static int64_t place_in_b(const pp_pairing_job *job, int64_t i) {
  const any_word *a = job->a->data, *b = job->b->data;
  if (i == job->a->length)
    return job->b->length;
  int64_t copies_before = i - search(a, 0, i, a[i], false);
  int64_t first = search(b, 0, job->b->length, a[i], false);
  return search(b, first, pp_min(first + copies_before, job->b->length), a[i], true);
}

// Its strides through `b` double, so a long `b` costs a short `a` little.
static void pair_rest(const pp_pairing_job *job, int64_t i, int64_t i_end, int64_t j,
                      int64_t j_end) {
  const any_word *a = job->a->data, *b = job->b->data;
  uint8_t *marks = job->marks;
  const bool marks_paired = job->marks_paired;
  for (; i < i_end; i++) {
    int64_t stride = 1;
    for (; j + stride <= j_end && goes_before(b[j + stride - 1], a[i]); stride *= 2)
      j += stride;
    j = search(b, j, pp_min(j + stride - 1, j_end), a[i], false);
    if (j < j_end && !goes_before(a[i], b[j])) {
      marks[i] = marks_paired;
      j++;
    } else {
      marks[i] = !marks_paired;
    }
  }
}

// A mark is written at every step, and the step that leaves its element has the last word.
PP_INLINE void pair_streams(const pp_pairing_job *job, int64_t i[STREAMS], int64_t j[STREAMS],
                            int64_t steps, bool marks_paired) {
  const any_word *a = job->a->data, *b = job->b->data;
  uint8_t *marks = job->marks;
  for (int64_t step = 0; step < steps; step++) {
#pragma GCC unroll 4
    for (int stream = 0; stream < STREAMS; stream++) {
      word x = a[i[stream]], y = b[j[stream]];
      bool a_is_behind = is_below(x, y), b_is_behind = is_below(y, x);
      marks[i[stream]] = a_is_behind != marks_paired;
      i[stream] += !b_is_behind;
      j[stream] += !a_is_behind;
    }
  }
}

static void pair_chunk(const pp_pairing_job *job, int64_t begin, int64_t end) {
  enum { SPARSE = 16 }; // with this many of `b` for each of `a`, doubling strides are faster
  int64_t i_cuts[STREAMS + 1], j_cuts[STREAMS + 1], i[STREAMS], j[STREAMS];
  for (int cut = 0; cut <= STREAMS; cut++) {
    i_cuts[cut] = begin + (end - begin) * cut / STREAMS;
    j_cuts[cut] = place_in_b(job, i_cuts[cut]);
  }
  memcpy(i, i_cuts, sizeof i);
  memcpy(j, j_cuts, sizeof j);
  const int64_t a_numbers = count_before_nans(job->a), b_numbers = count_before_nans(job->b);
  while (j_cuts[STREAMS] - j_cuts[0] < SPARSE * (end - begin)) {
    int64_t steps = pp_min(a_numbers - i[STREAMS - 1], b_numbers - j[STREAMS - 1]);
#pragma GCC unroll 4
    for (int stream = 0; stream < STREAMS; stream++)
      steps = pp_min(steps, pp_min(i_cuts[stream + 1] - i[stream], j_cuts[stream + 1] - j[stream]));
    if (steps < LEAST_STEPS)
      break;
    if (job->marks_paired)
      pair_streams(job, i, j, steps, true);
    else
      pair_streams(job, i, j, steps, false);
  }
#pragma GCC unroll 4
  for (int stream = 0; stream < STREAMS; stream++)
    pair_rest(job, i[stream], i_cuts[stream + 1], j[stream], j_cuts[stream + 1]);
}

static void mark_paired(void *context, int64_t begin, int64_t end) {
  const pp_pairing_job *job = context;
  if (end - begin < (int64_t)STREAMS * LEAST_STEPS) {
    pair_rest(job, begin, end, place_in_b(job, begin), job->b->length);
    return;
  }
  for (int64_t first = begin; first < end; first += PP_CHUNK)
    pair_chunk(job, first, pp_min(first + PP_CHUNK, end));
}

const pp_merge_kernels PP_KERNEL(merge) = {merge, mark_paired};
