// Keys that repeat are numbered through a hash table, so that only the distinct ones are sorted.
// A sample tells first whether they do. It can be fooled, so a table that grows too large gives up.
#include <string.h>

#include "core/memory.h"
#include "cpu/backend.h"
#include "cpu/pool.h"
#include "cpu/threading.h"
#include "keys/cpu_tabulate.h"
#include "sort/cpu.h"
#include "sort/cpu_quicksort.h"

// Its memory has room for the table at its largest.
typedef struct {
  pp_key_index index;
  int64_t count, limit; // of keys
  int64_t *ordinals;    // by number
  uint32_t *first_rows; // likewise
} hash_table;

// A table is at most half full. One that fits the nearer caches is left emptier, for fewer probes.
static int bits_for_keys(int64_t keys) {
  int bits = pp_bits_for((uint64_t)(2 * keys / PP_KEYS_IN_BUCKET) | 1);
  return (int)pp_max(bits, pp_min(bits + 1, 12));
}

// Its own slot, or else the free one that it would take, which then holds the ordinal.
static uint32_t *number_of(pp_key_index index, int64_t ordinal) {
  for (uint64_t at = pp_home_of_key(index, ordinal);; at = (at + 1) % (UINT64_C(1) << index.bits)) {
    pp_key_bucket *bucket = index.buckets + at;
    for (int place = 0; place < PP_KEYS_IN_BUCKET; place++)
      if (!bucket->numbers[place] || bucket->ordinals[place] == ordinal) {
        bucket->ordinals[place] = ordinal;
        return bucket->numbers + place;
      }
  }
}

static void rebuild(hash_table *table, int bits) {
  enum { AHEAD = 16 };
  table->index.bits = bits;
  const pp_key_index index = table->index;
  memset(index.buckets, 0, sizeof *index.buckets << bits);
  for (int64_t number = 1; number <= table->count; number++) {
    int64_t later = table->ordinals[pp_min(number + AHEAD, table->count)];
    __builtin_prefetch(index.buckets + pp_home_of_key(index, later));
    *number_of(index, table->ordinals[number]) = (uint32_t)number;
  }
}

// 0 if the table has reached its limit.
static uint32_t find_or_add(hash_table *table, int64_t ordinal, int64_t row) {
  uint32_t *found = number_of(table->index, ordinal);
  if (*found || table->count == table->limit)
    return *found;
  const uint32_t number = *found = (uint32_t)++table->count;
  table->ordinals[number] = ordinal;
  table->first_rows[number] = (uint32_t)row;
  if (bits_for_keys(table->count) > table->index.bits)
    rebuild(table, bits_for_keys(table->count));
  return number;
}

// Keys that are in their home buckets are found first, with no branch, so that cache misses
// overlap. False if the table has reached its limit.
static bool number_batch(hash_table *table, const int64_t *ordinals, int64_t first_row,
                         int64_t count, uint32_t *numbers) {
  uint64_t missed[PP_KEY_BATCH / 64];
  pp_cpu_keys_kernels()->find_at_home(table->index, ordinals, count, numbers, missed);
  for (int64_t first = 0; first < count; first += 64)
    for (uint64_t bits = missed[first / 64]; bits; bits &= bits - 1) {
      const int64_t at = first + __builtin_ctzll(bits);
      if (!(numbers[at] = find_or_add(table, ordinals[at], first_row + at)))
        return false;
    }
  return true;
}

typedef struct {
  pp_digits digits; // that are the ordinals themselves
  const pp_array *codes;
  int slices;
  int64_t expected; // keys in each
  hash_table *tables;
  _Atomic bool has_given_up;
} hashing;

static void number_slice(void *context, int64_t slice) {
  hashing *job = context;
  hash_table table = job->tables[slice];
  rebuild(&table, bits_for_keys(pp_min(job->expected, table.limit)));
  const int64_t rows = job->codes->length, end = pp_slice_start(rows, job->slices, slice + 1);
  const pp_cast_kernel store = pp_caster(PP_UINT32, job->codes->dtype);
  int64_t ordinals[PP_KEY_BATCH];
  uint32_t numbers[PP_KEY_BATCH];
  for (int64_t first = pp_slice_start(rows, job->slices, slice); first < end && !job->has_given_up;
       first += PP_KEY_BATCH) {
    int64_t count = pp_min(PP_KEY_BATCH, end - first);
    pp_read_digits(&job->digits, first, count, ordinals);
    if (number_batch(&table, ordinals, first, count, numbers))
      store(numbers, count, pp_array_at(job->codes, first));
    else
      job->has_given_up = true;
  }
  job->tables[slice] = table;
}

