// Where there are few distinct ordinals, each gets a slot that counts it, and then holds the next
// place for it. Ordinals that lie close together are their own slots; others find theirs by
// hashing. The input may change between the passes, so the second checks that it fills just what
// was counted.
#include <stdatomic.h>
#include <string.h>

#include "cpu/pool.h"
#include "sort/cpu_argsort.h"
#include "sort/cpu_quicksort.h"

enum {
  SLOTS = 1 << PP_SLOT_BITS,
  MOST_HASHED = SLOTS / 4,
  MOST_PROBES = 8,
  HASHED_FROM = 8 * SLOTS, // so that giving up costs little beside the sort
  TABLE_ENTRIES = 3 * SLOTS,
  SORTING_COST = 3, // against that of counting
};

typedef struct {
  const pp_ordering_job *job;
  int64_t slots; // a power of two
  int64_t slices, slice_length;
  int64_t *ordinals; // of the slots, if they are hashed
  _Atomic bool has_changed;
  // A row with each slot's first place for each slice, and one more in which the last slice ends.
  int64_t table[TABLE_ENTRIES];
} tally;

static uint64_t home_slot(int64_t ordinal) {
  return ((uint64_t)ordinal ^ (uint64_t)ordinal >> 32) * UINT64_C(0x9e3779b97f4a7c15) >>
         (64 - PP_SLOT_BITS);
}

// In either way, any slot will do for an ordinal that was not counted.
static uint64_t own_slot(const pp_ordering_job *job, int64_t slots, int64_t ordinal) {
  return ((uint64_t)ordinal - (uint64_t)job->lowest) >> job->low_bit & (uint64_t)(slots - 1);
}

static uint64_t hashed_slot(const int64_t *ordinals, int64_t ordinal) {
  uint64_t slot = home_slot(ordinal);
  for (int probes = 1; ordinals[slot] != ordinal && probes < MOST_PROBES; probes++)
    slot = (slot + 1) % SLOTS;
  return slot;
}

static int64_t batch_length(const pp_ordering_job *job, int64_t first) {
  return pp_min(PP_ORDINAL_BATCH, job->count - first);
}

static int64_t slice_start(const tally *counts, int64_t slice) {
  return pp_min(slice * counts->slice_length, counts->job->count);
}

// Turns a slot's counts into places, and gives the place after its last.
static int64_t open_slot(tally *counts, uint64_t slot, int64_t place) {
  int64_t *entry = counts->table + slot;
  *entry = place;
  for (int64_t slice = 1; slice <= counts->slices; slice++)
    place = entry[slice * counts->slots] += place;
  return place;
}

static void count_slice(void *context, int64_t slice) {
  tally *counts = context;
  const pp_ordering_job job = *counts->job;
  const int64_t slots = counts->slots, stop = slice_start(counts, slice + 1);
  int64_t own[SLOTS], ordinals[PP_ORDINAL_BATCH];
  memset(own, 0, (size_t)slots * sizeof *own);
  for (int64_t first = slice_start(counts, slice); first < stop; first += PP_ORDINAL_BATCH) {
    pp_ordinal_batch(&job, first, ordinals);
    for (int64_t at = 0, end = batch_length(&job, first); at < end; at++)
      own[own_slot(&job, slots, ordinals[at])]++;
  }
  memcpy(counts->table + (slice + 1) * slots, own, (size_t)slots * sizeof *own);
}

// False if the table has room for so few slices that a sort on all threads is sooner done.
static bool count_directly(tally *counts, int threads) {
  const pp_ordering_job *job = counts->job;
  counts->slots = INT64_C(1) << (job->top_bit - job->low_bit);
  counts->slices = threads > 1 ? pp_min(threads, TABLE_ENTRIES / counts->slots - 1) : 1;
  if (counts->slices * SORTING_COST < threads)
    return false;
  if (counts->slices > 1)
    counts->slice_length =
        pp_divide_up(job->count, counts->slices * PP_ORDINAL_BATCH) * PP_ORDINAL_BATCH;
  pp_pool_run(threads, counts->slices, count_slice, counts);
  for (int64_t slot = 0, place = 0; slot < counts->slots; slot++)
    place = open_slot(counts, (uint64_t)slot, place);
  return true;
}

