// A quicksort whose partitions run on vectors, and whose short parts go to a sorting network.
//
// Each part carries bounds on its keys. A part whose bounds meet is done, which makes quick work of
// repeated keys. One whose bounds are close is counted, as is one of only two keys. Pivots are
// guessed from samples, or from the bounds where keys are spread evenly. A part that has had too
// many guesses splits midway between its bounds, which can happen only once for each bit of a key,
// so no input takes more than n log n.
#define PP_AVX512_BYTES 64

#include "sort/cpu_parts.h"

#include "cpu/kernel.h"

#if WIDTH < 4

// Narrow elements are counted, or widened first.
const pp_quicksort_kernels PP_KERNEL(quicksort) = {0};

#else

#include "sort/partition.h"
#include "sort/pivots.h"
#include "sort/short_parts.h"

enum {
  CACHED_KEYS = (1 << 20) / WIDTH, // to prefetch those would cost more than it gains
  // Keys are counted if they span this much. Less takes so few partitions that those are quicker.
  FEWEST_COUNTED = PP_KEY_LANES * 3 / 4 + 1,
  LEAST_REPEATS = 64,
};

static bool is_worth_splitting(const pp_part *part) {
  return part->count > PP_NETWORK_KEYS && part->lowest < part->highest;
}

static int64_t choose_pivot(const pp_part *part) {
  summary seen;
  return pivot_for(part, &seen);
}

static void cut(pp_part *part, int64_t pivot, int64_t lower, pp_part *upper) {
  part->is_even = was_even(part, pivot, lower);
  part->is_cold = false;
  part->guesses -= part->guesses > 0;
  *upper = *part;
  upper->keys = (key *)part->keys + lower;
  upper->count -= lower;
  upper->lowest = pivot;
  part->count = lower;
  part->highest = pivot - 1;
}

static bool is_worth_counting(const pp_part *part, int64_t lowest, int64_t highest) {
  const uint64_t span = (uint64_t)highest - (uint64_t)lowest;
  return span < PP_TALLIES && span >= FEWEST_COUNTED && part->is_all_wanted &&
         (uint64_t)part->count >= PP_TALLIES + LEAST_REPEATS * span && part->count <= UINT32_MAX;
}

static bool looks_countable(const pp_part *part) {
  if (part->count < MANY_SAMPLES_FROM)
    return false;
  const summary seen = summarise(part);
  return is_worth_counting(part, seen.lowest, seen.highest);
}

// Each batch is measured on vectors, and then tallied from the cache.
static void tally(pp_part *part, uint32_t *restrict tallies) {
  enum { BATCH = 1024 };
  const key *keys = part->keys;
  key lowest = PP_HIGHEST_KEY, highest = PP_LOWEST_KEY;
  memset(tallies, 0, PP_TALLIES * sizeof *tallies);
  for (int64_t first = 0; first < part->count; first += BATCH) {
    const int64_t end = pp_min(first + BATCH, part->count);
    for (int64_t at = first; at < end; at++) {
      lowest = keys[at] < lowest ? keys[at] : lowest;
      highest = keys[at] > highest ? keys[at] : highest;
    }
    if ((word)highest - (word)lowest >= PP_TALLIES)
      continue;
#pragma GCC unroll 4
    for (int64_t at = first; at < end; at++)
      tallies[(word)keys[at] % PP_TALLIES]++;
  }
  part->lowest = lowest;
  part->highest = highest;
}

static void repeat(const pp_part *part, const uint32_t *tallies, int64_t begin, int64_t end) {
  word *keys = part->keys, next = (word)part->lowest;
  for (int64_t place = 0, tried = 0; place < end && tried < PP_TALLIES; next++, tried++) {
    const int64_t first = pp_max(place, begin);
    place += tallies[next % PP_TALLIES];
    for (int64_t at = first, stop = pp_min(place, end); at < stop; at++)
      keys[at] = next;
  }
}

// If the keys turn out to be too far apart, this only makes the bounds exact.
static __attribute__((noinline)) void try_counting(pp_part *part) {
  uint32_t tallies[PP_TALLIES];
  tally(part, tallies);
  part->is_measured = true;
  if (!pp_are_tallied(part))
    return;
  repeat(part, tallies, 0, part->count);
  part->highest = part->lowest;
}

