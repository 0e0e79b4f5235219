// A quicksort whose partitions run on vectors, and whose short parts go to a sorting network.
//
// Each part carries bounds on its keys. A part whose bounds meet is done, which makes quick work of
// repeated keys, and one whose bounds are close is counted. Pivots are guessed from samples, or
// from the bounds where keys are spread evenly. A part that has had too many guesses splits midway
// between its bounds, which can happen only once for each bit of a key, so no input takes more than
// n log n.
#define PP_AVX512_BYTES 64

#include "sort/cpu_parts.h"

#include "cpu/kernel.h"

#if WIDTH < 4

// Narrow elements are counted, or widened first.
const pp_quicksort_kernels PP_KERNEL(quicksort) = {0};

#else

#include <math.h>

#include "sort/partition_lanes.h"
#include "sort/short_parts.h"

enum {
  LANES = PP_KEY_LANES,
  BLOCK_VECTORS = 8,
  BLOCK = BLOCK_VECTORS * LANES,
  BLOCK_BYTES = BLOCK * WIDTH,
  CACHED_KEYS = (1 << 20) / WIDTH, // to prefetch those would cost more than it gains
  PREFETCH_BYTES = 4096,
  INTERPOLATED_BELOW = 1 << 15,
  MANY_SAMPLES = 32,
  MANY_SAMPLES_FROM = 4096,
  MOST_SAMPLES = PP_NETWORK_KEYS < 128 ? PP_NETWORK_KEYS : 128,
  MOST_SAMPLES_FROM = 1 << 17,
  // Keys are counted if they span this much. Less takes so few partitions that those are quicker.
  FEWEST_COUNTED = LANES * 3 / 4 + 1,
  LEAST_REPEATS = 64,
};
_Static_assert(2 * BLOCK <= PP_NETWORK_KEYS && PP_NETWORK_KEYS <= (int)PP_MOST_NETWORK_KEYS,
               "whatever is too long for a network must be long enough to partition");

// Where the next lower keys go, and where the last vector of the gap for the others begins.
typedef struct {
  char *lower;
  char *upper;
} gap;

// Writes the whole vector to both ends of the gap, which then shrinks by what belongs at each.
PP_INLINE void place(gap *room, pp_keys keys, uint32_t lower_lanes) {
  pp_keys arranged = pp_masked_first(keys, lower_lanes);
  *(pp_keys *)room->lower = arranged;
  *(pp_keys *)room->upper = arranged;
  room->lower += pp_mask_bytes(lower_lanes);
  room->upper += pp_mask_bytes(lower_lanes) - (int64_t)sizeof(pp_keys);
}

PP_INLINE void load_block(pp_keys *block, const key *from) {
  for (int vector = 0; vector < BLOCK_VECTORS; vector++)
    block[vector] = ((const pp_keys *)from)[vector];
}

PP_INLINE void place_block(gap *room, const pp_keys *block, pp_keys pivots) {
  for (int vector = 0; vector < BLOCK_VECTORS; vector++)
    place(room, block[vector], pp_below(block[vector], pivots));
}

// Moves the keys below the pivot to the front, and counts them. Keys from both ends are put aside
// first. That opens two gaps, and each next block is read from beside the smaller one. A block is
// placed only once the next is read, so that no read waits for the count of the block before.
static int64_t partition(void *data, int64_t count, int64_t pivot, bool is_cold) {
  key *keys = data;
  int64_t odd = (int64_t)((uint64_t)count % BLOCK), ragged = odd % LANES;
  pp_keys aside[2 * BLOCK_VECTORS], held[BLOCK_VECTORS], pivots = pp_splat_key((key)pivot);
  if (is_cold) {
    pp_prefetch_lines(keys, 0, PREFETCH_BYTES);
    pp_prefetch_lines(keys + count, -PREFETCH_BYTES, PREFETCH_BYTES);
  }
  pp_keys first = *(const pp_keys *)keys;
  load_block(aside, keys + count - BLOCK);
  load_block(aside + BLOCK_VECTORS, keys + ragged);
  load_block(held, keys + odd);
  const key *unread = keys + odd + BLOCK, *unread_end = keys + count - BLOCK;
  gap room = {(char *)keys, (char *)(keys + count - LANES)};

  // The lanes past the ragged ones pass for lower keys, and are then taken back.
  uint32_t surplus = pp_last_lanes(LANES - ragged);
  place(&room, first, pp_below(first, pivots) | surplus);
  room.lower -= pp_mask_bytes(surplus);

  while (unread < unread_end) {
    pp_keys block[BLOCK_VECTORS];
    // The side is as good as random, so it is picked without a branch.
    int64_t from_front = -(int64_t)((const char *)unread - room.lower < BLOCK_BYTES);
    unread_end -= BLOCK & ~from_front;
    const key *next = unread_end + ((unread - unread_end) & from_front);
    load_block(block, next);
    if (is_cold)
      pp_prefetch_lines(next, (from_front & INT64_C(2) * PREFETCH_BYTES) - PREFETCH_BYTES,
                        BLOCK_BYTES);
    unread += BLOCK & from_front;
    place_block(&room, held, pivots);
    for (int vector = 0; vector < BLOCK_VECTORS; vector++)
      held[vector] = block[vector];
  }
  place_block(&room, held, pivots);
  for (int64_t vector = 0; vector < BLOCK_VECTORS + odd / LANES; vector++)
    place(&room, aside[vector], pp_below(aside[vector], pivots));
  return (key *)room.lower - keys;
}

