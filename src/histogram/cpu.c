// The array is cut into one part for each thread, and each part has results of its own.
#include "histogram/cpu.h"

#include "array/cpu_patterns.h"
#include "core/memory.h"
#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/pool.h"
#include "cpu/threading.h"

enum { HISTOGRAM_GRAIN = 100000, PATTERN_GRAIN = 600000, MOST_PARTS = 64 };
enum { PAIRED_FROM = 131072 }; // fewer bytes do not repay a table of their pairs
enum { SLOTS_PER_CACHE_LINE = PP_CACHE_LINE / sizeof(int64_t) };

PP_KERNELS(pp_histogram_kernels, histogram, avx512)
PP_KERNELS(pp_pattern_kernels, patterns, avx2)

typedef struct {
  const pp_array *a;
  int parts;
  pp_interval *extremes; // one for each part
  const pp_bins *bins;
  int64_t *tallies; // one for each part, `slots` apart
  int64_t slots;
  // The 32-bit counters of bit patterns that end each part's slots; 0 if elements are binned.
  int64_t counters;
} binning;

static int parts_for(const pp_array *a) {
  const int64_t grain = pp_repeats_patterns(a) ? PATTERN_GRAIN : HISTOGRAM_GRAIN;
  return (int)pp_min(pp_threads_for(a->length, grain), MOST_PARTS);
}

static int64_t start_of(const binning *job, int64_t part) {
  return job->a->length * part / job->parts;
}

static void measure_part(void *context, int64_t part) {
  const binning *job = context;
  pp_interval extremes = {INFINITY, -INFINITY};
  for (int64_t at = start_of(job, part), end = start_of(job, part + 1); at < end; at += PP_BATCH) {
    int64_t count = pp_min(PP_BATCH, end - at);
    pp_batch room;
    histogram_kernels()->widen(pp_read_reals(job->a, at, count, &room), count, &extremes);
  }
  job->extremes[part] = extremes;
}

pp_status pp_cpu_finite_extremes(const pp_array *a, pp_interval *extremes, pp_error *error) {
  pp_interval of_part[MOST_PARTS];
  binning job = {.a = a, .parts = parts_for(a), .extremes = of_part};
  pp_pool_run(job.parts, job.parts, measure_part, &job);
  *extremes = (pp_interval){INFINITY, -INFINITY};
  for (int part = 0; part < job.parts; part++)
    histogram_kernels()->widen((const double[]){of_part[part].low, of_part[part].high}, 2,
                               extremes);
  return PP_OK;
}

// In slices, so that no counter wraps.
static void count_patterns(const binning *job, const pp_array *part, int64_t *tally) {
  const int64_t patterns = pp_pattern_count(part->dtype), slice = INT32_MAX;
  uint32_t *totals = (uint32_t *)(tally + job->slots) - job->counters;
  for (int64_t at = 0; at < part->length; at += slice) {
    const pp_array some = pp_array_view(part, at, pp_min(slice, part->length - at));
    memset(totals, 0, (size_t)job->counters * sizeof *totals);
    patterns_kernels()->count(&some, totals, job->counters > patterns ? totals + patterns : NULL);
    for (int64_t first = 0; first < patterns; first += PP_BATCH) {
      uint16_t bits[PP_BATCH];
      pp_batch room;
      const pp_array values = pp_list_patterns(part->dtype, first, bits);
      histogram_kernels()->count(pp_read_reals(&values, 0, values.length, &room), totals + first,
                                 values.length, job->bins, tally);
    }
  }
}

static void count_part(void *context, int64_t part) {
  const binning *job = context;
  int64_t *tally =
      memset(job->tallies + part * job->slots, 0, (size_t)(job->bins->count + 1) * sizeof *tally);
  const int64_t start = start_of(job, part);
  const pp_array own = pp_array_view(job->a, start, start_of(job, part + 1) - start);
  if (job->counters) {
    count_patterns(job, &own, tally);
    return;
  }
  for (int64_t at = 0; at < own.length; at += PP_BATCH) {
    int64_t count = pp_min(PP_BATCH, own.length - at);
    pp_batch room;
    histogram_kernels()->count(pp_read_reals(&own, at, count, &room), NULL, count, job->bins,
                               tally);
  }
}

pp_status pp_cpu_histogram(const pp_array *a, const pp_bins *bins, const pp_array *counts,
                           const pp_array *edges, pp_error *error) {
  binning job = {.a = a, .bins = bins};
  if (pp_repeats_patterns(a))
    job.counters = pp_pattern_count(a->dtype) +
                   (pp_width(a->dtype) == 1 && a->length >= PAIRED_FROM ? PP_PAIR_COUNTERS : 0);
  job.slots =
      pp_divide_up(bins->count + 1, SLOTS_PER_CACHE_LINE) * SLOTS_PER_CACHE_LINE + job.counters / 2;
  // The tallies after the first take no more memory than the array does.
  size_t tally_bytes = (size_t)job.slots * sizeof(int64_t);
  job.parts = (int)pp_min(parts_for(a), (int64_t)(1 + pp_array_bytes(a) / tally_bytes));
  void *tallies;
  PP_TRY(pp_allocate((size_t)job.parts * tally_bytes, &tallies, error));
  job.tallies = tallies;
  pp_pool_run(job.parts, job.parts, count_part, &job);
  int64_t *total = memcpy(counts->data, tallies, pp_array_bytes(counts));
  for (int part = 1; part < job.parts; part++)
    for (int64_t bin = 0; bin < bins->count; bin++)
      total[bin] += job.tallies[part * job.slots + bin];
  pp_release(tallies);
  for (int64_t edge = 0; edge <= bins->count; edge++)
    ((double *)edges->data)[edge] = pp_bin_edge(bins, edge);
  return PP_OK;
}