// In one slice, which leaves the table's third row for the ordinals.
static __attribute__((noinline)) bool count_by_hashing(tally *counts) {
  const pp_ordering_job *job = counts->job;
  int64_t ordinals[PP_ORDINAL_BATCH], distinct[MOST_HASHED], distinct_count = 0;
  int64_t *totals = counts->table + SLOTS, *held = totals + SLOTS;
  memset(counts->table, 0, sizeof counts->table);
  counts->slots = SLOTS;
  counts->slices = 1;
  counts->ordinals = held;
  for (int64_t first = 0; first < job->count; first += PP_ORDINAL_BATCH) {
    pp_ordinal_batch(job, first, ordinals);
    for (int64_t at = 0, end = batch_length(job, first); at < end; at++) {
      uint64_t slot = home_slot(ordinals[at]);
      for (int probes = 1; totals[slot] && held[slot] != ordinals[at]; probes++) {
        if (probes == MOST_PROBES)
          return false;
        slot = (slot + 1) % SLOTS;
      }
      if (totals[slot]++ > 0)
        continue;
      if (distinct_count == MOST_HASHED)
        return false;
      distinct[distinct_count++] = held[slot] = ordinals[at];
    }
  }
  pp_quicksort(distinct, sizeof *distinct, distinct_count, 1);
  for (int64_t nth = 0, place = 0; nth < distinct_count; nth++)
    place = open_slot(counts, hashed_slot(held, distinct[nth]), place);
  return true;
}

// False if the input is no longer what was counted. `hashed` is null or the slots' ordinals.
PP_ALWAYS_INLINE bool distribute(const tally *counts, int64_t slice, const int64_t *hashed) {
  const pp_ordering_job job = *counts->job;
  int64_t *restrict order = job.order;
  const int64_t count = job.count, slots = counts->slots, stop = slice_start(counts, slice + 1);
  int64_t places[SLOTS], ordinals[PP_ORDINAL_BATCH];
  memcpy(places, counts->table + slice * slots, (size_t)slots * sizeof *places);
  for (int64_t first = slice_start(counts, slice); first < stop; first += PP_ORDINAL_BATCH) {
    pp_ordinal_batch(&job, first, ordinals);
    const int64_t position = job.first_position + first;
    for (int64_t at = 0, end = batch_length(&job, first); at < end; at++) {
      const int64_t place = places[hashed ? hashed_slot(hashed, ordinals[at])
                                          : own_slot(&job, slots, ordinals[at])]++;
      if (place >= count)
        return false;
      order[place] = position + at;
    }
  }
  return memcmp(places, counts->table + (slice + 1) * slots, (size_t)slots * sizeof *places) == 0;
}

static void distribute_slice(void *context, int64_t slice) {
  tally *counts = context;
  if (!(counts->ordinals ? distribute(counts, slice, counts->ordinals)
                         : distribute(counts, slice, NULL)))
    counts->has_changed = true;
}

bool pp_order_by_counting(const pp_ordering_job *job, int threads) {
  tally counts; // most calls need little of its table, which is therefore not cleared
  counts.job = job;
  counts.slice_length = job->count;
  counts.ordinals = NULL;
  atomic_init(&counts.has_changed, false);
  if (job->top_bit - job->low_bit <= pp_min(PP_SLOT_BITS, job->index_bits - 1)
          ? !count_directly(&counts, threads)
          : threads > 1 || job->count < HASHED_FROM || !count_by_hashing(&counts))
    return false;
  pp_pool_run(threads, counts.slices, distribute_slice, &counts);
  return !counts.has_changed;
}
