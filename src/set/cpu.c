#include "set/cpu.h"

#include "array/cpu_patterns.h"
#include "core/memory.h"
#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/threading.h"
#include "gather/cpu.h"

enum { PROBE_GRAIN = 50000, COMPARISON_GRAIN = 400000 };

// Fewer look-ups would not repay the search for a perfect hash.
enum { PERFECT_FROM_VALUES = 4096, PERFECT_ATTEMPTS = 16 };

PP_KERNELS(pp_set_kernels, set, avx2)

const pp_set_kernels *pp_cpu_set_kernels(void) {
  return set_kernels();
}

void pp_read_words(const pp_array *values, int64_t first, int64_t end, pp_dtype domain,
                   pp_word_batch *batch) {
  int64_t count = batch->count = pp_min(PP_BATCH, end - first);
  bool any_out_of_domain = false;
  uint64_t *words = batch->room.words;
  batch->words = words;
  if (pp_is_float(values->dtype)) {
    const double *reals = pp_read_reals(values, first, count, &batch->room);
    for (int64_t i = 0; i < count; i++) {
      pp_scalar value = pp_float_scalar(reals[i]);
      uint64_t word = 0;
      bool fits = domain == PP_FLOAT64 ? pp_key_word(value, PP_FLOAT64, &word)
                  : domain == PP_INT64 ? pp_key_word(value, PP_INT64, &word)
                                       : pp_key_word(value, PP_UINT64, &word);
      memcpy(words + i, &word, sizeof word); // over the double that it came from
      any_out_of_domain |= batch->is_out_of_domain[i] = !fits;
    }
  } else {
    const int64_t *integers = pp_read_integers(values, first, count, &batch->room);
    bool are_unsigned = values->dtype == PP_UINT64;
    if (domain == PP_FLOAT64) {
      for (int64_t i = 0; i < count; i++) {
        pp_scalar value = are_unsigned ? pp_unsigned_scalar((uint64_t)integers[i])
                                       : pp_integer_scalar(integers[i]);
        any_out_of_domain |= batch->is_out_of_domain[i] =
            !pp_key_word(value, PP_FLOAT64, words + i);
      }
    } else {
      batch->words = (const uint64_t *)integers;
      if (are_unsigned != (domain == PP_UINT64))
        for (int64_t i = 0; i < count; i++)
          any_out_of_domain |= batch->is_out_of_domain[i] = integers[i] < 0;
    }
  }
  batch->has_out_of_domain = any_out_of_domain;
}

typedef struct {
  const pp_set *set;    // or else:
  const uint64_t *keys; // as words
  int64_t key_count;
  const pp_perfect_hash *perfect; // of the set, or null
  pp_dtype domain;
  const pp_array *values, *out;
  int base;
  pp_search_counts *counts; // if there are any, one thread does the work
  void *answers;            // for each bit pattern of narrow values
} search;

static void write_found(const search *job, const pp_word_batch *batch, int64_t at) {
  uint8_t *found = pp_array_at(job->out, at);
  set_kernels()->contains(job->set, batch->words, batch->count, found, job->counts);
  if (batch->has_out_of_domain)
    for (int64_t i = 0; i < batch->count; i++)
      found[i] &= !batch->is_out_of_domain[i];
}

static void write_positions(const search *job, const pp_word_batch *batch, int64_t at) {
  const int width = pp_width(job->out->dtype);
  void *positions = pp_array_at(job->out, at);
  if (job->perfect)
    set_kernels()->find_perfectly(job->perfect, batch->words, batch->count, job->base, width,
                                  positions);
  else
    set_kernels()->find(job->set, batch->words, batch->count, job->base, width, positions);
  for (int64_t i = 0; batch->has_out_of_domain && i < batch->count; i++)
    if (batch->is_out_of_domain[i])
      pp_store_bits(width, positions, i, (uint64_t)(job->base - 1));
}

static void write_scanned(const search *job, const pp_word_batch *batch, int64_t at) {
  const pp_set_kernels *kernels = set_kernels();
  uint8_t *found = pp_array_at(job->out, at);
  for (int64_t i = 0; i < batch->count; i++) {
    bool is_out_of_domain = batch->has_out_of_domain && batch->is_out_of_domain[i];
    int64_t match = is_out_of_domain ? job->key_count
                                     : kernels->scan(job->keys, job->key_count, batch->words[i]);
    found[i] = match < job->key_count;
    if (job->counts) {
      job->counts->comparisons += match + found[i];
      job->counts->operations += match + found[i];
    }
  }
}

static void search_range(void *context, int64_t begin, int64_t end) {
  const search *job = context;
  pp_word_batch batch;
  for (int64_t at = begin; at < end; at += PP_BATCH) {
    pp_read_words(job->values, at, end, job->domain, &batch);
    if (!job->set)
      write_scanned(job, &batch, at);
    else if (job->out->dtype == PP_BOOL)
      write_found(job, &batch, at);
    else
      write_positions(job, &batch, at);
  }
}

