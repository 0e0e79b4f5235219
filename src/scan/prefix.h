// Running sums within a tile of 32 bytes, which add in the same order whatever a vector's size:
// first within each half, then from the low half to the high one. This is Sklansky's network: each
// step adds a lower part's last sum to the part above it, so rounding never makes the sums step
// back. For kernels by dtype, of 4 or 8 bytes, that have defined the type `addend`.
#ifndef PP_SCAN_PREFIX_H
#define PP_SCAN_PREFIX_H

#include "cpu/simd/simd.h"

typedef addend addends PP_VECTOR;
typedef uint32_t pp_quads PP_VECTOR;

enum { TILE = 32 / WIDTH, TILE_VECTORS = 32 / PP_VECTOR_BYTES };
_Static_assert(TILE_VECTORS == 1 || TILE_VECTORS == 2, "a vector must be a tile, or half of one");

// Picks 4-byte lanes from two vectors, numbered through both. gcc finds shorter code for floats.
#ifdef __clang__
#define PP_SHUFFLE(a, b, ...)                                                                      \
  (addends) __builtin_shufflevector((pp_quads)a, (pp_quads)b, __VA_ARGS__)
#else
#define PP_SHUFFLE(a, b, ...)                                                                      \
  (addends) __builtin_shuffle((pp_floats)a, (pp_floats)b, (pp_quads){__VA_ARGS__})
#endif

// The same pick in each half of a tile: lanes 0 to 3 of `a`, and 4 to 7 for those of `b`.
#if PP_VECTOR_BYTES == 32
#define PP_LOW(lane) ((lane) + (lane) / 4 * 4)
#define PP_SHUFFLE_HALVES(a, b, i, j, k, l)                                                        \
  PP_SHUFFLE(a, b, PP_LOW(i), PP_LOW(j), PP_LOW(k), PP_LOW(l), PP_LOW(i) + 4, PP_LOW(j) + 4,       \
             PP_LOW(k) + 4, PP_LOW(l) + 4)
#else
#define PP_SHUFFLE_HALVES PP_SHUFFLE
#endif

PP_INLINE addends pp_sums_in_halves(addends values) {
  typedef uint64_t pairs PP_VECTOR;
  const addends zero = {0};
  if (WIDTH == 8)
    return values + PP_SHUFFLE_HALVES(zero, values, 0, 1, 4, 5);
  values += (addends)((pairs)values << 32);
  return values + PP_SHUFFLE_HALVES(zero, values, 0, 0, 5, 5);
}

PP_INLINE addends pp_last_of_halves(addends values) {
  return WIDTH == 8 ? PP_SHUFFLE_HALVES(values, values, 2, 3, 2, 3)
                    : PP_SHUFFLE_HALVES(values, values, 3, 3, 3, 3);
}

// Fills `sums`, and returns the tile's total in every lane.
PP_INLINE addends pp_tile_sums(const addend *tile, addends sums[TILE_VECTORS]) {
  const addends *values = (const addends *)tile;
  sums[0] = pp_sums_in_halves(values[0]);
  addends last = pp_last_of_halves(sums[0]);
#if PP_VECTOR_BYTES == 32
  const addends zero = {0};
  sums[0] += PP_SHUFFLE(zero, last, 0, 1, 2, 3, 8, 9, 10, 11);
  return WIDTH == 8 ? PP_SHUFFLE(sums[0], sums[0], 6, 7, 6, 7, 6, 7, 6, 7)
                    : PP_SHUFFLE(sums[0], sums[0], 7, 7, 7, 7, 7, 7, 7, 7);
#else
  sums[1] = pp_sums_in_halves(values[1]) + last;
  return pp_last_of_halves(sums[1]);
#endif
}

#endif
