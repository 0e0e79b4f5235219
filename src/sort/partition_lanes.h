// One step of a partition.
//
//   pp_keys                            PP_KEY_LANES keys; without a lane permute that is one
//   pp_splat_key(key)                  that key in every lane
//   pp_below(keys, pivot)              a mask of the lanes that are below the pivot
//   pp_last_lanes(count)               a mask of that many lanes at the end
//   pp_mask_bytes(mask)                the size of the keys in a mask
//   pp_masked_first(keys, mask)        those in the mask, in their order, and then the others
#ifndef PP_SORT_PARTITION_LANES_H
#define PP_SORT_PARTITION_LANES_H

#include "sort/network.h"

#if defined(PP_HAS_LANE_PERMUTE) || defined(PP_HAS_LANE_MASKS)

typedef key pp_keys PP_VECTOR;
enum { PP_KEY_LANES = PP_LANES(key) };

// A mask has a bit for this many bytes. So it has eight, or else a bit for each key.
#define PP_MASKED_BYTES (PP_VECTOR_BYTES / 8 < WIDTH ? PP_VECTOR_BYTES / 8 : WIDTH)
enum { PP_MASK_BITS = PP_VECTOR_BYTES / PP_MASKED_BYTES };

#if PP_VECTOR_BYTES / PP_MASKED_BYTES == 8
// Digit d of an entry, in base 16, is the lane that moves to lane d.
// clang-format off
#define PP_ONES(mask) ((((mask) * 0x08040201U) >> 3 & 0x11111111U) * 0x11111111U >> 28)
#define PP_ONES_BELOW(mask, lane) PP_ONES((mask) & ((1U << (lane)) - 1))
#define PP_MOVE(mask, lane) (lane##U << 4 * ((mask) >> (lane) & 1                                  \
  ? PP_ONES_BELOW(mask, lane) : ((lane) + PP_ONES((mask) >> (lane))) % 8))
#define PP_MOVES(m) PP_MOVE(m, 1) | PP_MOVE(m, 2) | PP_MOVE(m, 3) | PP_MOVE(m, 4) |                \
                    PP_MOVE(m, 5) | PP_MOVE(m, 6) | PP_MOVE(m, 7)
#define PP_MOVES_4(m) PP_MOVES(m), PP_MOVES((m) + 1), PP_MOVES((m) + 2), PP_MOVES((m) + 3)
#define PP_MOVES_16(m) PP_MOVES_4(m), PP_MOVES_4((m) + 4), PP_MOVES_4((m) + 8), PP_MOVES_4((m) + 12)
#define PP_MOVES_64(m) PP_MOVES_16(m), PP_MOVES_16((m) + 16), PP_MOVES_16((m) + 32),               \
                       PP_MOVES_16((m) + 48)
static const uint32_t pp_partition_moves[256] = {
    PP_MOVES_64(0U), PP_MOVES_64(64U), PP_MOVES_64(128U), PP_MOVES_64(192U)};
// clang-format on
#endif

PP_INLINE pp_keys pp_splat_key(key value) {
  return (pp_keys){0} + value;
}

PP_INLINE uint32_t pp_below(pp_keys keys, pp_keys pivot) {
#ifdef PP_HAS_LANE_MASKS
  return pp_lanes_below((pp_int32s)keys, (pp_int32s)pivot, WIDTH);
#else
  return pp_lane_bits((pp_bytes)(keys < pivot), PP_MASKED_BYTES);
#endif
}

PP_INLINE uint32_t pp_last_lanes(int64_t count) {
  const uint32_t all = (1U << PP_MASK_BITS) - 1;
  return ~(all >> (count * WIDTH / PP_MASKED_BYTES)) & all;
}

PP_INLINE int64_t pp_mask_bytes(uint32_t mask) {
  return PP_MASKED_BYTES * (int64_t)__builtin_popcountll(mask);
}

PP_INLINE pp_keys pp_masked_first(pp_keys keys, uint32_t mask) {
#ifndef PP_HAS_LANE_MASKS
  return (pp_keys)pp_permute_lanes((pp_int32s)keys, pp_partition_moves[mask]);
#elif WIDTH == 8
  return (pp_keys)pp_permute_int64s((pp_int32s)keys, pp_partition_moves[mask]);
#else
  return pp_lanes_to_ends(keys, mask);
#endif
}

#else

typedef key pp_keys;
enum { PP_KEY_LANES = 1 };

PP_INLINE pp_keys pp_splat_key(key value) {
  return value;
}

PP_INLINE uint32_t pp_below(pp_keys keys, pp_keys pivot) {
  return keys < pivot;
}

PP_INLINE uint32_t pp_last_lanes(int64_t count) {
  return (uint32_t)count;
}

PP_INLINE int64_t pp_mask_bytes(uint32_t mask) {
  return WIDTH * (int64_t)mask;
}

PP_INLINE pp_keys pp_masked_first(pp_keys keys, uint32_t mask) {
  return keys;
}

#endif

#endif
