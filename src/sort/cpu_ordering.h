// Kernels between elements and their keys or ordinals: see sort/sort.h.
#ifndef PP_SORT_CPU_ORDERING_H
#define PP_SORT_CPU_ORDERING_H

#include "sort/sort.h"

typedef struct {
  int64_t lowest, highest;
  uint64_t varying; // the bits that are not the same in all
} pp_extent;

// A counter that may lie in scratch memory of 4-byte keys.
typedef int64_t pp_tally __attribute__((aligned(4), may_alias));

enum { PP_FEW_ELEMENTS = 16 };

typedef struct {
  // The whole of a sort, for at most PP_FEW_ELEMENTS. `to` may be `from`.
  void (*sort_few)(const pp_ordering *ordering, const void *from, void *to, int64_t count);

  // Keys are at least 4 bytes wide. Where elements are too, `to` may be `from`.
  // `encode` says whether it met a -0.
  bool (*encode)(const pp_ordering *ordering, const void *from, void *to, int64_t count);
  void (*decode)(const pp_ordering *ordering, const void *from, void *to, int64_t count);

  // Moves the keys of zeros to the front, in their order, and counts them. Once the rest is sorted,
  // `insert_zeros` moves them to their place.
  int64_t (*extract_zeros)(const pp_ordering *ordering, void *keys, int64_t count);
  void (*insert_zeros)(const pp_ordering *ordering, void *keys, int64_t count, int64_t zeros);
  // Gives the zeros among sorted keys the signs of those among the same keys unsorted, in their
  // order. The unsorted ones are spoilt.
  void (*restore_zeros)(const pp_ordering *ordering, void *unsorted, void *keys, int64_t count);

  // The steps of a counting sort, for elements of 1 or 2 bytes. A table has a tally for each
  // pattern of bits. Ranks number the patterns in their order.
  void (*tally)(const pp_ordering *ordering, const void *from, int64_t count, pp_tally *table);
  // Adds some ranks' tallies from all tables to the first, and gives their sum.
  int64_t (*total)(const pp_ordering *ordering, pp_tally *tables, int table_count, int first_rank,
                   int end_rank);
  // Zeros are the only equals that can be told apart. If there is a -0, this moves them all to
  // their place, and `repeat` passes over that.
  void (*move_zeros)(const pp_ordering *ordering, const void *from, void *to, int64_t count,
                     const pp_tally *table);
  // Writes the places from `begin` to `end`. The elements of `rank` start at `place`, which is at
  // most `begin`.
  void (*repeat)(const pp_ordering *ordering, const pp_tally *table, int rank, int64_t place,
                 void *to, int64_t begin, int64_t end);

  // `count` is at least 1.
  pp_extent (*ordinal)(const pp_ordering *ordering, const void *from, int64_t count,
                       int64_t *ordinals);
  // The lowest ordinal in each `block` elements.
  void (*block_minima)(const pp_ordering *ordering, const void *from, int64_t count, int64_t block,
                       int64_t *minima);
  // The first element from `begin` to `end` whose ordinal is below that of the one before it, or
  // `end`. `begin` is at least 1.
  int64_t (*find_descent)(const pp_ordering *ordering, const void *from, int64_t begin,
                          int64_t end);
} pp_ordering_kernels;

const pp_ordering_kernels *pp_ordering_kernels_for(const pp_ordering *ordering);

static inline int64_t pp_ordinal_at(const pp_ordering *ordering, const void *values,
                                    int64_t index) {
  switch (pp_width(ordering->dtype)) {
  case 1:
    return pp_ordinal_of(ordering, ((const int8_t *)values)[index]);
  case 2:
    return pp_ordinal_of(ordering, ((const int16_t *)values)[index]);
  case 4:
    return pp_ordinal_of(ordering, ((const int32_t *)values)[index]);
  default:
    return pp_ordinal_of(ordering, ((const int64_t *)values)[index]);
  }
}

#endif
