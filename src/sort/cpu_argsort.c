// Each word holds an ordinal above an index, so sorting the words orders ties by index. Where an
// ordinal does not fit, the words hold its top bits, and those that tie are sorted again by the
// next ones.
#include "sort/cpu_argsort.h"

#include "core/memory.h"
#include "cpu/backend.h"
#include "cpu/isa.h"
#include "sort/cpu.h"
#include "sort/cpu_quicksort.h"

enum { PREFETCH_DISTANCE = 24 };

PP_KERNELS(pp_argsort_kernels, argsort)

// Leaves the first batch of ordinals in `order`.
static void measure_ordinals(pp_ordering_job *job) {
  pp_extent all = pp_ordinal_batch(job, 0, job->order);
  for (int64_t first = PP_ORDINAL_BATCH; first < job->count; first += PP_ORDINAL_BATCH) {
    int64_t *ordinals = job->order + PP_ORDINAL_BATCH;
    pp_extent next = pp_ordinal_batch(job, first, ordinals);
    all = (pp_extent){pp_min(all.lowest, next.lowest), pp_max(all.highest, next.highest),
                      all.varying | next.varying | (uint64_t)(ordinals[0] ^ job->order[0])};
  }
  job->lowest = all.lowest;
  job->top_bit = pp_bits_for(((uint64_t)all.highest - (uint64_t)all.lowest) | 1);
  // Only an input that changes in mid-call can make the first bit that varies seem any higher.
  job->low_bit = all.varying ? (int)pp_min(__builtin_ctzll(all.varying), job->top_bit - 1) : 0;
}

static int64_t index_mask(const pp_ordering_job *job) {
  return (INT64_C(1) << job->index_bits) - 1;
}

// A word holds an ordinal's bits from below `top_bit` down to this one.
static int next_top_bit(const pp_ordering_job *job, int top_bit) {
  return (int)pp_max(job->low_bit, top_bit - (63 - job->index_bits));
}

static pp_packing packing_below(const pp_ordering_job *job, int top_bit) {
  int ordinal_bits = top_bit - next_top_bit(job, top_bit);
  return (pp_packing){job->lowest, 64 - top_bit, 64 - ordinal_bits - job->index_bits,
                      index_mask(job)};
}

static void pack_range(void *context, int64_t begin, int64_t end) {
  const pp_ordering_job *job = context;
  for (int64_t first = begin; first < end; first += PP_ORDINAL_BATCH) {
    if (first > 0)
      pp_ordinal_batch(job, first, job->order + first);
    argsort_kernels()->pack(packing_below(job, job->top_bit), first, job->order + first,
                            pp_min(PP_ORDINAL_BATCH, end - first));
  }
}

static void unpack_range(void *context, int64_t begin, int64_t end) {
  const pp_ordering_job *job = context;
  argsort_kernels()->unpack(index_mask(job), job->first_position, job->order + begin, end - begin);
}

// Sorts words that hold the bits of their ordinals from `top_bit` down.
// NOLINTNEXTLINE(misc-no-recursion): each round uses up at least 23 of 64 bits
static void sort_in_rounds(const pp_ordering_job *job, int top_bit, int64_t *words, int64_t count,
                           int threads) {
  pp_quicksort(words, sizeof *words, count, count > PP_CHUNK ? threads : 1);
  top_bit = next_top_bit(job, top_bit);
  if (top_bit == job->low_bit)
    return;
  pp_packing packing = packing_below(job, top_bit);
  int64_t mask = packing.index_mask, width = pp_width(job->ordering->dtype), first, end = 0;
  while ((first = argsort_kernels()->find_tie(mask, words, end, count)) < count) {
    int64_t tied = words[first];
    for (end = first; end < count && (words[end] ^ tied) <= mask; end++) {
      int64_t index = words[end] & mask;
      __builtin_prefetch(job->values +
                         (words[pp_min(end + PREFETCH_DISTANCE, count - 1)] & mask) * width);
      words[end] =
          pp_pack_ordinal(packing, pp_ordinal_at(job->ordering, job->values, index), index);
    }
    sort_in_rounds(job, top_bit, words + first, end - first, threads);
  }
}

void pp_order_stably(const pp_ordering *ordering, const void *values, int64_t count,
                     int64_t first_position, int64_t *order, int threads) {
  if (count == 0)
    return;
  pp_ordering_job job = {.ordering = ordering,
                         .values = values,
                         .count = count,
                         .first_position = first_position,
                         .order = order,
                         .index_bits = pp_bits_for((uint64_t)count - 1)};
  measure_ordinals(&job);
  if (pp_order_by_counting(&job))
    return;
  pp_for_ranges(threads, count, PP_CHUNK, pack_range, &job);
  if (next_top_bit(&job, job.top_bit) == job.low_bit) {
    pp_quicksort_then(order, sizeof *order, count, threads, unpack_range, &job);
    return;
  }
  sort_in_rounds(&job, job.top_bit, order, count, threads);
  pp_for_ranges(threads, count, PP_CHUNK, unpack_range, &job);
}

typedef struct {
  const pp_sorting *sorting;
  void *positions;
  int64_t *scratch; // null if the positions are wide enough to be sorted where they are
} request;

static void order_run(void *context, const pp_segment_run *run) {
  const request *all = context;
  const pp_sorting *sorting = all->sorting;
  for (int64_t segment = run->first; segment < run->end; segment++) {
    int64_t begin = pp_segment_start(run->bounds, segment),
            count = pp_segment_length(run->bounds, segment);
    int64_t *order = all->scratch ? all->scratch + run->slot : (int64_t *)all->positions + begin;
    pp_order_stably(&sorting->ordering, pp_array_at(sorting->values, begin), count,
                    begin + sorting->base, order, run->threads);
    for (int64_t at = 0; all->scratch && at < count; at++)
      ((uint32_t *)all->positions)[begin + at] = (uint32_t)order[at];
  }
}

pp_status pp_cpu_argsort(const pp_sorting *sorting, const pp_array *positions, pp_error *error) {
  void *scratch = NULL;
  if (pp_width(positions->dtype) < 8)
    PP_TRY(pp_allocate((size_t)positions->length * sizeof(int64_t), &scratch, error));
  pp_for_sorting_runs(sorting, PP_SORT_GRAIN, order_run,
                      &(request){sorting, positions->data, scratch});
  pp_release(scratch);
  return PP_OK;
}
