// Where there are few distinct ordinals, each gets a slot that counts it, and then holds the next
// place for it. Ordinals that lie close together are their own slots; others find theirs by
// hashing. The input may change between the passes, so the second checks that it fills just what
// was counted.
#include <string.h>

#include "sort/cpu_argsort.h"
#include "sort/cpu_quicksort.h"

enum {
  SLOT_BITS = 11,
  SLOTS = 1 << SLOT_BITS,
  MOST_HASHED = SLOTS / 4,
  MOST_PROBES = 8,
  HASHED_FROM = 8 * SLOTS, // so that giving up costs little beside the sort
};

typedef struct {
  uint64_t lowest;
  int low_bit;
  uint64_t slots; // a power of two
  int64_t places[SLOTS], ends[SLOTS];
  int64_t ordinals[SLOTS]; // for hashing
} tally;

static uint64_t home_slot(int64_t ordinal) {
  return ((uint64_t)ordinal ^ (uint64_t)ordinal >> 32) * UINT64_C(0x9e3779b97f4a7c15) >>
         (64 - SLOT_BITS);
}

// Any slot will do for an ordinal that was not counted.
static inline uint64_t slot_of(const tally *counts, int64_t ordinal, bool is_hashed) {
  if (!is_hashed)
    return ((uint64_t)ordinal - counts->lowest) >> counts->low_bit & (counts->slots - 1);
  uint64_t slot = home_slot(ordinal);
  for (int probes = 1; counts->ordinals[slot] != ordinal && probes < MOST_PROBES; probes++)
    slot = (slot + 1) % SLOTS;
  return slot;
}

static int64_t batch_length(const pp_ordering_job *job, int64_t first) {
  return pp_min(PP_ORDINAL_BATCH, job->count - first);
}

// Turns a slot's count into its first place, and gives the place after its last.
static int64_t open_slot(tally *counts, uint64_t slot, int64_t place) {
  counts->ends[slot] = place + counts->places[slot];
  counts->places[slot] = place;
  return counts->ends[slot];
}

static void count_directly(const pp_ordering_job *job, tally *counts, int64_t *ordinals) {
  uint64_t slots = counts->slots = UINT64_C(1) << (job->top_bit - job->low_bit);
  memset(counts->places, 0, slots * sizeof *counts->places);
  for (int64_t first = 0; first < job->count; first += PP_ORDINAL_BATCH) {
    pp_ordinal_batch(job, first, ordinals);
    for (int64_t at = 0, end = batch_length(job, first); at < end; at++)
      counts->places[slot_of(counts, ordinals[at], false)]++;
  }
  int64_t place = 0;
  for (uint64_t slot = 0; slot < slots; slot++)
    place = open_slot(counts, slot, place);
}

static bool count_by_hashing(const pp_ordering_job *job, tally *counts, int64_t *ordinals) {
  int64_t distinct[MOST_HASHED], distinct_count = 0;
  memset(counts, 0, sizeof *counts); // unoptimised, a compound literal would double the stack
  counts->slots = SLOTS;
  for (int64_t first = 0; first < job->count; first += PP_ORDINAL_BATCH) {
    pp_ordinal_batch(job, first, ordinals);
    for (int64_t at = 0, end = batch_length(job, first); at < end; at++) {
      uint64_t slot = home_slot(ordinals[at]);
      for (int probes = 1; counts->places[slot] && counts->ordinals[slot] != ordinals[at];
           probes++) {
        if (probes == MOST_PROBES)
          return false;
        slot = (slot + 1) % SLOTS;
      }
      if (counts->places[slot]++ > 0)
        continue;
      if (distinct_count == MOST_HASHED)
        return false;
      distinct[distinct_count++] = counts->ordinals[slot] = ordinals[at];
    }
  }
  pp_quicksort(distinct, sizeof *distinct, distinct_count, 1);
  for (int64_t nth = 0, place = 0; nth < distinct_count; nth++)
    place = open_slot(counts, slot_of(counts, distinct[nth], true), place);
  return true;
}

// False if the input is no longer what was counted.
static inline bool distribute(const pp_ordering_job *job, tally *counts, int64_t *ordinals,
                              bool is_hashed) {
  int64_t *restrict order = job->order;
  const int64_t count = job->count;
  for (int64_t first = 0; first < job->count; first += PP_ORDINAL_BATCH) {
    pp_ordinal_batch(job, first, ordinals);
    int64_t position = job->first_position + first;
    for (int64_t at = 0, end = batch_length(job, first); at < end; at++) {
      int64_t place = counts->places[slot_of(counts, ordinals[at], is_hashed)]++;
      if (place >= count)
        return false;
      order[place] = position + at;
    }
  }
  return memcmp(counts->places, counts->ends, counts->slots * sizeof *counts->ends) == 0;
}

bool pp_order_by_counting(const pp_ordering_job *job) {
  tally counts;
  int64_t ordinals[PP_ORDINAL_BATCH];
  if (job->top_bit - job->low_bit <= pp_min(SLOT_BITS, job->index_bits - 1)) {
    counts.lowest = (uint64_t)job->lowest;
    counts.low_bit = job->low_bit;
    count_directly(job, &counts, ordinals);
    return distribute(job, &counts, ordinals, false);
  }
  if (job->count < HASHED_FROM || !count_by_hashing(job, &counts, ordinals))
    return false;
  return distribute(job, &counts, ordinals, true);
}
