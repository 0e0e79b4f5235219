// Threads each fill a run of the buckets, with the keys that are dealt to it by their hashes.
#include "cpu/backend.h"
#include "cpu/dealing.h"
#include "set/cpu.h"

typedef struct {
  const pp_set *set;
  const pp_array *keys;
  pp_set_part *parts;
} filling;

static pp_dealt_rows read_keys(void *context, int64_t first, int64_t count, bool needs_places,
                               void *room) {
  const filling *job = context;
  const uint64_t seed = job->set->seed;
  pp_word_batch batch;
  pp_read_words(job->keys, first, first + count, pp_key_domain(job->keys->dtype), &batch);
  const uint64_t *words = batch.words;
  if (words == batch.room.words)
    words = memcpy(room, words, (size_t)count * sizeof *words);
  if (!needs_places)
    return (pp_dealt_rows){words, NULL, count, NULL};
  uint64_t *hashes = (uint64_t *)room + PP_DEALT_BATCH;
#pragma GCC unroll 4
  for (int64_t at = 0; at < count; at++)
    hashes[at] = pp_hash(words[at], seed);
  return (pp_dealt_rows){words, NULL, count, hashes};
}

static void take_keys(void *context, int part, pp_dealt_rows rows) {
  const filling *job = context;
  if (job->parts[part].spilled <= PP_MOST_SPILLED)
    pp_cpu_set_kernels()->insert(job->set, rows.words, rows.values, rows.count, job->parts + part);
}

static pp_status clear(const pp_set *set, pp_set_part *whole, pp_error *error) {
  whole->first_bucket = whole->spilled = 0;
  whole->buckets = set->buckets;
  whole->outcome = (pp_insertion){0};
  return pp_cpu_fill((pp_element){.u64 = set->vacant}, &set->words, error);
}

// False if keys were lost.
static bool insert_spilled(const filling *job, int parts, pp_set_part *whole) {
  for (const pp_set_part *part = job->parts; part < job->parts + parts; part++) {
    if (part->spilled > PP_MOST_SPILLED)
      return false;
    whole->outcome.distinct += part->outcome.distinct;
    whole->outcome.met_vacant |= part->outcome.met_vacant;
    if (part->spilled > 0)
      pp_cpu_set_kernels()->insert(job->set, part->words, part->positions, part->spilled, whole);
  }
  return true;
}

// A part is named by a hash's top bits. A bucket that two parts' hashes lead to is the later one's.
static pp_status insert_on_threads(const pp_set *set, const pp_array *keys, pp_dealing_plan plan,
                                   pp_set_part *whole, bool *is_done, pp_error *error) {
  PP_TRY(clear(set, whole, error));
  void *memory;
  PP_TRY(pp_allocate((size_t)plan.parts * sizeof(pp_set_part), &memory, error));
  filling job = {set, keys, memory};
  for (int64_t part = 0; part < plan.parts; part++) {
    const int64_t first = set->buckets * part / plan.parts;
    job.parts[part] = (pp_set_part){.first_bucket = first,
                                    .buckets = set->buckets * (part + 1) / plan.parts - first};
  }
  plan.shift = 64 - __builtin_ctz((unsigned)plan.parts);
  const int position_bytes = set->positions.data ? sizeof(int64_t) : 0;
  *is_done = pp_deal(&plan, &(pp_dealing){position_bytes, read_keys, take_keys, &job}) &&
             insert_spilled(&job, plan.parts, whole);
  pp_release(memory);
  return PP_OK;
}

// To count its work, each key is looked up just before it goes in.
static void insert_counting(const pp_set *set, const pp_word_batch *batch, const int64_t *positions,
                            pp_set_part *whole, pp_search_counts *counts) {
  for (int64_t at = 0; at < batch->count; at++) {
    pp_cpu_set_kernels()->contains(set, batch->words + at, 1, &(uint8_t){0}, counts);
    pp_cpu_set_kernels()->insert(set, batch->words + at, positions + at, 1, whole);
  }
}

pp_status pp_cpu_set_insert(const pp_set *set, const pp_array *keys, pp_insertion *outcome,
                            pp_search_counts *counts, pp_error *error) {
  const int bucket_bytes = set->positions.data ? 2 * PP_CACHE_LINE : PP_CACHE_LINE;
  const pp_dealing_plan plan = pp_plan_dealing(keys->length, set->buckets, bucket_bytes);
  pp_set_part whole;
  bool is_done = false;
  if (plan.threads > 1 && !counts)
    PP_TRY(insert_on_threads(set, keys, plan, &whole, &is_done, error));
  if (!is_done)
    PP_TRY(clear(set, &whole, error));
  pp_word_batch batch;
  int64_t positions[PP_BATCH];
  for (int64_t first = 0; !is_done && first < keys->length && !whole.outcome.met_vacant;
       first += PP_BATCH) {
    pp_read_words(keys, first, keys->length, pp_key_domain(keys->dtype), &batch);
    if (set->positions.data)
      pp_number_rows(first, batch.count, positions);
    if (counts)
      insert_counting(set, &batch, positions, &whole, counts);
    else
      pp_cpu_set_kernels()->insert(set, batch.words, positions, batch.count, &whole);
    is_done = whole.outcome.distinct == set->words.length;
  }
  // Keys that changed after they were counted may be too many, and a search needs a free slot to
  // end.
  if (whole.outcome.distinct == set->words.length)
    ((uint64_t *)set->words.data)[--whole.outcome.distinct] = set->vacant;
  *outcome = whole.outcome;
  return PP_OK;
}
