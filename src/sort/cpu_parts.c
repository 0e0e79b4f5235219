// The steps that all threads take together on a long part.
//
// To split it, they partition slices, each on its own. Then they swap the upper keys that lie
// before the part's boundary with the lower ones that lie after it.
#include "sort/cpu_parts.h"

#include <stdatomic.h>
#include <string.h>

#include "cpu/pool.h"

enum {
  SLICES_PER_THREAD = 2,
  MOST_SLICES = (SLICES_PER_THREAD + 1) * PP_MOST_SHARED_PARTS,
  SWAPPED_BYTES = 2048,
};

typedef struct {
  pp_part *part;
  int64_t pivot, slice_length;
  int64_t boundary, swaps; // once the slices are partitioned
  int first_slice, slices;
  _Atomic bool is_sorted;
} shared_part;

typedef struct {
  const pp_quicksort_kernels *kernels;
  shared_part parts[PP_MOST_SHARED_PARTS];
  uint8_t owners[MOST_SLICES];
  int64_t lower_counts[MOST_SLICES];
} splitting;

static int64_t slice_start(const shared_part *one, int64_t nth) {
  return nth == one->slices ? one->part->count : one->slice_length * nth;
}

static char *key_at(const splitting *job, const shared_part *one, int64_t place) {
  return (char *)one->part->keys + place * job->kernels->width;
}

static void choose_pivot(void *context, int64_t index) {
  splitting *job = context;
  shared_part *one = job->parts + index;
  one->pivot = job->kernels->choose_pivot(one->part);
  one->is_sorted = job->kernels->is_sorted(one->part->keys, PP_MOST_NETWORK_KEYS);
}

static void check_slice(void *context, int64_t slice) {
  splitting *job = context;
  shared_part *one = job->parts + job->owners[slice];
  const int64_t nth = slice - one->first_slice, begin = pp_max(0, slice_start(one, nth) - 1);
  if (one->is_sorted &&
      !job->kernels->is_sorted(key_at(job, one, begin), slice_start(one, nth + 1) - begin))
    one->is_sorted = false;
}

static void partition_slice(void *context, int64_t slice) {
  splitting *job = context;
  const shared_part *one = job->parts + job->owners[slice];
  const int64_t nth = slice - one->first_slice, begin = slice_start(one, nth);
  const int64_t count = slice_start(one, nth + 1) - begin;
  job->lower_counts[slice] =
      one->is_sorted ? count
                     : job->kernels->partition(key_at(job, one, begin), count, one->pivot, true);
}

// Walks over the keys of one kind that lie on the wrong side of the boundary.
typedef struct {
  bool are_lower;
  int next_slice;
  int64_t at, end;
} strays;

// Moves on by so many strays, and then to the next. Gives how many more there would have to be.
static int64_t skip_strays(const splitting *job, const shared_part *one, strays *walk,
                           int64_t count) {
  const int64_t boundary = one->boundary;
  while (count >= walk->end - walk->at && walk->next_slice < one->slices) {
    count -= walk->end - walk->at;
    const int nth = walk->next_slice++;
    const int64_t begin = slice_start(one, nth), end = slice_start(one, nth + 1);
    const int64_t middle = begin + job->lower_counts[one->first_slice + nth];
    walk->at = walk->are_lower ? pp_max(begin, boundary) : middle;
    walk->end = pp_max(walk->at, walk->are_lower ? middle : pp_min(end, boundary));
  }
  const int64_t step = pp_min(count, walk->end - walk->at);
  walk->at += step;
  return count - step;
}

static void plan_swaps(const splitting *job, shared_part *one) {
  for (int nth = 0; nth < one->slices; nth++)
    one->boundary += job->lower_counts[one->first_slice + nth];
  one->swaps = one->boundary - skip_strays(job, one, &(strays){0}, one->boundary);
}

// Each of a part's slices stands for an equal share of its swaps.
static void swap_strays(void *context, int64_t slice) {
  const splitting *job = context;
  const shared_part *one = job->parts + job->owners[slice];
  const int64_t width = job->kernels->width, share = pp_divide_up(one->swaps, one->slices);
  const int64_t first = share * (slice - one->first_slice);
  strays lower = {.are_lower = true}, upper = {.are_lower = false};
  for (int64_t left = pp_min(share, one->swaps - first), step = first; left > 0; left -= step) {
    skip_strays(job, one, &lower, step);
    skip_strays(job, one, &upper, step);
    step = pp_min(pp_min(left, SWAPPED_BYTES / width),
                  pp_min(lower.end - lower.at, upper.end - upper.at));
    char held[SWAPPED_BYTES];
    memcpy(held, key_at(job, one, lower.at), (size_t)(step * width));
    memcpy(key_at(job, one, lower.at), key_at(job, one, upper.at), (size_t)(step * width));
    memcpy(key_at(job, one, upper.at), held, (size_t)(step * width));
  }
}

