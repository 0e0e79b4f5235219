// A quicksort whose partitions run on vectors, and whose short parts go to a sorting network.
//
// Each part carries bounds on its keys. A part whose bounds meet is done, which makes quick work of
// repeated keys. One that has had too many sampled pivots splits midway between its bounds, which
// can happen only once for each bit of a key, so no input takes more than n log n.
#include "sort/cpu_quicksort.h"

#include "cpu/kernel.h"

#if WIDTH < 4

// Narrow elements are counted, or widened first.
const pp_quicksort_kernels PP_KERNEL(quicksort) = {0};

#else

#include <string.h>

#include "sort/network.h"
#include "sort/sort.h"

#if WIDTH == 4
typedef int32_t key;
#else
typedef int64_t key;
#endif

#include "sort/partition_lanes.h"

#define HIGHEST_KEY ((key)((word)-1 >> 1))
#define LOWEST_KEY (-HIGHEST_KEY - 1)

enum {
  LANES = PP_KEY_LANES,
  BLOCK_VECTORS = 8,
  BLOCK = BLOCK_VECTORS * LANES,
  BLOCK_BYTES = BLOCK * WIDTH,
  END_VECTORS = 2 * BLOCK_VECTORS,
  MANY_SAMPLES = 32,
  MANY_SAMPLES_FROM = 4096,
};

static bool is_sorted(const key *keys, int64_t count) {
  for (int64_t first = 1; first < count; first += 64) {
    word descents = 0;
    for (int64_t at = first; at < pp_min(first + 64, count); at++)
      descents |= keys[at] < keys[at - 1];
    if (descents)
      return false;
  }
  return true;
}

#if WIDTH == 4

static void sort_short(key *keys, int64_t count, key lowest, key highest) {
  pp_network_sort(keys, keys, count);
}

#else

// Networks are several times faster on 32 bits. So they sort proxies, each of which has some bits
// of a key's distance from the lowest, and then its index.
enum { PROXY_BITS = 32 - PP_NETWORK_BITS, FEW_TIES = 6 };

static int32_t proxy_of(uint32_t top_bits, int32_t index) {
  return ((int32_t)top_bits & -PP_NETWORK_KEYS) ^ INT32_MIN ^ index;
}

static bool proxies_tie(int32_t a, int32_t b) {
  return (uint32_t)(a ^ b) < PP_NETWORK_KEYS;
}

// Gives the count of neighbours that tie.
PP_INLINE int sort_by_proxies(key *keys, const key *unsorted, int32_t *proxies, int64_t count) {
  pp_network_sort(proxies, proxies, count);
#pragma GCC unroll 8
  for (int64_t at = 0; at < count; at++)
    keys[at] = unsorted[proxies[at] & (PP_NETWORK_KEYS - 1)];
  int ties = 0;
  for (int64_t at = 1; at < count; at++)
    ties += proxies_tie(proxies[at - 1], proxies[at]);
  return ties;
}

static void sort_by_insertion(key *keys, int64_t count) {
  for (int64_t at = 1; at < count; at++) {
    key next = keys[at];
    int64_t place = at;
    if (next >= keys[at - 1])
      continue;
    for (; place > 0 && keys[place - 1] > next; place--)
      keys[place] = keys[place - 1];
    keys[place] = next;
  }
}

// All runs of ties go round again together, however many there are. A proxy then has its run's
// number, and at least 16 bits from the highest one that differs within any run.
static __attribute__((noinline)) void break_ties(key *keys, key *unsorted, int32_t *proxies,
                                                 int32_t count, key lowest, int ties) {
  // The limit matters only if the keys are changed meanwhile.
  for (int round = 0; ties > FEW_TIES && round < 3; round++) {
    word varying = 0, descents = 0;
    uint32_t runs[PP_NETWORK_KEYS];
    for (int64_t at = 1; at < count; at++) {
      bool is_tied = proxies_tie(proxies[at - 1], proxies[at]);
      varying |=
          (((word)keys[at] - (word)lowest) ^ ((word)keys[at - 1] - (word)lowest)) & -(word)is_tied;
      descents |= keys[at] < keys[at - 1];
      runs[at] = !is_tied;
    }
    if (!descents)
      return;
    int run_bits = pp_bits_for((uint64_t)(count - 1 - ties) | 1),
        shared = __builtin_clzll(varying | 1);
    uint32_t run = runs[0] = 0;
#pragma GCC unroll 4
    for (int64_t at = 1; at < count; at++)
      runs[at] = run += runs[at];
    for (int32_t at = 0; at < count; at++) {
      uint32_t next_bits = (uint32_t)(((word)keys[at] - (word)lowest) << shared >> 32);
      proxies[at] = proxy_of(runs[at] << (32 - run_bits) | next_bits >> run_bits, at);
      unsorted[at] = keys[at];
    }
    ties = sort_by_proxies(keys, unsorted, proxies, count);
  }
  if (ties > 0 && !is_sorted(keys, count))
    sort_by_insertion(keys, count);
}

