// Each step of a merge waits for the comparison before it. So a range is cut into several streams
// by merge path, and one loop takes a step in each of them, without a branch.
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

// Whether `b` goes before `a`, which it does not among equals.
PP_INLINE bool goes_before(word b, word a) {
  if (DTYPE == PP_BOOL || DTYPE == PP_FLOAT16) {
    const pp_ordering ordering = pp_plan_ordering(DTYPE, false);
    return pp_ordinal_of(&ordering, (int16_t)b) < pp_ordinal_of(&ordering, (int16_t)a);
  }
  element x = element_from(b), y = element_from(a);
  return IS_FLOAT ? !(x >= y) & !isnan((double)x) : x < y;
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
      int64_t takes_a = (int64_t)goes_before(b, a) - 1; // a mask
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
  for (;;) {
    int64_t left_in_both = pp_min(all.a_length - taken, all.b_length - (place - taken));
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

const pp_merge_kernels PP_KERNEL(merge) = {merge};