void pp_split_together(const pp_quicksort_kernels *kernels, pp_part *const *parts, int count,
                       pp_part *uppers, int threads) {
  splitting job = {.kernels = kernels};
  int64_t keys = 0;
  for (int nth = 0; nth < count; nth++)
    keys += parts[nth]->count;
  const int64_t slice_length =
      pp_max(INT64_C(2) * PP_MOST_NETWORK_KEYS,
             keys / (SLICES_PER_THREAD * pp_min(threads, PP_MOST_SHARED_PARTS)));
  int slices = 0;
  for (int nth = 0; nth < count; nth++) {
    shared_part *one = job.parts + nth;
    one->part = parts[nth];
    one->first_slice = slices;
    one->slices = (int)pp_max(1, one->part->count / slice_length);
    one->slice_length = one->part->count / one->slices;
    memset(job.owners + slices, nth, (size_t)one->slices);
    slices += one->slices;
  }
  pp_pool_run(threads, count, choose_pivot, &job);
  bool may_be_sorted = false;
  for (int nth = 0; nth < count; nth++)
    may_be_sorted |= job.parts[nth].is_sorted;
  if (may_be_sorted)
    pp_pool_run(threads, slices, check_slice, &job);
  pp_pool_run(threads, slices, partition_slice, &job);
  for (int nth = 0; nth < count; nth++)
    plan_swaps(&job, job.parts + nth);
  pp_pool_run(threads, slices, swap_strays, &job);
  for (int nth = 0; nth < count; nth++) {
    const shared_part *one = job.parts + nth;
    kernels->cut(one->part, one->pivot, one->boundary, uppers + nth);
    if (one->is_sorted)
      one->part->highest = one->part->lowest;
  }
}

typedef struct {
  const pp_quicksort_kernels *kernels;
  pp_part *part;
  int64_t slices;
  pp_part measured[PP_MOST_SHARED_PARTS];
  _Atomic uint32_t sums[PP_TALLIES];
  const uint32_t *tallies; // the sums, once they are final
} counting;

// Slices start adding at different tallies, so that they seldom meet.
static void tally_slice(void *context, int64_t slice) {
  counting *job = context;
  const int64_t length = job->part->count / job->slices, first = slice * length;
  uint32_t tallies[PP_TALLIES];
  pp_part *own = job->measured + slice;
  own->keys = (char *)job->part->keys + first * job->kernels->width;
  own->count = slice + 1 < job->slices ? length : job->part->count - first;
  job->kernels->tally(own, tallies);
  const uint64_t used = pp_are_tallied(own) ? (uint64_t)(own->highest - own->lowest) + 1 : 0;
  for (uint64_t nth = 0, start = used * (uint64_t)slice / (uint64_t)job->slices; nth < used;
       nth++) {
    const uint64_t distance = start + nth < used ? start + nth : start + nth - used;
    const uint64_t at = ((uint64_t)own->lowest + distance) % PP_TALLIES;
    atomic_fetch_add_explicit(job->sums + at, tallies[at], memory_order_relaxed);
  }
}

static void repeat_range(void *context, int64_t begin, int64_t end) {
  const counting *job = context;
  job->kernels->repeat(job->part, job->tallies, begin, end);
}

void pp_count_together(const pp_quicksort_kernels *kernels, pp_part *part, int threads) {
  if (!kernels->looks_countable(part))
    return;
  uint32_t tallies[PP_TALLIES];
  counting job = {.kernels = kernels,
                  .part = part,
                  .slices = pp_min(threads, PP_MOST_SHARED_PARTS),
                  .tallies = tallies};
  pp_pool_run(threads, job.slices, tally_slice, &job);
  part->lowest = INT64_MAX, part->highest = INT64_MIN;
  for (int64_t slice = 0; slice < job.slices; slice++) {
    part->lowest = pp_min(part->lowest, job.measured[slice].lowest);
    part->highest = pp_max(part->highest, job.measured[slice].highest);
  }
  part->is_measured = true;
  if (!pp_are_tallied(part))
    return;
  for (int at = 0; at < PP_TALLIES; at++)
    tallies[at] = atomic_load_explicit(job.sums + at, memory_order_relaxed);
  pp_for_ranges(threads, part->count, PP_CHUNK, repeat_range, &job);
  part->highest = part->lowest;
}
