// Open addressing with linear probing. The table uses only as much of the work space as keeps it
// sparse, so few distinct addresses stay in the cache, and nearly all are found at the first probe.
#include "strings/addresses.h"

#include <string.h>

#include "set/ops.h"

enum {
  FIRST_SLOTS = 1 << 13,
  CACHED_SLOTS = 1 << 15,
  SPARSENESS = 4, // slots for each address, at least, while there is room to grow
  GROWTH = 4,
  PREFETCH_DISTANCE = 16,
  FREE = -1
};

typedef struct {
  int64_t *distinct;
  int32_t *slots; // each is an index into `distinct`
  int64_t distinct_count, slot_count;
  uint64_t seed;
} table;

static int32_t *home_slot(table seen, int64_t address) {
  return seen.slots + pp_home_bucket((uint64_t)address, seen.seed, seen.slot_count);
}

static int32_t *next_slot(table seen, int32_t *slot) {
  return seen.slots + pp_next_bucket(slot - seen.slots, seen.slot_count);
}

static void fill_slots(table seen) {
  memset(seen.slots, FREE, (size_t)seen.slot_count * sizeof *seen.slots);
  for (int32_t number = 0; number < seen.distinct_count; number++) {
    int64_t ahead = pp_min(number + PREFETCH_DISTANCE, seen.distinct_count - 1);
    __builtin_prefetch(home_slot(seen, seen.distinct[ahead]));
    int32_t *slot = home_slot(seen, seen.distinct[number]);
    while (*slot != FREE)
      slot = next_slot(seen, slot);
    *slot = number;
  }
}

// Goes on from `at` until there are `most` distinct addresses, and gives the place that it reached.
PP_ALWAYS_INLINE int64_t number_some(table *shared, int64_t *addresses, int64_t at, int64_t count,
                                     int32_t *firsts, int64_t most, bool prefetches) {
  table seen = *shared;
  while (at < count) {
    if (prefetches && at + PREFETCH_DISTANCE < count)
      __builtin_prefetch(home_slot(seen, addresses[at + PREFETCH_DISTANCE]));
    int64_t address = addresses[at];
    int32_t *slot = home_slot(seen, address);
    while (*slot != FREE && __builtin_expect(seen.distinct[*slot] != address, false))
      slot = next_slot(seen, slot);
    if (__builtin_expect(*slot == FREE, false)) {
      if (seen.distinct_count == most)
        break;
      firsts[seen.distinct_count] = (int32_t)at;
      seen.distinct[seen.distinct_count] = address;
      *slot = (int32_t)seen.distinct_count++;
    }
    addresses[at++] = *slot;
  }
  *shared = seen;
  return at;
}

int64_t pp_number_addresses(int64_t *addresses, int64_t count, int32_t *firsts, int64_t *work) {
  table seen = {.distinct = work, .slots = (int32_t *)(work + count), .seed = pp_hash_seed()};
  for (int64_t at = 0, slots = FIRST_SLOTS; at < count; slots *= GROWTH) {
    bool is_last = slots >= count;
    seen.slot_count = is_last ? 2 * count : slots;
    fill_slots(seen);
    int64_t most = is_last ? count : slots / SPARSENESS;
    at = slots > CACHED_SLOTS ? number_some(&seen, addresses, at, count, firsts, most, true)
                              : number_some(&seen, addresses, at, count, firsts, most, false);
  }
  return seen.distinct_count;
}