// Sorts the keys of all slices together, and overwrites each one's first row with its rank. The
// sort is stable, so of equal keys the one from the earliest slice comes first.
static pp_status rank_keys(const hashing *job, int base, pp_array *firsts, pp_error *error) {
  int64_t count = 0;
  for (int slice = 0; slice < job->slices; slice++)
    count += job->tables[slice].count;
  void *memory;
  PP_TRY(pp_allocate((size_t)count * 3 * sizeof(int64_t), &memory, error));
  int64_t *ordinals = memory, *places = ordinals + count, *order = places + count, at = 0;
  uint32_t *rows = job->tables[0].first_rows;
  for (const hash_table *table = job->tables; table < job->tables + job->slices; table++)
    for (int64_t number = 1; number <= table->count; number++, at++) {
      ordinals[at] = table->ordinals[number];
      places[at] = table->first_rows + number - rows;
    }
  const pp_ordering ascending = pp_plan_ordering(PP_INT64, false);
  pp_order_stably(&ascending, ordinals, count, 0, order, pp_threads_for(count, PP_SORT_GRAIN));
  int64_t distinct = 0, last = 0;
  for (at = 0; at < count; at++) {
    const int64_t ordinal = ordinals[order[at]], place = places[order[at]];
    if (at == 0 || ordinal != last)
      order[distinct++] = rows[place];
    rows[place] = (uint32_t)(distinct - 1 + base);
    last = ordinal;
  }
  pp_status status = pp_allocate_firsts(firsts, distinct, error);
  if (status == PP_OK)
    memcpy(firsts->data, order, pp_array_bytes(firsts));
  pp_release(memory);
  return status;
}

static pp_status tabulate_by_hashing(const pp_tabulation *request, int64_t expected,
                                     const pp_array *codes, pp_array *firsts, pp_error *error) {
  hashing job = {.digits = request->digits, .codes = codes, .expected = expected};
  job.digits = (pp_digits){job.digits.values, job.digits.ordering, 0, 0, UINT64_MAX};
  // Every slice may meet every key, and together they keep to the limit.
  job.slices = (int)pp_min(pp_slices_for(codes->length, expected),
                           pp_max(1, request->most_distinct / (expected + expected / 8)));
  const int64_t limit = request->most_distinct / job.slices, stride = pp_table_stride(limit + 1);
  const int64_t buckets = INT64_C(1) << bits_for_keys(limit);
  const size_t slice_bytes = (size_t)buckets * sizeof(pp_key_bucket) + sizeof(hash_table) +
                             (size_t)stride * (sizeof(int64_t) + sizeof(uint32_t));
  void *memory;
  PP_TRY(pp_allocate((size_t)job.slices * slice_bytes, &memory, error));
  int64_t *ordinals = (int64_t *)((pp_key_bucket *)memory + job.slices * buckets);
  uint32_t *first_rows = (uint32_t *)(ordinals + job.slices * stride);
  job.tables = (hash_table *)(first_rows + job.slices * stride);
  for (int slice = 0; slice < job.slices; slice++)
    job.tables[slice] =
        (hash_table){.index = {(pp_key_bucket *)memory + slice * buckets, 0, request->seed},
                     .limit = limit,
                     .ordinals = ordinals + slice * stride,
                     .first_rows = first_rows + slice * stride};
  pp_pool_run(job.slices, job.slices, number_slice, &job);
  pp_status status = job.has_given_up ? PP_OK : rank_keys(&job, request->base, firsts, error);
  if (firsts->data)
    pp_renumber_codes(codes, job.slices, first_rows, stride);
  pp_release(memory);
  return status;
}

// Among s random rows, d equally common keys give about s^2 / 2d repeats. With 8 sqrt(n) rows,
// there are enough of those to tell n / 4 keys from n.
static pp_status estimate_distinct(const pp_tabulation *request, int64_t *estimate,
                                   pp_error *error) {
  const pp_digits *digits = &request->digits;
  const int64_t rows = digits->values->length, count = (int64_t)(8 * sqrt((double)rows));
  void *memory;
  PP_TRY(pp_allocate((size_t)count * sizeof(int64_t), &memory, error));
  int64_t *sample = memory, repeats = 0;
  for (int64_t nth = 0; nth < count; nth++) {
    uint64_t row = pp_multiply_high(pp_hash((uint64_t)nth, (uint64_t)rows), (uint64_t)rows);
    sample[nth] = pp_ordinal_at(&digits->ordering, digits->values->data, (int64_t)row);
  }
  pp_quicksort(sample, sizeof *sample, count, 1);
  for (int64_t nth = 1; nth < count; nth++)
    repeats += sample[nth] == sample[nth - 1];
  pp_release(memory);
  const int64_t seen = count - repeats;
  *estimate = repeats ? seen + seen * seen / (2 * repeats) : rows;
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
  if (expected > request->most_distinct)
    return PP_OK;
  return tabulate_by_hashing(request, expected, codes, firsts, error);
}
