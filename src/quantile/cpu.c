// Short segments go to sorting networks, and longer ones have their keys partitioned. Where a long
// one is asked for few quantiles, a sieve first drops most of its elements.
#include "quantile/cpu.h"

#include "core/memory.h"
#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/segments.h"
#include "quantile/cpu_sieve.h"

PP_KERNELS_BY_DTYPE(pp_quantile_kernels, quantile, avx2)
PP_KERNELS(pp_short_quantile_kernels, short_quantile, avx2)

// A run of several segments has at most this many elements, and works on the stack.
enum { LONGEST_RUN = 2048 };

// Elements that take about 100 microseconds.
enum { GRAIN = 128 << 10 };

typedef struct {
  const pp_array *values;
  const pp_quantiles *wanted;
  const pp_quantile_kernels *kernels;
  int key_width;
  bool is_in_place; // keys are written over the elements, and only the sieve needs scratch
  char *scratch;
} request;

static int64_t scratch_bytes(const request *all, int64_t elements) {
  return (all->is_in_place ? elements / 2 : elements) * all->key_width;
}

static void give_nan(const request *all, int64_t segment) {
  pp_give_to_all(all->wanted->targets, all->wanted->target_count, segment, NAN);
}

static void select_in_segment(const request *all, const pp_segment_run *run, int64_t segment,
                              char *keys) {
  const pp_selection selection = {
      .kernels = all->kernels,
      .width = pp_width(all->values->dtype),
      .key_width = all->key_width,
      .targets = all->wanted->targets,
      .target_count = all->wanted->target_count,
      .segment = segment,
      .elements = pp_array_at(all->values, pp_segment_start(run->bounds, segment)),
      .count = pp_segment_length(run->bounds, segment),
      .keys = keys,
      .threads = run->threads,
      .skips_nans = all->wanted->skips_nans};
  if (pp_sieve_quantiles(&selection))
    return;
  if (all->is_in_place)
    keys = pp_array_at(all->values, pp_segment_start(run->bounds, segment));
  if (!pp_select_quantiles(&selection,
                           (pp_candidates){selection.elements, keys, selection.count, 0}))
    give_nan(all, segment);
}

static bool has_nan(const double *values, int64_t count) {
  bool is_found = false;
  for (int64_t at = 0; at < count; at++)
    is_found |= isnan(values[at]);
  return is_found;
}

// A selection leaves memory idle, so as much again is fetched meanwhile.
PP_ALWAYS_INLINE void prefetch_after(const pp_array *values, pp_bounds bounds, int64_t segment) {
  const int64_t begin = pp_segment_start(bounds, segment + 1);
  const char *end =
      pp_array_at(values, pp_min(begin + pp_segment_length(bounds, segment), values->length));
  for (const char *at = pp_array_at(values, begin); at < end; at += PP_CACHE_LINE)
    __builtin_prefetch(at);
}

// `room` has space for the batch's elements and PP_LONGEST_SHORT more.
static void find_in_batch(const request *all, const pp_segment_run *run, int64_t first, int64_t end,
                          double *room) {
  const pp_bounds bounds = run->bounds;
  int64_t shorts = 0;
  for (int64_t segment = first; segment < end; segment++)
    shorts += (uint64_t)(pp_segment_length(bounds, segment) - 1) < PP_LONGEST_SHORT;
  if (shorts > 0) {
    const int64_t begin = pp_segment_start(bounds, first);
    const int64_t count = pp_segment_start(bounds, end) - begin;
    const bool has_any_nan = all->kernels->widen(pp_array_at(all->values, begin), room, count);
    memset(room + count, 0, PP_LONGEST_SHORT * sizeof *room);
    const bool skips_nans = has_any_nan && all->wanted->skips_nans;
    short_quantile_kernels()->find(&(pp_short_batch){bounds, first, end, room, skips_nans},
                                   all->wanted);
    for (int64_t segment = first; has_any_nan && !skips_nans && segment < end; segment++)
      if (has_nan(room + (pp_segment_start(bounds, segment) - begin),
                  pp_segment_length(bounds, segment)))
        give_nan(all, segment);
  }
  for (int64_t segment = first; shorts < end - first && segment < end; segment++) {
    if (pp_segment_length(bounds, segment) == 0) {
      give_nan(all, segment);
    } else if (pp_segment_length(bounds, segment) > PP_LONGEST_SHORT) {
      prefetch_after(all->values, bounds, segment);
      select_in_segment(all, run, segment, (char *)room);
    }
  }
}

static __attribute__((noinline)) void find_on_stack(const request *all, const pp_segment_run *run) {
  _Alignas(64) double room[LONGEST_RUN + PP_LONGEST_SHORT];
  for (int64_t first = run->first; first < run->end; first += PP_SHORT_BATCH)
    find_in_batch(all, run, first, pp_min(first + PP_SHORT_BATCH, run->end), room);
}

static void find_in_run(void *context, const pp_segment_run *run) {
  const request *all = context;
  const int64_t begin = pp_segment_start(run->bounds, run->first);
  if (pp_segment_start(run->bounds, run->end) - begin <= LONGEST_RUN)
    find_on_stack(all, run);
  else
    select_in_segment(all, run, run->first, all->scratch + scratch_bytes(all, run->slot));
}

static bool has_long_segment(pp_bounds bounds) {
  for (int64_t segment = 0; bounds.offsets && segment < bounds.count; segment++)
    if (pp_segment_length(bounds, segment) > LONGEST_RUN)
      return true;
  return !bounds.offsets && bounds.width > LONGEST_RUN;
}

pp_status pp_cpu_quantile(const pp_array *values, const pp_quantiles *wanted, pp_error *error) {
  const int width = pp_width(values->dtype);
  request all = {values,
                 wanted,
                 quantile_kernels(values->dtype),
                 width == 8 ? 8 : 4,
                 wanted->may_overwrite && width >= 4,
                 NULL};
  void *scratch = NULL;
  if (has_long_segment(pp_bounds_of(wanted->segments, values->length)))
    PP_TRY(pp_allocate((size_t)scratch_bytes(&all, values->length), &scratch, error));
  all.scratch = scratch;
  const pp_segment_weights weights = {.grain = GRAIN,
                                      .segment_cost = 4 * (int64_t)wanted->target_count,
                                      .least_long = PP_CHUNK + 1,
                                      .longest_run = LONGEST_RUN};
  pp_for_segment_runs(wanted->segments, values->length, weights, find_in_run, &all);
  pp_release(scratch);
  return PP_OK;
}