static void run_search(search *job, int64_t grain, int64_t unit) {
  int64_t count = job->values->length;
  pp_for_ranges(job->counts ? 1 : pp_threads_for(count, grain), count, unit, search_range, job);
}

static void look_up_range(void *context, int64_t begin, int64_t end) {
  const search *job = context;
  const int width = pp_width(job->values->dtype);
  const void *values = pp_array_at(job->values, begin);
  void *out = pp_array_at(job->out, begin);
  if (width == 1 && job->out->dtype == PP_BOOL)
    set_kernels()->contains_bytes(job->answers, values, end - begin, out);
  else
    pp_gather_kernels_for(pp_width(job->out->dtype))
        ->look_up(job->answers, values, width, end - begin, out);
}

static bool goes_by_patterns(const search *job) {
  return !job->counts && pp_repeats_patterns(job->values);
}

static pp_status search_patterns(search *job, pp_error *error) {
  const int64_t patterns = pp_pattern_count(job->values->dtype), width = pp_width(job->out->dtype);
  PP_TRY(pp_allocate((size_t)(patterns * width), &job->answers, error));
  for (int64_t first = 0; first < patterns; first += PP_BATCH) {
    uint16_t bits[PP_BATCH];
    const pp_array some = pp_list_patterns(job->values->dtype, first, bits);
    const pp_array answers =
        pp_borrow((char *)job->answers + first * width, some.length, job->out->dtype, PP_CPU);
    search part = *job;
    part.values = &some;
    part.out = &answers;
    search_range(&part, 0, some.length);
  }
  pp_for_elements(job->values->length, PP_GRAIN_BYTES / (width + 1), look_up_range, job);
  pp_release(job->answers);
  return PP_OK;
}

// Tries multipliers at random. Each serves for even the most keys about one time in three.
static bool hash_perfectly(const pp_set *set, pp_perfect_hash *hash) {
  const uint64_t *words = set->words.data;
  int count = 0;
  hash->words[0] = 0;
  hash->positions[0] = -1;
  for (int64_t slot = 0; slot < set->words.length; slot++) {
    if (words[slot] == set->vacant)
      continue;
    hash->words[++count] = words[slot];
    hash->positions[count] = ((const int64_t *)set->positions.data)[slot];
  }
  for (uint64_t attempt = 0; attempt < PERFECT_ATTEMPTS; attempt++) {
    hash->multiplier = pp_hash(attempt, set->seed) | 1;
    memset(hash->entries, 0, sizeof hash->entries);
    int entry = 1;
    for (; entry <= count; entry++) {
      uint8_t *slot = hash->entries + pp_perfect_slot(hash->words[entry], hash->multiplier);
      if (*slot)
        break;
      *slot = (uint8_t)entry;
    }
    if (entry > count)
      return true;
  }
  return false;
}

// Not inlined, so that only these calls have the table on their stack.
static __attribute__((noinline)) void find_in_small_set(search job) {
  pp_perfect_hash perfect;
  job.perfect = hash_perfectly(job.set, &perfect) ? &perfect : NULL;
  run_search(&job, PROBE_GRAIN, PP_CHUNK);
}

pp_status pp_cpu_set_probe(const pp_set *set, const pp_array *values, int base, const pp_array *out,
                           pp_search_counts *counts, pp_error *error) {
  search job = {.set = set,
                .domain = pp_key_domain(set->dtype),
                .values = values,
                .out = out,
                .base = base,
                .counts = counts};
  if (goes_by_patterns(&job))
    return search_patterns(&job, error);
  if (out->dtype != PP_BOOL && set->distinct <= PP_MOST_PERFECT_KEYS &&
      values->length >= pp_max(PERFECT_FROM_VALUES, set->words.length))
    find_in_small_set(job);
  else
    run_search(&job, PROBE_GRAIN, PP_CHUNK);
  return PP_OK;
}

pp_status pp_cpu_linear_search(const pp_array *keys, const pp_array *values, const pp_array *found,
                               pp_search_counts *counts, pp_error *error) {
  pp_dtype domain = pp_key_domain(keys->dtype);
  void *words = NULL;
  if (keys->dtype != PP_INT64 && keys->dtype != PP_UINT64) {
    PP_TRY(pp_allocate((size_t)keys->length * sizeof(uint64_t), &words, error));
    pp_word_batch batch;
    for (int64_t at = 0; at < keys->length; at += PP_BATCH) {
      pp_read_words(keys, at, keys->length, domain, &batch);
      memcpy((uint64_t *)words + at, batch.words, (size_t)batch.count * sizeof(uint64_t));
    }
  }
  search job = {.keys = words ? words : keys->data,
                .key_count = keys->length,
                .domain = domain,
                .values = values,
                .out = found,
                .counts = counts};
  int64_t cost = keys->length + PP_BUCKET_SLOTS; // of one value, in comparisons
  pp_status status = PP_OK;
  if (goes_by_patterns(&job))
    status = search_patterns(&job, error);
  else
    run_search(&job, pp_divide_up(COMPARISON_GRAIN, cost), pp_divide_up(PP_CHUNK, cost));
  pp_release(words);
  return status;
}
