// Keys that repeat are numbered through a hash table, so that only the distinct ones are sorted.
// A sample tells first whether they do. It can be fooled, so a table that grows too large gives up.
// Each slice of the rows has a table and numbers of its own, which are then replaced by ranks.
#include "keys/cpu_hashing.h"

#include <string.h>

#include "core/memory.h"
#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/pool.h"
#include "cpu/threading.h"
#include "keys/cpu_sharing.h"
#include "keys/cpu_tabulate.h"
#include "sort/cpu.h"
#include "sort/cpu_quicksort.h"

// So few keys that sort/cpu_argsort_counting.c surely takes them.
enum { HANDFUL = 128 };

// It takes about this many threads that sort to do the work of one that hashes.
enum { SORTERS_PER_THREAD = 4 };

PP_KERNELS(pp_hashing_kernels, hashing, avx2)

typedef struct {
  pp_key_table table;
  int64_t next_row;
} slice_state;

typedef struct {
  const pp_digits *digits;
  const pp_array *codes;
  int slices;
  slice_state *states; // in `memory`, as their tables are
  void *memory;
  int64_t stride; // from one slice's first rows to the next's
  _Atomic bool is_full;
} hashing;

// A table that fits the nearer caches is left emptier, so that fewer keys overflow their buckets.
static int64_t capacity_of(int bits) {
  const int64_t slots = (int64_t)PP_KEYS_IN_BUCKET << bits;
  return bits <= 12 ? slots / 4 : slots / 8 * 5;
}

// A pool task may not allocate, so the slices stop when a table is full, and all get larger ones.
static pp_status make_tables(hashing *job, int bits, uint64_t seed, pp_error *error) {
  const int64_t capacity = capacity_of(bits), stride = pp_table_stride(capacity + 1);
  const size_t slice_bytes = (sizeof(pp_key_bucket) << bits) + sizeof(slice_state) +
                             (size_t)stride * (sizeof(int64_t) + sizeof(uint32_t));
  void *memory;
  PP_TRY(pp_allocate((size_t)job->slices * slice_bytes, &memory, error));
  pp_key_bucket *buckets = memory;
  int64_t *ordinals = (int64_t *)(buckets + ((int64_t)job->slices << bits));
  uint32_t *first_rows = (uint32_t *)(ordinals + job->slices * stride);
  slice_state *states = (slice_state *)(first_rows + job->slices * stride);
  for (int64_t slice = 0; slice < job->slices; slice++) {
    slice_state *state = states + slice;
    *state = (slice_state){{buckets + (slice << bits), bits, seed, 0, capacity,
                            ordinals + slice * stride, first_rows + slice * stride},
                           pp_slice_start(job->codes->length, job->slices, slice)};
    if (!job->memory)
      continue;
    const pp_key_table *old = &job->states[slice].table;
    memcpy(state->table.ordinals + 1, old->ordinals + 1, (size_t)old->count * sizeof *ordinals);
    memcpy(state->table.first_rows + 1, old->first_rows + 1,
           (size_t)old->count * sizeof *first_rows);
    state->table.count = old->count;
    state->next_row = job->states[slice].next_row;
  }
  pp_release(job->memory);
  job->memory = memory;
  job->states = states;
  job->stride = stride;
  return PP_OK;
}

static void number_slice(void *context, int64_t slice) {
  hashing *job = context;
  slice_state own = job->states[slice];
  const int64_t end = pp_slice_start(job->codes->length, job->slices, slice + 1);
  const pp_cast_kernel store = pp_caster(PP_UINT32, job->codes->dtype);
  int64_t room[PP_KEY_BATCH];
  uint32_t numbers[PP_KEY_BATCH];
  if (own.next_row < end)
    hashing_kernels()->rebuild(&own.table);
  while (own.next_row < end && !job->is_full) {
    const int64_t count = pp_min(PP_KEY_BATCH, end - own.next_row);
    const int64_t *ordinals = pp_read_ordinals(job->digits, own.next_row, count, room);
    if (!hashing_kernels()->number(&own.table, ordinals, own.next_row, count, numbers)) {
      job->is_full = true;
      break;
    }
    store(numbers, count, pp_array_at(job->codes, own.next_row));
    own.next_row += count;
  }
  job->states[slice] = own;
}

typedef struct {
  const hashing *job;
  int base;
  int64_t *ordinals, *places, *order; // of the keys of all slices; a place is among the first rows
  const pp_array *firsts;
} ranking;

static void list_keys(void *context, int64_t slice) {
  const ranking *all = context;
  const slice_state *states = all->job->states;
  int64_t at = 0;
  for (int64_t earlier = 0; earlier < slice; earlier++)
    at += states[earlier].table.count;
  for (int64_t number = 1; number <= states[slice].table.count; number++, at++) {
    all->ordinals[at] = states[slice].table.ordinals[number];
    all->places[at] = slice * all->job->stride + number;
  }
}

static bool starts_run(const ranking *all, int64_t at) {
  return at == 0 || all->ordinals[all->order[at]] != all->ordinals[all->order[at - 1]];
}

static int64_t count_distinct(void *context, int64_t begin, int64_t end) {
  const ranking *all = context;
  if (all->job->slices == 1)
    return end - begin;
  int64_t distinct = 0;
  for (int64_t at = begin; at < end; at++)
    distinct += starts_run(all, at);
  return distinct;
}

static void write_ranks(void *context, int64_t begin, int64_t end, int64_t distinct, int64_t runs) {
  const ranking *all = context;
  uint32_t *rows = all->job->states[0].table.first_rows;
  for (int64_t at = begin; at < end; at++) {
    uint32_t *row = rows + all->places[all->order[at]];
    if (runs == end - begin || starts_run(all, at))
      ((int64_t *)all->firsts->data)[distinct++] = *row;
    *row = (uint32_t)(distinct - 1 + all->base);
  }
}

