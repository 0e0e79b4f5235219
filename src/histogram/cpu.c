// The array is cut into one part for each thread, and each part has results of its own.
#include "histogram/cpu.h"

#include "array/cpu_convert.h"
#include "core/memory.h"
#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/pool.h"
#include "cpu/threading.h"

enum { HISTOGRAM_GRAIN = 100000, MOST_PARTS = 64 };
enum { SLOTS_PER_CACHE_LINE = PP_CACHE_LINE / sizeof(int64_t) };

PP_KERNELS(pp_histogram_kernels, histogram)

typedef struct {
  const pp_array *a;
  int parts;
  pp_interval *extremes; // one for each part
  const pp_bins *bins;
  int64_t *tallies; // one for each part, `slots` apart
  int64_t slots;
} binning;

static int parts_for(const pp_array *a) {
  return (int)pp_min(pp_threads_for(a->length, HISTOGRAM_GRAIN), MOST_PARTS);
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

static void count_part(void *context, int64_t part) {
  const binning *job = context;
  int64_t *tally = memset(job->tallies + part * job->slots, 0, (size_t)job->slots * sizeof *tally);
  for (int64_t at = start_of(job, part), end = start_of(job, part + 1); at < end; at += PP_BATCH) {
    int64_t count = pp_min(PP_BATCH, end - at);
    pp_batch room;
    histogram_kernels()->count(pp_read_reals(job->a, at, count, &room), count, job->bins, tally);
  }
}

pp_status pp_cpu_histogram(const pp_array *a, const pp_bins *bins, const pp_array *counts,
                           const pp_array *edges, pp_error *error) {
  binning job = {.a = a, .bins = bins};
  job.slots = pp_divide_up(bins->count + 1, SLOTS_PER_CACHE_LINE) * SLOTS_PER_CACHE_LINE;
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