// False, with nothing written, if there is any third key.
static __attribute__((noinline)) bool sort_two_keys(const pp_part *part, key low, key high) {
  enum { BATCH = 1024 };
  key *keys = part->keys;
  const int64_t count = part->count;
  int64_t lows = 0;
  for (int64_t first = 0; first < count; first += BATCH) {
    const int64_t end = pp_min(first + BATCH, count);
    key low_count = 0, high_count = 0;
    for (int64_t at = first; at < end; at++) {
      low_count += keys[at] == low;
      high_count += keys[at] == high;
    }
    if (low_count + high_count < end - first)
      return false;
    lows += low_count;
  }
  for (int64_t at = 0; at < lows; at++)
    keys[at] = low;
  for (int64_t at = lows; at < count; at++)
    keys[at] = high;
  return true;
}

static void split(pp_part *part, pp_part *upper) {
  *upper = (pp_part){.keys = part->keys};
  if (!is_worth_splitting(part))
    return;
  const bool is_cold = part->is_cold || part->count > CACHED_KEYS;
  summary seen;
  const int64_t pivot = pivot_for(part, &seen);
  if (seen.lowest == seen.highest
          ? pp_is_sorted(part->keys, part->count)
          : seen.has_only_extremes && sort_two_keys(part, seen.lowest, seen.highest))
    part->highest = part->lowest;
  else if (is_worth_counting(part, part->lowest, part->highest) ||
           (!part->is_measured && is_worth_counting(part, seen.lowest, seen.highest)))
    try_counting(part);
  else
    cut(part, pivot, partition(part->keys, part->count, pivot, is_cold), upper);
}

static void finish(const pp_part *whole) {
  // The larger half waits, so each that does is at most half of the one before.
  pp_part waiting[48], part = *whole;
  for (int depth = 0;; part = waiting[--depth]) {
    while (is_worth_splitting(&part)) {
      pp_part upper;
      split(&part, &upper);
      bool upper_waits = upper.count > part.count;
      waiting[depth++] = upper_waits ? upper : part;
      part = upper_waits ? part : upper;
    }
    if (part.count > 1 && part.lowest < part.highest)
      pp_sort_short(part.keys, part.keys, part.count, (key)part.lowest, (key)part.highest);
    if (depth == 0)
      return;
  }
}

static pp_part whole(void *keys, int64_t count, int most_guesses) {
  const int guesses = 2 * pp_bits_for((uint64_t)count / PP_NETWORK_KEYS) + 4;
  return (pp_part){.keys = keys,
                   .count = count,
                   .lowest = PP_LOWEST_KEY,
                   .highest = PP_HIGHEST_KEY,
                   .guesses = (int)pp_min(guesses, most_guesses),
                   .is_all_wanted = true};
}

static __attribute__((noinline)) void sort_long(const key *from, key *to, int64_t count,
                                                int most_guesses) {
  if (from != to)
    memcpy(to, from, (size_t)count * WIDTH);
  const pp_part part = whole(to, count, most_guesses);
  if (!pp_is_sorted(to, count))
    finish(&part);
}

static inline void sort(const void *from, void *to, int64_t count, int most_guesses) {
  if (count > PP_NETWORK_KEYS)
    sort_long(from, to, count, most_guesses);
  else if (count > 1)
    pp_sort_short(from, to, count, PP_LOWEST_KEY, PP_HIGHEST_KEY);
  else if (count == 1)
    *(key *)to = *(const key *)from;
}

// Networks leave memory idle, so what the next run will read and write is fetched meanwhile.
static void sort_segments(const void *from, void *to, const pp_segment_run *run, const void *next,
                          int most_guesses) {
  const pp_bounds bounds = run->bounds;
  const int64_t begin = pp_segment_start(bounds, run->first), end = run->end;
  const int64_t bytes = (pp_segment_start(bounds, end) - begin) * WIDTH;
  int64_t start = 0, fetched = 0;
  for (int64_t segment = run->first; segment < end; segment++) {
    const int64_t stop = pp_segment_start(bounds, segment + 1) - begin;
    for (; fetched < stop * WIDTH; fetched += PP_CACHE_LINE) {
      pp_prefetch_line(next, fetched);
      pp_prefetch_line(to, bytes + fetched);
    }
    sort((const key *)from + start, (key *)to + start, stop - start, most_guesses);
    start = stop;
  }
}

const pp_quicksort_kernels PP_KERNEL(quicksort) = {
    WIDTH,  PP_NETWORK_KEYS, sort,      sort_segments, pp_is_sorted,    whole, split,
    finish, choose_pivot,    partition, cut,           looks_countable, tally, repeat};

#endif
