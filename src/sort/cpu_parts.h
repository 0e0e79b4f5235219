// The steps of a quicksort: see quicksort.width.c.
#ifndef PP_SORT_CPU_PARTS_H
#define PP_SORT_CPU_PARTS_H

#include "cpu/segments.h"

// Keys that are in their place as a group, but not yet in order.
typedef struct {
  void *keys;
  int64_t count;
  int64_t lowest, highest; // bounds on the keys, or the same to say that they are in order
  int guesses;             // pivots that may still be guessed, before the bounds are halved instead
  bool is_even;            // the keys seem to be spread evenly between the bounds
  bool is_measured;        // it, or a part that it came from, has had its bounds made exact
  bool is_cold;            // the keys are probably not in this core's cache
  bool is_all_wanted;      // false in a selection
} pp_part;

// Every instruction set can split a part of more keys than this.
enum { PP_MOST_NETWORK_KEYS = 512 };

// A key is counted in the tally that its low bits name.
enum { PP_TALLIES = 4096 };

// Whether no two keys within the bounds share a tally.
static inline bool pp_are_tallied(const pp_part *part) {
  return (uint64_t)part->highest - (uint64_t)part->lowest < PP_TALLIES;
}

typedef struct {
  int width;
  int network_keys; // `split` leaves a part of at most so many whole

  // `to` may be `from`.
  void (*sort)(const void *from, void *to, int64_t count, int most_guesses);
  void (*sort_segments)(const void *from, void *to, const pp_segment_run *run, const void *next,
                        int most_guesses);

  // `sort` in steps. `split` leaves the lower keys in `part`, or all, with closer bounds.
  bool (*is_sorted)(const void *keys, int64_t count);
  pp_part (*whole)(void *keys, int64_t count, int most_guesses);
  void (*split)(pp_part *part, pp_part *upper);
  void (*finish)(const pp_part *part);

  // `split` in steps, for threads to share. `cut` makes the two parts, once `lower` keys are in
  // front. `partition` moves the keys below the pivot to the front, and counts them.
  int64_t (*choose_pivot)(const pp_part *part);
  int64_t (*partition)(void *keys, int64_t count, int64_t pivot, bool is_cold);
  void (*cut)(pp_part *part, int64_t pivot, int64_t lower, pp_part *upper);

  // What `split` does instead with keys that lie close together, in steps. `tally` also makes the
  // bounds exact, and `repeat` writes the places from `begin` to `end`.
  bool (*looks_countable)(const pp_part *part);
  void (*tally)(pp_part *part, uint32_t *tallies);
  void (*repeat)(const pp_part *part, const uint32_t *tallies, int64_t begin, int64_t end);
} pp_quicksort_kernels;

enum { PP_MOST_SHARED_PARTS = 128 };

// Splits long parts with all threads at work on each, and puts their upper keys in `uppers`. A
// part that is found to be in order is marked so, and its upper part is empty.
void pp_split_together(const pp_quicksort_kernels *kernels, pp_part *const *parts, int count,
                       pp_part *uppers, int threads);

// Sorts a part on all threads and marks it so, if its keys lie close enough together to be counted.
void pp_count_together(const pp_quicksort_kernels *kernels, pp_part *part, int threads);

#endif
