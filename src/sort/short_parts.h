// How a quicksort ends.
//
//   pp_is_sorted(keys, count)
//   pp_sort_short(from, to, count, lowest, highest)   of 1 to PP_NETWORK_KEYS; `to` may be `from`
#ifndef PP_SORT_SHORT_PARTS_H
#define PP_SORT_SHORT_PARTS_H

#include "sort/network.h"
#include "sort/sort.h"

PP_INLINE bool pp_has_descent(const key *keys, int64_t begin, int64_t end) {
  key descents = 0;
  for (int64_t at = begin; at < end; at++)
    descents |= -(key)(keys[at] < keys[at - 1]);
  return descents != 0;
}

static bool pp_is_sorted(const void *keys, int64_t count) {
  enum { STRIDE = 128 };
  int64_t first = 1;
  for (; first + STRIDE <= count; first += STRIDE)
    if (pp_has_descent((const key *)keys + first, 0, STRIDE))
      return false;
  return !pp_has_descent(keys, first, count);
}

#if WIDTH == PP_NETWORK_WIDTH

static void pp_sort_short(const key *from, key *to, int64_t count, key lowest, key highest) {
  pp_network_sort(from, to, count);
}

#else

// A proxy has some bits of a key's distance from the lowest, and then its index.
enum { FEW_TIES = 6 };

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
  if (ties > 0 && !pp_is_sorted(keys, count))
    sort_by_insertion(keys, count);
}

static void pp_sort_short(const key *from, key *keys, int64_t length, key lowest, key highest) {
  const int32_t count = (int32_t)length; // which keeps the indices in narrow lanes
  if (count < 2) {
    *keys = *from;
    return;
  }
  if (lowest == PP_LOWEST_KEY || highest == PP_HIGHEST_KEY) {
    lowest = PP_HIGHEST_KEY, highest = PP_LOWEST_KEY;
    for (int64_t at = 0; at < count; at++) {
      lowest = pp_min(lowest, from[at]);
      highest = pp_max(highest, from[at]);
    }
  }
  int spare_bits = __builtin_clzll(((word)highest - (word)lowest) | 1);
  key unsorted[PP_NETWORK_KEYS];
  int32_t proxies[PP_NETWORK_KEYS];
  for (int32_t at = 0; at < count; at++) {
    proxies[at] = proxy_of((uint32_t)(((word)from[at] - (word)lowest) << spare_bits >> 32), at);
    unsorted[at] = from[at];
  }
  int ties = sort_by_proxies(keys, unsorted, proxies, count);
  if (ties > 0 && 64 - spare_bits > 32 - __builtin_ctz(PP_NETWORK_KEYS))
    break_ties(keys, unsorted, proxies, count, lowest, ties);
}

#endif

#endif
