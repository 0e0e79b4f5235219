// Elements become keys, which are sorted and turned back. That is stable although a quicksort is
// not, as equal keys cannot be told apart. Only the zeros of floats need more care.
#include "sort/cpu.h"

#include <string.h>

#include "core/memory.h"
#include "cpu/backend.h"
#include "cpu/threading.h"
#include "sort/cpu_counting_sort.h"
#include "sort/cpu_quicksort.h"

typedef struct {
  const pp_ordering *ordering;
  const pp_ordering_kernels *kernels;
  int width, key_width;
  const char *in;
  char *out;
  char *keys; // `out` itself, unless elements are narrower than keys
  _Atomic bool has_minus_zero;
} sorting_job;

static void encode_range(void *context, int64_t begin, int64_t end) {
  sorting_job *job = context;
  if (job->kernels->encode(job->ordering, job->in + begin * job->width,
                           job->keys + begin * job->key_width, end - begin))
    job->has_minus_zero = true;
}

static void decode_range(void *context, int64_t begin, int64_t end) {
  const sorting_job *job = context;
  job->kernels->decode(job->ordering, job->keys + begin * job->key_width,
                       job->out + begin * job->width, end - begin);
}

static void sort_long_segment(sorting_job *job, int64_t count, int threads) {
  pp_for_ranges(threads, count, PP_CHUNK, encode_range, job);
  if (!job->has_minus_zero) {
    pp_quicksort_then(job->keys, job->key_width, count, threads, decode_range, job);
    return;
  }
  const int64_t zeros = job->kernels->extract_zeros(job->ordering, job->keys, count);
  pp_quicksort(job->keys + zeros * job->key_width, job->key_width, count - zeros, threads);
  job->kernels->insert_zeros(job->ordering, job->keys, count, zeros);
  pp_for_ranges(threads, count, PP_CHUNK, decode_range, job);
}

enum { LONG_ON_AVERAGE = 256 };

// Narrow elements have their keys sorted into the room's second half.
static __attribute__((noinline)) void sort_batch(const sorting_job *job, const pp_segment_run *run,
                                                 int64_t count) {
  _Alignas(PP_CACHE_LINE) union {
    int64_t wide[PP_SEGMENT_BATCH];
    int32_t narrow[2][PP_SEGMENT_BATCH];
  } room;
  void *keys = job->width < 4 ? (void *)room.narrow[1] : job->out;
  // Segments that are too long for a network are partitioned in place.
  void *unsorted = count > LONG_ON_AVERAGE * (run->end - run->first) ? keys : &room;
  const bool has_minus_zero = job->kernels->encode(job->ordering, job->in, unsorted, count);
  if (has_minus_zero && unsorted == keys)
    memcpy(&room, keys, (size_t)(count * job->key_width));
  pp_quicksort_segments(unsorted, keys, job->key_width, run, job->in + count * job->width);
  if (has_minus_zero)
    job->kernels->restore_zeros(job->ordering, &room, keys, count);
  job->kernels->decode(job->ordering, keys, job->out, count);
}

typedef struct {
  const pp_sorting *sorting;
  const pp_array *out;
  int32_t *scratch; // for narrow elements: their keys, or the tables that count them
  int most_tables;
} request;

static void sort_run(void *context, const pp_segment_run *run) {
  const request *all = context;
  const pp_ordering *ordering = &all->sorting->ordering;
  const int64_t begin = pp_segment_start(run->bounds, run->first),
                count = pp_segment_start(run->bounds, run->end) - begin;
  const int width = pp_width(ordering->dtype);
  sorting_job job = {.ordering = ordering,
                     .kernels = pp_ordering_kernels_for(ordering),
                     .width = width,
                     .key_width = width < 4 ? 4 : width,
                     .in = pp_array_at(all->sorting->values, begin),
                     .out = pp_array_at(all->out, begin)};
  if (width < 4 && run->end - run->first == 1 && count >= pp_counted_from(width)) {
    pp_tally of_bytes[1 << 8];
    const int tables =
        (int)pp_min(pp_min(run->threads, all->most_tables), count / pp_counted_from(width));
    pp_counting_sort(ordering, job.in, job.out, count,
                     width == 1 && tables == 1 ? of_bytes : (pp_tally *)(all->scratch + run->slot),
                     tables);
  } else if (count <= PP_SEGMENT_BATCH) {
    sort_batch(&job, run, count);
  } else {
    job.keys = width < 4 ? (char *)(all->scratch + run->slot) : job.out;
    sort_long_segment(&job, count, run->threads);
  }
}

// Elements that take about 100 microseconds to count.
enum { COUNTING_GRAIN = 128 << 10 };

static __attribute__((noinline)) pp_status sort_runs(const pp_sorting *sorting, const pp_array *out,
                                                     pp_error *error) {
  const int width = pp_width(out->dtype);
  const int tables = width < 4 ? pp_threads_for(out->length, COUNTING_GRAIN) : 1;
  int64_t slots = 0;
  if (width == 2 && !pp_is_whole_array(sorting->segments))
    slots = out->length;
  else if (width == 2 || tables > 1)
    slots = pp_min(out->length, tables * pp_counted_from(width));
  void *scratch = NULL;
  if (slots > 0 && out->length > PP_SEGMENT_BATCH)
    PP_TRY(pp_allocate((size_t)slots * sizeof(int32_t), &scratch, error));
  pp_for_sorting_runs(sorting, PP_SORT_GRAIN, sort_run, &(request){sorting, out, scratch, tables});
  pp_release(scratch);
  return PP_OK;
}

pp_status pp_cpu_sort(const pp_sorting *sorting, const pp_array *out, pp_error *error) {
  if (!pp_is_whole_array(sorting->segments) || out->length > PP_FEW_ELEMENTS)
    return sort_runs(sorting, out, error);
  pp_ordering_kernels_for(&sorting->ordering)
      ->sort_few(&sorting->ordering, sorting->values->data, out->data, out->length);
  return PP_OK;
}

typedef struct {
  pp_ordering ordering;
  const void *values;
  pp_bounds bounds;
  _Atomic int64_t invalid;
} order_check;

static void check_range(void *context, int64_t begin, int64_t end) {
  order_check *job = context;
  const pp_ordering_kernels *kernels = pp_ordering_kernels_for(&job->ordering);
  const pp_bounds bounds = job->bounds;
  for (int64_t segment = pp_segment_holding(bounds, 0, bounds.count, begin);
       pp_segment_start(bounds, segment) < end; segment++) {
    const int64_t from = pp_max(begin, pp_segment_start(bounds, segment) + 1),
                  to = pp_min(end, pp_segment_start(bounds, segment + 1));
    const int64_t at =
        from < to ? kernels->find_descent(&job->ordering, job->values, from, to) : to;
    if (at < to) {
      pp_note_invalid(&job->invalid, at);
      return;
    }
  }
}

pp_status pp_cpu_check_ascending(const pp_array *values, const pp_array *offsets, int64_t *invalid,
                                 pp_error *error) {
  order_check job = {pp_plan_ordering(values->dtype, false), values->data,
                     pp_bounds_of((pp_segments){offsets, 0}, values->length), PP_ALL_VALID};
  pp_for_elements(values->length, PP_GRAIN_BYTES / pp_width(values->dtype), check_range, &job);
  *invalid = job.invalid;
  return PP_OK;
}