// Sorts the keys of all slices together, and overwrites each one's first row with its rank. The
// sort is stable, so of equal keys the one from the earliest slice comes first.
static pp_status rank_keys(const hashing *job, int base, pp_array *firsts, pp_error *error) {
  enum { STEPS = 4 };
  int64_t count = 0;
  for (int slice = 0; slice < job->slices; slice++)
    count += job->states[slice].table.count;
  void *memory;
  PP_TRY(pp_allocate((size_t)count * 3 * sizeof(int64_t), &memory, error));
  int64_t *words = memory;
  ranking all = {job, base, words, words + count, words + 2 * count, firsts};
  pp_pool_run(pp_threads_for(count, PP_TABLE_GRAIN), job->slices, list_keys, &all);
  const pp_ordering ascending = pp_plan_ordering(PP_INT64, false);
  pp_order_stably(&ascending, all.ordinals, count, 0, all.order,
                  pp_threads_for(count, PP_SORT_GRAIN));
  pp_counted_ranges ranges = {
      .count = count_distinct, .finish = write_ranks, .context = &all, .entries = count};
  const pp_status status = pp_allocate_firsts(firsts, pp_count_ranges(&ranges, STEPS), error);
  if (status == PP_OK)
    pp_finish_ranges(&ranges);
  pp_release(memory);
  return status;
}

static void renumber_in_slice(const hashing *job, int64_t slice, int64_t begin, int64_t end) {
  const uint32_t *table = job->states[slice].table.first_rows;
  uint32_t *narrow = job->codes->data;
  uint64_t *wide = job->codes->data;
  if (pp_width(job->codes->dtype) == 4)
#pragma GCC unroll 4
    for (int64_t at = begin; at < end; at++)
      narrow[at] = table[narrow[at]];
  else
#pragma GCC unroll 4
    for (int64_t at = begin; at < end; at++)
      wide[at] = table[wide[at]];
}

static void renumber(void *context, int64_t begin, int64_t end) {
  const hashing *job = context;
  const int64_t rows = job->codes->length;
  for (int64_t slice = 0; slice < job->slices; slice++)
    renumber_in_slice(job, slice, pp_max(begin, pp_slice_start(rows, job->slices, slice)),
                      pp_min(end, pp_slice_start(rows, job->slices, slice + 1)));
}

static pp_status tabulate_by_hashing(const pp_tabulation *request, int64_t expected, hashing *job,
                                     pp_array *firsts, pp_error *error) {
  int bits = 1;
  while (capacity_of(bits) < expected)
    bits++;
  // Every slice may meet every key, and together they keep near the limit.
  job->slices = (int)pp_min(pp_slices_for(job->codes->length, expected),
                            pp_max(1, request->most_distinct / pp_max(1, expected)));
  if (pp_threads_for(job->codes->length, PP_KEY_GRAIN) > SORTERS_PER_THREAD * job->slices)
    return PP_OK;
  do {
    job->is_full = false;
    PP_TRY(make_tables(job, bits, request->seed, error));
    pp_pool_run(job->slices, job->slices, number_slice, job);
  } while (job->is_full && job->slices * capacity_of(bits++) < request->most_distinct);
  if (job->is_full)
    return PP_OK;
  PP_TRY(rank_keys(job, request->base, firsts, error));
  pp_for_elements(job->codes->length, PP_KEY_GRAIN, renumber, job);
  return PP_OK;
}

// Chao's estimate: the keys that a sample has just once, beside those that it has twice, tell how
// many it missed. 8 sqrt(n) rows have enough of the latter to tell n / 4 keys from n.
static pp_status estimate_distinct(const pp_tabulation *request, int64_t *estimate,
                                   pp_error *error) {
  const pp_digits *digits = &request->digits;
  const int64_t rows = digits->values->length, count = (int64_t)(8 * sqrt((double)rows));
  void *memory;
  PP_TRY(pp_allocate((size_t)count * sizeof(int64_t), &memory, error));
  int64_t *sample = memory;
  for (int64_t nth = 0; nth < count; nth++) {
    uint64_t row = pp_multiply_high(pp_hash((uint64_t)nth, (uint64_t)rows), (uint64_t)rows);
    sample[nth] = pp_ordinal_at(&digits->ordering, digits->values->data, (int64_t)row);
  }
  pp_quicksort(sample, sizeof *sample, count, 1);
  int64_t seen = 0, once = 0, twice = 0;
  for (int64_t first = 0, end; first < count; first = end, seen++) {
    for (end = first + 1; end < count && sample[end] == sample[first];)
      end++;
    once += end - first == 1;
    twice += end - first == 2;
  }
  pp_release(memory);
  *estimate = seen + once * (once - 1) / (2 * (twice + 1));
  return PP_OK;
}

pp_status pp_cpu_tabulate(const pp_tabulation *request, const pp_array *codes, pp_array *firsts,
                          pp_error *error) {
  if (codes->length > INT32_MAX / 2) // so that rows, digits and numbers all fit 32 bits
    return PP_OK;
  if (pp_has_few_digits(request))
    return pp_tabulate_directly(request, codes, firsts, error);
  int64_t expected = codes->length;
  if (request->most_distinct < expected)
    PP_TRY(estimate_distinct(request, &expected, error));
  const bool is_counted_sooner =
      request->is_for_argsort && expected <= HANDFUL && pp_slices_for(codes->length, expected) == 1;
  if (expected > request->most_distinct || is_counted_sooner)
    return PP_OK;
  hashing job = {.digits = &request->digits, .codes = codes};
  const pp_status status = tabulate_by_hashing(request, expected, &job, firsts, error);
  pp_release(job.memory);
  return status;
}
