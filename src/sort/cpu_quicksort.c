#include "sort/cpu_quicksort.h"

#include <limits.h>
#include <stdatomic.h>

#include "cpu/isa.h"
#include "cpu/pool.h"
#include "sort/cpu_parts.h"

// Enough parts that the threads end together, although the parts are of uneven size.
enum { PARTS_PER_THREAD = 4, MOST_PARTS = 512 };

// A part of this size stays in the second-level cache.
enum { CACHED_BYTES = 128 << 10 };

// A selection sorts a part of up to this many keys, or of as many as a network takes.
enum { SELECTED_KEYS = 256 };

PP_KERNELS_BY_WIDTH(pp_quicksort_kernels, quicksort, avx512)

static _Atomic int most_guesses = INT_MAX;

int pp_set_most_guesses(int guesses) {
  return atomic_exchange(&most_guesses, guesses);
}

typedef struct {
  const pp_quicksort_kernels *kernels;
  const char *keys;
  pp_range_task use;       // may be null
  pp_range_test is_wanted; // null if all places are
  void *context;
} sorting_job;

static int64_t place_of(const sorting_job *job, const pp_part *part) {
  return ((const char *)part->keys - job->keys) / job->kernels->width;
}

static bool is_needed(const sorting_job *job, const pp_part *part) {
  return !job->is_wanted ||
         job->is_wanted(job->context, place_of(job, part), place_of(job, part) + part->count);
}

// NOLINTNEXTLINE(misc-no-recursion): only into the smaller half
static void finish(const sorting_job *job, pp_part part) {
  const int64_t most = job->is_wanted ? pp_max(SELECTED_KEYS, job->kernels->network_keys)
                                      : CACHED_BYTES / job->kernels->width;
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

typedef struct {
  const sorting_job *job;
  int count, chosen_count;
  pp_part parts[MOST_PARTS];
  pp_part *chosen[MOST_PARTS / 2]; // to be split next; their upper keys become the next parts
} division;

// Drops the parts that need no more work, and chooses among those of more than `longest` keys.
static bool choose_parts(division *all, int64_t longest, int most, bool takes_sorted) {
  int kept = 0;
  for (const pp_part *part = all->parts; part < all->parts + all->count; part++)
    if (part->count > 0 && is_needed(all->job, part) &&
        (all->job->use || part->lowest < part->highest))
      all->parts[kept++] = *part;
  all->count = kept;
  all->chosen_count = 0;
  for (pp_part *part = all->parts; part < all->parts + kept; part++) {
    part->is_cold = true;
    if (part->count > pp_max(longest, PP_MOST_NETWORK_KEYS) &&
        (takes_sorted || part->lowest < part->highest) &&
        all->chosen_count < pp_min(most, MOST_PARTS - kept))
      all->chosen[all->chosen_count++] = part;
  }
  return all->chosen_count > 0;
}

// A part that is in order is only halved, so that threads share its use.
static void split_chosen(void *context, int64_t index) {
  division *all = context;
  pp_part *part = all->chosen[index], *upper = all->parts + all->count + index;
  if (part->lowest < part->highest) {
    all->job->kernels->split(part, upper);
    return;
  }
  *upper = *part;
  part->count /= 2;
  upper->count -= part->count;
  upper->keys = (char *)part->keys + part->count * all->job->kernels->width;
}

// Long parts go first, and short ones fill the gaps at the end.
static void put_long_parts_first(division *all, int64_t shortest) {
  for (pp_part *part = all->parts, *next = part; part < all->parts + all->count; part++) {
    if (part->count >= shortest) {
      const pp_part held = *next;
      *next++ = *part;
      *part = held;
    }
  }
}

static void finish_part(void *context, int64_t index) {
  const division *all = context;
  finish(all->job, all->parts[index]);
}

// Threads split parts together until each can have its own, and then go on side by side.
static __attribute__((noinline)) void finish_on_threads(const sorting_job *job, pp_part whole,
                                                        int threads) {
  division all;
  all.job = job;
  all.count = 1;
  all.parts[0] = whole;
  const int64_t share = whole.count / pp_min(threads, PP_MOST_SHARED_PARTS);
  for (; choose_parts(&all, share + share / 4, PP_MOST_SHARED_PARTS, false);
       all.count += all.chosen_count)
    pp_split_together(job->kernels, all.chosen, all.chosen_count, all.parts + all.count, threads);
  const int64_t longest = pp_max(share / PARTS_PER_THREAD, whole.count / (MOST_PARTS / 2));
  for (; choose_parts(&all, longest, MOST_PARTS / 2, true); all.count += all.chosen_count)
    pp_pool_run(threads, all.chosen_count, split_chosen, &all);
  put_long_parts_first(&all, longest / 2);
  put_long_parts_first(&all, longest - longest / 4);
  pp_pool_run(threads, all.count, finish_part, &all);
}

static void sort_in_steps(const sorting_job *job, void *keys, int64_t count, int threads) {
  pp_part whole = job->kernels->whole(keys, count, most_guesses);
  whole.is_all_wanted = !job->is_wanted;
  if (threads > 1) {
    pp_count_together(job->kernels, &whole, threads);
    finish_on_threads(job, whole, threads);
    return;
  }
  if (job->kernels->is_sorted(keys, count))
    whole.highest = whole.lowest;
  finish(job, whole);
}

void pp_quicksort_then(void *keys, int width, int64_t count, int threads, pp_range_task use,
                       void *context) {
  const pp_quicksort_kernels *kernels = quicksort_kernels(width);
  if (threads > 1 || (use && count * width > CACHED_BYTES)) {
    sort_in_steps(&(sorting_job){kernels, keys, use, NULL, context}, keys, count, threads);
    return;
  }
  kernels->sort(keys, keys, count, most_guesses);
  if (use)
    use(context, 0, count);
}

void pp_quickselect(void *keys, int width, int64_t count, int threads, pp_range_test is_wanted,
                    void *context) {
  const pp_quicksort_kernels *kernels = quicksort_kernels(width);
  if (count > SELECTED_KEYS)
    sort_in_steps(&(sorting_job){kernels, keys, NULL, is_wanted, context}, keys, count, threads);
  else
    kernels->sort(keys, keys, count, most_guesses);
}

void pp_quicksort(void *keys, int width, int64_t count, int threads) {
  if (threads > 1)
    pp_quicksort_then(keys, width, count, threads, NULL, NULL);
  else
    quicksort_kernels(width)->sort(keys, keys, count, most_guesses);
}

void pp_quicksort_segments(const void *from, void *to, int width, const pp_segment_run *run,
                           const void *next) {
  quicksort_kernels(width)->sort_segments(from, to, run, next, most_guesses);
}
