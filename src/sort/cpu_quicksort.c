#include "sort/cpu_quicksort.h"

#include <limits.h>
#include <stdatomic.h>

#include "cpu/isa.h"
#include "cpu/pool.h"

// Enough parts that the threads end together, although the parts are of uneven size.
enum { PARTS_PER_THREAD = 16, MOST_PARTS = 256 };

// A part of this size stays in the second-level cache.
enum { CACHED_BYTES = 128 << 10 };

// A selection sorts a part of up to this many keys. Every instruction set can split a longer one.
enum { SELECTED_KEYS = 256 };

PP_KERNELS_BY_WIDTH(pp_quicksort_kernels, quicksort, avx2)

static _Atomic int most_guesses = INT_MAX;

int pp_set_most_guesses(int guesses) {
  return atomic_exchange(&most_guesses, guesses);
}

typedef struct {
  const pp_quicksort_kernels *kernels;
  const char *keys;
  int width;
  pp_range_task use;       // may be null
  pp_range_test is_wanted; // null if all places are
  void *context;
  pp_part *parts;
  int part_count;
} sorting_job;

static int64_t place_of(const sorting_job *job, const pp_part *part) {
  return ((const char *)part->keys - job->keys) / job->width;
}

static bool is_needed(const sorting_job *job, const pp_part *part) {
  return !job->is_wanted ||
         job->is_wanted(job->context, place_of(job, part), place_of(job, part) + part->count);
}

// NOLINTNEXTLINE(misc-no-recursion): only into the smaller half
static void finish(const sorting_job *job, pp_part part) {
  const int64_t most = job->is_wanted ? SELECTED_KEYS : CACHED_BYTES / job->width;
  for (;;) {
    if (!is_needed(job, &part))
      return;
    if (part.count <= most || part.lowest >= part.highest)
      break;
    pp_part upper;
    job->kernels->split(&part, &upper);
    bool upper_is_larger = upper.count > part.count;
    finish(job, upper_is_larger ? part : upper);
    part = upper_is_larger ? upper : part;
  }
  job->kernels->finish(&part);
  if (job->use && part.count > 0)
    job->use(job->context, place_of(job, &part), place_of(job, &part) + part.count);
}

static void split_part(void *context, int64_t index) {
  const sorting_job *job = context;
  pp_part *part = job->parts + index;
  if (!is_needed(job, part))
    part->count = 0;
  job->kernels->split(part, part + job->part_count);
}

static void finish_part(void *context, int64_t index) {
  const sorting_job *job = context;
  finish(job, job->parts[index]);
}

static __attribute__((noinline)) void finish_on_threads(sorting_job job, pp_part whole,
                                                        int threads) {
  pp_part parts[MOST_PARTS];
  parts[0] = whole;
  job.parts = parts;
  int64_t wanted = pp_min(MOST_PARTS, (int64_t)threads * PARTS_PER_THREAD);
  for (job.part_count = 1; job.part_count < wanted; job.part_count *= 2)
    pp_pool_run(threads, job.part_count, split_part, &job);
  pp_pool_run(threads, job.part_count, finish_part, &job);
}

void pp_quicksort_then(void *keys, int width, int64_t count, int threads, pp_range_task use,
                       void *context) {
  const pp_quicksort_kernels *kernels = quicksort_kernels(width);
  sorting_job job = {
      .kernels = kernels, .keys = keys, .width = width, .use = use, .context = context};
  if (threads > 1) {
    finish_on_threads(job, kernels->whole(keys, count, most_guesses), threads);
  } else if (use && count * width > CACHED_BYTES) {
    finish(&job, kernels->whole(keys, count, most_guesses));
  } else {
    kernels->sort(keys, count, most_guesses);
    if (use)
      use(context, 0, count);
  }
}

void pp_quickselect(void *keys, int width, int64_t count, int threads, pp_range_test is_wanted,
                    void *context) {
  const pp_quicksort_kernels *kernels = quicksort_kernels(width);
  const sorting_job job = {
      .kernels = kernels, .keys = keys, .width = width, .is_wanted = is_wanted, .context = context};
  if (threads > 1)
    finish_on_threads(job, kernels->whole(keys, count, most_guesses), threads);
  else if (count > SELECTED_KEYS)
    finish(&job, kernels->whole(keys, count, most_guesses));
  else
    kernels->sort(keys, count, most_guesses);
}

void pp_quicksort(void *keys, int width, int64_t count, int threads) {
  if (threads > 1)
    pp_quicksort_then(keys, width, count, threads, NULL, NULL);
  else
    quicksort_kernels(width)->sort(keys, count, most_guesses);
}
