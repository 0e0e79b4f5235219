// A quicksort's partition, in place and on vectors.
#ifndef PP_SORT_PARTITION_H
#define PP_SORT_PARTITION_H

#include "sort/cpu_parts.h"
#include "sort/partition_lanes.h"

enum {
  LANES = PP_KEY_LANES,
  BLOCK_VECTORS = 8,
  BLOCK = BLOCK_VECTORS * LANES,
  BLOCK_BYTES = BLOCK * WIDTH,
  PREFETCH_BYTES = 4096,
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

#endif
