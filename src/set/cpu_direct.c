// Integers that lie close together are their own places in a table of bytes.
#include <stdatomic.h>

#include "array/cpu_patterns.h"
#include "cpu/backend.h"
#include "cpu/threading.h"
#include "set/cpu.h"

enum { DIRECT_GRAIN = 150000, LEAST_WORK = 512 };

// No more than hashing would take; or, given a value for each byte, what a near cache holds.
enum { MOST_BYTES_PER_KEY = 16, CACHED_BYTES = 512 << 10 };

// Where keys repeat this often, threads would fight over the lines that they write.
enum { REPEATS = 16 };

typedef struct {
  const pp_array *keys, *values, *found;
  pp_dtype domain;
  uint64_t most_entries;
  _Atomic int64_t least, inverted_greatest;
  uint64_t entries; // and one more, for all that is outside
  _Atomic uint8_t *table;
} search;

static uint64_t span_of(int64_t least, int64_t greatest) {
  return (uint64_t)greatest - (uint64_t)least;
}

static void measure_keys(void *context, int64_t begin, int64_t end) {
  search *job = context;
  int64_t extent[2] = {INT64_MAX, INT64_MIN};
  pp_word_batch batch;
  for (int64_t at = begin; at < end; at += PP_BATCH) {
    pp_read_words(job->keys, at, end, job->domain, &batch);
    pp_cpu_set_kernels()->widen_extent(batch.words, batch.count, extent);
    if (span_of(extent[0], extent[1]) >= job->most_entries)
      break;
  }
  pp_note_invalid(&job->least, extent[0]);
  pp_note_invalid(&job->inverted_greatest, ~extent[1]);
}

PP_ALWAYS_INLINE uint64_t entry_of(uint64_t word, uint64_t least, uint64_t entries) {
  return word - least < entries ? word - least : entries;
}

static void mark_keys(void *context, int64_t begin, int64_t end) {
  const search *job = context;
  const uint64_t least = (uint64_t)job->least, entries = job->entries;
  const bool do_repeat = (uint64_t)job->keys->length / REPEATS > entries;
  _Atomic uint8_t *const table = job->table;
  pp_word_batch batch;
  for (int64_t at = begin; at < end; at += PP_BATCH) {
    pp_read_words(job->keys, at, end, job->domain, &batch);
    const uint64_t *words = batch.words;
#pragma GCC unroll 4
    for (int64_t nth = 0, count = batch.count; nth < count; nth++) {
      _Atomic uint8_t *entry = table + entry_of(words[nth], least, entries);
      if (!do_repeat || !atomic_load_explicit(entry, memory_order_relaxed))
        atomic_store_explicit(entry, 1, memory_order_relaxed);
    }
  }
}

static void look_up_values(void *context, int64_t begin, int64_t end) {
  const search *job = context;
  const uint64_t least = (uint64_t)job->least, entries = job->entries;
  const _Atomic uint8_t *const table = job->table;
  pp_word_batch batch;
  for (int64_t at = begin; at < end; at += PP_BATCH) {
    pp_read_words(job->values, at, end, job->domain, &batch);
    const uint64_t *words = batch.words;
    uint8_t *found = pp_array_at(job->found, at);
#pragma GCC unroll 4
    for (int64_t nth = 0, count = batch.count; nth < count; nth++)
      found[nth] =
          atomic_load_explicit(table + entry_of(words[nth], least, entries), memory_order_relaxed);
    for (int64_t nth = 0; batch.has_out_of_domain && nth < batch.count; nth++)
      found[nth] &= !batch.is_out_of_domain[nth];
  }
}

pp_status pp_cpu_direct_search(const pp_array *keys, const pp_array *values, const pp_array *found,
                               bool *is_declined, pp_error *error) {
  search job = {keys,
                values,
                found,
                pp_key_domain(keys->dtype),
                .least = INT64_MAX,
                .inverted_greatest = INT64_MAX};
  *is_declined = true;
  if (job.domain == PP_FLOAT64 || keys->length == 0 || keys->length + values->length < LEAST_WORK ||
      pp_repeats_patterns(values))
    return PP_OK;
  job.most_entries =
      (uint64_t)pp_max(MOST_BYTES_PER_KEY * keys->length, pp_min(values->length, CACHED_BYTES));
  pp_for_elements(keys->length, DIRECT_GRAIN, measure_keys, &job);
  const uint64_t span = span_of(job.least, ~job.inverted_greatest);
  if (span >= job.most_entries)
    return PP_OK;
  job.entries = span + 1;
  pp_array table = pp_borrow(NULL, (int64_t)job.entries + 1, PP_UINT8, PP_CPU);
  PP_TRY(pp_allocate(pp_array_bytes(&table), &table.data, error));
  const pp_status status = pp_cpu_fill((pp_element){.u64 = 0}, &table, error);
  if (status == PP_OK) {
    job.table = table.data;
    pp_for_elements(keys->length, DIRECT_GRAIN, mark_keys, &job);
    pp_for_elements(values->length, DIRECT_GRAIN, look_up_values, &job);
    *is_declined = false;
  }
  pp_release(table.data);
  return status;
}
