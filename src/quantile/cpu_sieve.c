#include "quantile/cpu_sieve.h"

#include <stdatomic.h>

#include "sort/cpu_quicksort.h"

// Each bracket costs a pass over a batch that is in the cache, so with more it is quicker to
// partition.
enum { MOST_BRACKETS = 6, SHORTEST = 2048, FEWEST_SAMPLES = 256, MOST_SAMPLES = 4096 };

// Each sample misses the cache, so threads share them out.
enum { SAMPLED_AT_ONCE = 64 };

// A bracket reaches this many standard deviations from its quantile's place among the samples.
#define REACH 2.5

// The elements from the key `low` to `high`, which should hold the ranks of some targets.
typedef struct {
  int first_target, target_count;
  int64_t first_sample, last_sample; // beyond the samples, that side is open
  int64_t low, high;
  char *room;
  int64_t capacity;
  _Atomic int64_t below, kept;
} bracket;

typedef struct {
  const pp_selection *all;
  int64_t samples, covered; // by the brackets
  int bracket_count;
  bracket brackets[MOST_BRACKETS];
  _Atomic int64_t skipped;
} sieving;

// Brackets that touch become one. False if too many are left, or they would keep too much.
static bool plan_brackets(sieving *job) {
  const double samples = (double)job->samples;
  bracket *last = NULL;
  for (int nth = 0; nth < job->all->target_count; nth++) {
    const double q = job->all->targets[nth].q, place = q * samples;
    const double reach = REACH * sqrt(place * (1 - q)) + 2;
    const int64_t from = (int64_t)floor(place - reach), to = (int64_t)(place + reach);
    if (!last || from > last->last_sample) {
      if (job->bracket_count == MOST_BRACKETS)
        return false;
      last = job->brackets + job->bracket_count++;
      last->first_target = nth;
      last->first_sample = from;
    }
    last->last_sample = to;
    last->target_count++;
  }
  for (const bracket *one = job->brackets; one < job->brackets + job->bracket_count; one++)
    job->covered += one->last_sample - one->first_sample;
  return job->covered <= job->samples / 3;
}

// One from each of equal stretches. The jitter keeps periodic elements from fooling it.
static void sample_range(void *context, int64_t first, int64_t stop) {
  const sieving *job = context;
  const pp_selection *all = job->all;
  for (int64_t nth = first; nth < stop; nth++) {
    const int64_t begin = nth * all->count >> __builtin_ctzll((uint64_t)job->samples);
    const int64_t end = (nth + 1) * all->count >> __builtin_ctzll((uint64_t)job->samples);
    const uint64_t spread = (uint64_t)(all->count + nth) * UINT64_C(0x9e3779b97f4a7c15);
    const uint64_t noise = (spread ^ spread >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    const int64_t at = begin + (int64_t)pp_multiply_high(noise, (uint64_t)(end - begin));
    if (all->width == 4)
      memcpy(all->keys + nth * 4, all->elements + at * 4, 4);
    else
      memcpy(all->keys + nth * 8, all->elements + at * 8, 8);
  }
}

// Leaves sorted keys at the start of the room. Gives how many are numbers, or 0 for a NaN that is
// not skipped.
static int64_t take_samples(sieving *job) {
  const pp_selection *all = job->all;
  pp_for_ranges(all->threads, job->samples, SAMPLED_AT_ONCE, sample_range, job);
  const bool has_nan = all->kernels->encode(all->keys, all->keys, job->samples);
  if (has_nan && !all->skips_nans)
    return 0;
  const int64_t skipped = has_nan ? all->kernels->sink_nans(all->keys, job->samples) : 0;
  pp_quicksort(all->keys, all->width, job->samples, 1);
  return job->samples - skipped;
}

// Beyond the samples it is the lowest key or the highest. For floats those are NaNs, which no
// element is below or above.
static int64_t sampled_key(const sieving *job, int64_t index) {
  const int64_t highest = job->all->width == 4 ? INT32_MAX : INT64_MAX;
  if (index < 0 || index >= job->samples)
    return index < 0 ? -highest - 1 : highest;
  return job->all->width == 4 ? ((const int32_t *)job->all->keys)[index]
                              : ((const int64_t *)job->all->keys)[index];
}

// The order in which threads add to a bracket has no say in the results.
static void sieve_range(void *context, int64_t begin, int64_t end) {
  sieving *job = context;
  const pp_selection *all = job->all;
  const size_t width = (size_t)all->width;
  int64_t kept[PP_SIEVE_BATCH + PP_SIEVE_SLACK], below[MOST_BRACKETS] = {0}, skipped = 0;
  for (int64_t at = begin; at < end; at += PP_SIEVE_BATCH) {
    for (int nth = 0; nth < job->bracket_count; nth++) {
      bracket *one = job->brackets + nth;
      const pp_sieved sieved =
          all->kernels->sieve(all->elements + at * all->width, pp_min(PP_SIEVE_BATCH, end - at),
                              one->low, one->high, all->skips_nans, kept);
      below[nth] += sieved.below;
      skipped += nth == 0 ? sieved.skipped : 0;
      const int64_t before = atomic_fetch_add(&one->kept, sieved.kept);
      if (before + sieved.kept > one->capacity)
        return;
      memcpy(one->room + (size_t)before * width, kept, (size_t)sieved.kept * width);
    }
  }
  for (int nth = 0; nth < job->bracket_count; nth++)
    job->brackets[nth].below += below[nth];
  job->skipped += skipped;
}

static bool holds_its_ranks(const sieving *job, const bracket *one) {
  const pp_quantile_target *targets = job->all->targets + one->first_target;
  const int64_t count = job->all->count - job->skipped;
  return one->kept <= one->capacity && count > 0 &&
         pp_ranks_of(targets[0].q, count).lower >= one->below &&
         pp_ranks_of(targets[one->target_count - 1].q, count).upper < one->below + one->kept;
}

bool pp_sieve_quantiles(const pp_selection *selection) {
  if (!selection->kernels->sieve || selection->count < SHORTEST)
    return false;
  sieving job = {.all = selection, .samples = FEWEST_SAMPLES};
  while (job.samples < MOST_SAMPLES && job.samples * 128 < selection->count)
    job.samples *= 2;
  const int64_t numbers = plan_brackets(&job) ? take_samples(&job) : 0;
  if (numbers < job.samples) {
    job = (sieving){.all = selection, .samples = numbers};
    if (numbers == 0 || !plan_brackets(&job))
      return false;
  }
  char *room = selection->keys;
  for (int nth = 0; nth < job.bracket_count; nth++) {
    bracket *one = job.brackets + nth;
    one->low = sampled_key(&job, one->first_sample);
    one->high = sampled_key(&job, one->last_sample);
    // What is to spare goes to all alike, as any may meet many equal elements.
    const int64_t spare = (job.samples / 2 - job.covered) / job.bracket_count;
    one->capacity = selection->count * (one->last_sample - one->first_sample + spare) / job.samples;
    one->room = room;
    room += one->capacity * selection->width;
  }
  pp_for_ranges(selection->threads, selection->count, PP_CHUNK, sieve_range, &job);
  for (int nth = 0; nth < job.bracket_count; nth++)
    if (!holds_its_ranks(&job, job.brackets + nth))
      return false;
  for (int nth = 0; nth < job.bracket_count; nth++) {
    const bracket *one = job.brackets + nth;
    pp_selection some = *selection;
    some.targets += one->first_target;
    some.target_count = one->target_count;
    some.count -= job.skipped;
    if (!pp_select_quantiles(&some, (pp_candidates){one->room, one->room, one->kept, one->below}))
      return false;
  }
  return true;
}