// One key from each of `count` equal stretches. The jitter keeps periodic keys from fooling it.
PP_INLINE void take_samples(const pp_part *part, key *samples, int count) {
  uint64_t stretch = (uint64_t)part->count / (uint64_t)count, noise = (uint64_t)part->count;
  for (int sample = 0; sample < count; sample++) {
    noise = noise * UINT64_C(0x9e3779b97f4a7c15) + (uint64_t)part->lowest + 1;
    samples[sample] =
        ((const key *)part->keys)[(uint64_t)sample * stretch + pp_multiply_high(noise, stretch)];
  }
}

static key median_of_three(key a, key b, key c) {
  return (key)pp_max(pp_min(a, b), pp_min(pp_max(a, b), c));
}

// Of some samples. The extremes are only rough where the part is short.
typedef struct {
  key lowest, median, highest;
} summary;

PP_INLINE summary summarise(const pp_part *part) {
  key samples[MOST_SAMPLES];
  if (part->count >= MANY_SAMPLES_FROM) {
    const int count = part->count >= MOST_SAMPLES_FROM ? MOST_SAMPLES : MANY_SAMPLES;
    take_samples(part, samples, count);
    pp_sort_short(samples, samples, count, (key)part->lowest, (key)part->highest);
    return (summary){samples[0], samples[count / 2], samples[count - 1]};
  }
  take_samples(part, samples, 9);
  const key a = median_of_three(samples[0], samples[3], samples[6]);
  const key b = median_of_three(samples[1], samples[4], samples[7]);
  const key c = median_of_three(samples[2], samples[5], samples[8]);
  const key median = median_of_three(a, b, c);
  return a == b && b == c ? (summary){a, a, a}
                          : (summary){(key)part->lowest, median, (key)part->highest};
}

static bool is_worth_splitting(const pp_part *part) {
  return part->count > PP_NETWORK_KEYS && part->lowest < part->highest;
}

// Half of the distance from the part's lowest bound, which a double takes more quickly.
static double half_distance(const pp_part *part, int64_t value) {
  return (double)(int64_t)(((uint64_t)value - (uint64_t)part->lowest) >> 1);
}

// For keys that are spread evenly. It aims at parts that nearly fill their networks.
static int64_t interpolate(const pp_part *part) {
  const uint32_t halves = (uint32_t)part->count / (PP_NETWORK_KEYS * 15 / 32) + 1;
  const double share = (double)((halves + 1) >> 2 << 1) / halves;
  const uint64_t half_way = (uint64_t)(int64_t)(share * half_distance(part, part->highest));
  return (int64_t)((uint64_t)part->lowest + 1 + 2 * half_way);
}

// Whether about as many keys were below the pivot as an even spread would have put there. Between
// the first bounds, that would hold for any keys that are small.
static bool was_even(const pp_part *part, int64_t pivot, int64_t lower) {
  if (part->lowest == PP_LOWEST_KEY && part->highest == PP_HIGHEST_KEY)
    return false;
  const double span = half_distance(part, part->highest), count = (double)part->count;
  return fabs((double)lower * span - count * half_distance(part, pivot)) < count * span / 8;
}

// Above the lowest bound, and at most the highest.
PP_INLINE int64_t pivot_for(const pp_part *part, summary *seen) {
  *seen = (summary){(key)part->lowest, 0, (key)part->highest};
  if (part->guesses <= 0)
    return (part->lowest >> 1) + (part->highest >> 1) + 1;
  if (part->is_even && part->count < INTERPOLATED_BELOW)
    return interpolate(part);
  *seen = summarise(part);
  // Where nothing is likely to be below the median, its equals go to the lower part.
  return (int64_t)seen->median + (seen->median == seen->lowest && seen->median < part->highest);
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

static void split(pp_part *part, pp_part *upper) {
  *upper = (pp_part){.keys = part->keys};
  if (!is_worth_splitting(part))
    return;
  const bool is_cold = part->is_cold || part->count > CACHED_KEYS;
  summary seen;
  const int64_t pivot = pivot_for(part, &seen);
  if (seen.lowest == seen.highest && pp_is_sorted(part->keys, part->count))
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
  else if (count > 0)
    pp_sort_short(from, to, count, PP_LOWEST_KEY, PP_HIGHEST_KEY);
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