static void sort_short(key *keys, int64_t length, key lowest, key highest) {
  const int32_t count = (int32_t)length; // which keeps the indices in narrow lanes
  if (count < 2)
    return;
  if (lowest == LOWEST_KEY || highest == HIGHEST_KEY) {
    lowest = HIGHEST_KEY, highest = LOWEST_KEY;
    for (int64_t at = 0; at < count; at++) {
      lowest = pp_min(lowest, keys[at]);
      highest = pp_max(highest, keys[at]);
    }
  }
  int spare_bits = __builtin_clzll(((word)highest - (word)lowest) | 1);
  key unsorted[PP_NETWORK_KEYS];
  int32_t proxies[PP_NETWORK_KEYS];
  for (int32_t at = 0; at < count; at++) {
    proxies[at] = proxy_of((uint32_t)(((word)keys[at] - (word)lowest) << spare_bits >> 32), at);
    unsorted[at] = keys[at];
  }
  int ties = sort_by_proxies(keys, unsorted, proxies, count);
  if (ties > 0 && 64 - spare_bits > PROXY_BITS)
    break_ties(keys, unsorted, proxies, count, lowest, ties);
}

#endif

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

// Moves the keys below the pivot to the front, and counts them. Keys from both ends are put aside
// first. That opens two gaps, and each next block is read from beside the smaller one.
static int64_t partition(key *keys, int64_t count, key pivot) {
  int64_t odd = (int64_t)((uint64_t)count % BLOCK), ragged = odd % LANES;
  pp_keys aside[END_VECTORS + BLOCK_VECTORS], pivots = pp_splat_key(pivot);
  pp_keys first = *(const pp_keys *)keys;
  load_block(aside, keys + count - BLOCK);
  load_block(aside + BLOCK_VECTORS, keys + ragged);
  load_block(aside + END_VECTORS, keys + ragged + BLOCK);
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
    load_block(block, unread_end + ((unread - unread_end) & from_front));
    unread += BLOCK & from_front;
    for (int vector = 0; vector < BLOCK_VECTORS; vector++)
      place(&room, block[vector], pp_below(block[vector], pivots));
  }
  for (int64_t vector = 0; vector < END_VECTORS + odd / LANES; vector++)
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

// `is_common` is set if the lowest samples are all the same as the median.
static key sample_median(const pp_part *part, bool *is_common) {
  key samples[MANY_SAMPLES];
  if (part->count >= MANY_SAMPLES_FROM) {
    take_samples(part, samples, MANY_SAMPLES);
    sort_short(samples, MANY_SAMPLES, (key)part->lowest, (key)part->highest);
    *is_common = samples[0] == samples[MANY_SAMPLES / 2];
    return samples[MANY_SAMPLES / 2];
  }
  take_samples(part, samples, 9);
  key a = median_of_three(samples[0], samples[3], samples[6]);
  key b = median_of_three(samples[1], samples[4], samples[7]);
  key c = median_of_three(samples[2], samples[5], samples[8]);
  *is_common = a == b && b == c;
  return median_of_three(a, b, c);
}

static bool is_worth_splitting(const pp_part *part) {
  return part->count > PP_NETWORK_KEYS && part->lowest < part->highest;
}

static void split(pp_part *part, pp_part *upper) {
  *upper = (pp_part){.keys = part->keys};
  if (!is_worth_splitting(part))
    return;
  int64_t pivot = (part->lowest >> 1) + (part->highest >> 1) + 1;
  if (part->guesses > 0) {
    bool is_common;
    pivot = sample_median(part, &is_common);
    if (is_common && is_sorted(part->keys, part->count)) {
      part->highest = part->lowest;
      return;
    }
    // Where nothing is likely to be below the median, its equals go to the lower part.
    pivot += (is_common || pivot == part->lowest) && pivot < part->highest;
    part->guesses--;
  }
  int64_t lower = partition(part->keys, part->count, (key)pivot);
  *upper = (pp_part){(key *)part->keys + lower, part->count - lower, pivot, part->highest,
                     part->guesses};
  part->count = lower;
  part->highest = pivot - 1;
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
      sort_short(part.keys, part.count, (key)part.lowest, (key)part.highest);
    if (depth == 0)
      return;
  }
}

static pp_part whole(void *keys, int64_t count, int most_guesses) {
  int guesses = 2 * pp_bits_for((uint64_t)count / PP_NETWORK_KEYS) + 4;
  return (pp_part){keys, count, LOWEST_KEY, is_sorted(keys, count) ? LOWEST_KEY : HIGHEST_KEY,
                   (int)pp_min(guesses, most_guesses)};
}

static void sort(void *keys, int64_t count, int most_guesses) {
  if (count <= PP_NETWORK_KEYS) {
    sort_short(keys, count, LOWEST_KEY, HIGHEST_KEY);
    return;
  }
  pp_part part = whole(keys, count, most_guesses);
  finish(&part);
}

const pp_quicksort_kernels PP_KERNEL(quicksort) = {sort, whole, split, finish};

#endif
