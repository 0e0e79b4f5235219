// Elements become keys, which are sorted and turned back. That is stable although a quicksort is
// not, as equal keys cannot be told apart. Only the zeros of floats need more care.
#include "sort/cpu.h"

#include "core/memory.h"
#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/threading.h"
#include "sort/cpu_quicksort.h"

PP_KERNELS_BY_WIDTH(pp_ordering_kernels, ordering, avx2)

const pp_ordering_kernels *pp_ordering_kernels_for(const pp_ordering *ordering) {
  return ordering_kernels(pp_width(ordering->dtype));
}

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

static void sort_keys(const sorting_job *job, char *keys, int64_t count, int threads) {
  int64_t zeros = job->has_minus_zero ? job->kernels->extract_zeros(job->ordering, keys, count) : 0;
  if (count - zeros > 1)
    pp_quicksort(keys + zeros * job->key_width, job->key_width, count - zeros, threads);
  if (zeros > 0)
    job->kernels->insert_zeros(job->ordering, keys, count, zeros);
}

// From here on, counting narrow elements beats sorting their keys, and its tallies take less room.
static int64_t counted_from(int width) {
  return width == 1 ? 512 : INT64_C(2) << 16;
}

typedef struct {
  const pp_sorting *sorting;
  const pp_array *out;
  int32_t *scratch; // for elements of 2 bytes, in runs that are too long for the stack
} request;

// Networks leave memory idle, so the next run is fetched while this one is sorted.
static inline __attribute__((always_inline)) void prefetch(const request *all, int64_t begin,
                                                           int64_t end) {
  const char *in = all->sorting->values->data, *out = all->out->data;
  int64_t width = pp_width(all->out->dtype), stop = pp_min(end, all->out->length) * width;
  for (int64_t at = begin * width; at < stop; at += PP_CACHE_LINE) {
    __builtin_prefetch(in + at);
    __builtin_prefetch(out + at);
  }
}

static void sort_run(void *context, const pp_segment_run *run) {
  const request *all = context;
  const pp_ordering *ordering = &all->sorting->ordering;
  const pp_bounds bounds = run->bounds;
  int64_t begin = pp_segment_start(bounds, run->first),
          count = pp_segment_start(bounds, run->end) - begin;
  int width = pp_width(ordering->dtype);
  sorting_job job = {.ordering = ordering,
                     .kernels = pp_ordering_kernels_for(ordering),
                     .width = width,
                     .key_width = width < 4 ? 4 : width,
                     .in = pp_array_at(all->sorting->values, begin),
                     .out = pp_array_at(all->out, begin)};
  int32_t on_stack[PP_SEGMENT_BATCH];
  void *room = width == 2 && count > PP_SEGMENT_BATCH ? all->scratch + run->slot : on_stack;
  if (width < 4 && run->end - run->first == 1 && count >= counted_from(width)) {
    job.kernels->counting_sort(ordering, job.in, job.out, count, room);
    return;
  }
  job.keys = width < 4 ? room : job.out;
  pp_for_ranges(run->threads, count, PP_CHUNK, encode_range, &job);
  if (count > PP_SEGMENT_BATCH && !job.has_minus_zero) {
    pp_quicksort_then(job.keys, job.key_width, count, run->threads, decode_range, &job);
    return;
  }
  for (int64_t segment = run->first, start = begin, stop; segment < run->end;
       segment++, start = stop) {
    stop = pp_segment_start(bounds, segment + 1);
    if (count <= PP_SEGMENT_BATCH)
      prefetch(all, start + count, stop + count);
    sort_keys(&job, job.keys + (start - begin) * job.key_width, stop - start, run->threads);
  }
  pp_for_ranges(run->threads, count, PP_CHUNK, decode_range, &job);
}

static __attribute__((noinline)) pp_status sort_runs(const pp_sorting *sorting, const pp_array *out,
                                                     pp_error *error) {
  void *scratch = NULL;
  if (pp_width(out->dtype) == 2 && out->length > PP_SEGMENT_BATCH) {
    int64_t slots =
        pp_is_whole_array(sorting->segments) ? pp_min(out->length, counted_from(2)) : out->length;
    PP_TRY(pp_allocate((size_t)slots * sizeof(int32_t), &scratch, error));
  }
  pp_for_sorting_runs(sorting, PP_SORT_GRAIN, sort_run, &(request){sorting, out, scratch});
  pp_release(scratch);
  return PP_OK;
}

pp_status pp_cpu_sort(const pp_sorting *sorting, const pp_array *out, pp_error *error) {
  if (!pp_is_whole_array(sorting->segments) || out->length > PP_FEW_ELEMENTS)
    return sort_runs(sorting, out, error);
  ordering_kernels(pp_width(out->dtype))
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
