// How a quicksort chooses its pivots.
#ifndef PP_SORT_PIVOTS_H
#define PP_SORT_PIVOTS_H

#include <math.h>

#include "sort/cpu_parts.h"
#include "sort/short_parts.h"

enum {
  INTERPOLATED_BELOW = 1 << 15,
  MANY_SAMPLES = 32,
  MANY_SAMPLES_FROM = 4096,
  MOST_SAMPLES = PP_NETWORK_KEYS < 128 ? PP_NETWORK_KEYS : 128,
  MOST_SAMPLES_FROM = 1 << 17,
};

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
  bool has_only_extremes; // no sample lies between them; false where the part is short
} summary;

PP_INLINE summary summarise(const pp_part *part) {
  key samples[MOST_SAMPLES];
  if (part->count >= MANY_SAMPLES_FROM) {
    const int count = part->count >= MOST_SAMPLES_FROM ? MOST_SAMPLES : MANY_SAMPLES;
    take_samples(part, samples, count);
    pp_sort_short(samples, samples, count, (key)part->lowest, (key)part->highest);
    const key lowest = samples[0], highest = samples[count - 1];
    int above = 1;
    while (above < count - 1 && samples[above] == lowest)
      above++;
    return (summary){lowest, samples[count / 2], highest, samples[above] == highest};
  }
  take_samples(part, samples, 9);
  const key a = median_of_three(samples[0], samples[3], samples[6]);
  const key b = median_of_three(samples[1], samples[4], samples[7]);
  const key c = median_of_three(samples[2], samples[5], samples[8]);
  const key median = median_of_three(a, b, c);
  return a == b && b == c ? (summary){a, a, a, false}
                          : (summary){(key)part->lowest, median, (key)part->highest, false};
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
  *seen = (summary){(key)part->lowest, 0, (key)part->highest, false};
  if (part->guesses <= 0)
    return (part->lowest >> 1) + (part->highest >> 1) + 1;
  if (part->is_even && part->count < INTERPOLATED_BELOW)
    return interpolate(part);
  *seen = summarise(part);
  // Where nothing is likely to be below the median, its equals go to the lower part.
  return (int64_t)seen->median + (seen->median == seen->lowest && seen->median < part->highest);
}

#endif
