#ifndef PP_SORT_CPU_ARGSORT_H
#define PP_SORT_CPU_ARGSORT_H

#include "sort/cpu_ordering.h"

typedef struct {
  const pp_ordering *ordering;
  const char *values;
  int64_t count, first_position;
  int64_t *order;
  int64_t lowest;       // of the ordinals
  int low_bit, top_bit; // their distances from that have bits only from the one to below the other
  int index_bits;
} pp_ordering_job;

enum { PP_ORDINAL_BATCH = 512 };

// Ordinals are worked out afresh for each pass, which is cheaper than reading them from memory.
static inline pp_extent pp_ordinal_batch(const pp_ordering_job *job, int64_t first,
                                         int64_t *ordinals) {
  const pp_ordering *ordering = job->ordering;
  return pp_ordering_kernels_for(ordering)->ordinal(
      ordering, job->values + first * pp_width(ordering->dtype),
      pp_min(PP_ORDINAL_BATCH, job->count - first), ordinals);
}

// Ordinals that differ in more bits than this are not their own slots in counting.
enum { PP_SLOT_BITS = 11 };

// False, with nothing written, unless there are few distinct ordinals. If the input changes
// meanwhile, it may also be false with junk in `order`.
bool pp_order_by_counting(const pp_ordering_job *job, int threads);

// How an ordinal and an index share a word. The ordinal's distance from `lowest` is moved up, which
// drops the bits that are dealt with, and then down, to clear the sign and to meet the index.
typedef struct {
  int64_t lowest;
  int up, down;
  int64_t index_mask;
} pp_packing;

static inline int64_t pp_pack_ordinal(pp_packing packing, int64_t ordinal, int64_t index) {
  uint64_t distance = (uint64_t)ordinal - (uint64_t)packing.lowest;
  return ((int64_t)(distance << packing.up >> packing.down) & ~packing.index_mask) | index;
}

enum { PP_TIE_WINDOW = 256 };

// The words of a window that tie with a neighbour, their places, and the numbers of their runs.
typedef struct {
  int64_t count;
  int64_t words[PP_TIE_WINDOW];
  uint32_t places[PP_TIE_WINDOW], runs[PP_TIE_WINDOW];
} pp_short_runs;

typedef struct {
  // In place.
  void (*pack)(pp_packing packing, int64_t first_index, int64_t *ordinals, int64_t count);
  // `positions` may be the words.
  void (*unpack)(int64_t index_mask, int64_t first_position, const int64_t *words,
                 int64_t *positions, int64_t count);
  // The first word from `from` on whose ordinal bits are the same as the next one's, or `count`.
  int64_t (*find_tie)(int64_t index_mask, const int64_t *words, int64_t from, int64_t count);
  // Gives words other bits of their ordinals.
  void (*repack)(pp_packing packing, const int64_t *ordinals, int64_t *words, int64_t count);
  void (*collect_runs)(int64_t index_mask, const int64_t *words, int64_t count,
                       pp_short_runs *runs);
  // Turns the runs' ordinals into keys: a run's number, the bits below `top_bit` that differ within
  // any run, and an index among the runs' words. False if no bits differ.
  bool (*key_runs)(const pp_short_runs *runs, int64_t lowest, int top_bit, int64_t *ordinals);
} pp_argsort_kernels;

#endif
