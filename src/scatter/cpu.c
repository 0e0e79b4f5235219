// The last value wins, and floats add up in one order, on any number of threads. Where the order
// has no say and the target is small, slices of the positions go to copies of it, which are then
// merged. Otherwise positions are dealt to the parts of the target.
#include "scatter/cpu.h"

#include "core/memory.h"
#include "cpu/dealing.h"
#include "cpu/isa.h"
#include "cpu/pool.h"
#include "cpu/threading.h"
#include "gather/cpu.h"

enum { POSITIONS_GRAIN = 150000, MERGE_GRAIN = 100000 };

// Of this many values in no order, only one in eight is the greatest so far.
enum { CROWD = 32 };

// All copies together have at most one element for this many positions.
enum { POSITIONS_PER_COPIED = 4 };

// Positions that mostly lie this near to the one before are as quick as those in a small target.
enum { NEARBY_BYTES = 256, SAMPLED_PAIRS = 32 };

PP_KERNELS_BY_DTYPE(pp_scatter_kernels, scatter, avx2)

typedef struct {
  const pp_scattering *job;
  int slices;
  char *copies; // for each slice but the first
  int64_t copy_bytes;
  _Atomic int met;
} application;

static pp_scatter_target target_at(const pp_scattering *job, void *data) {
  return (pp_scatter_target){data, job->base, job->target->length,
                             job->positions->length / CROWD >= job->target->length};
}

// The values are in the target's dtype.
static void apply(application *shared, void *data, const int64_t *positions, const void *values,
                  int64_t stride, int64_t count) {
  const pp_scattering *job = shared->job;
  const int met = scatter_kernels(job->target->dtype)
                      ->scatter(job->op, target_at(job, data), positions, values, stride, count);
  if (met & ~shared->met)
    shared->met |= met;
}

// The values are in their own dtype.
static void apply_batch(application *shared, void *data, const int64_t *positions,
                        const char *values, int64_t count) {
  const pp_scattering *job = shared->job;
  const pp_dtype dtype = job->values.dtype;
  if (dtype == job->target->dtype) {
    apply(shared, data, positions, values, job->stride, count);
    return;
  }
  int64_t done = 0;
  if (dtype == PP_FLOAT32 && job->stride)
    done = scatter_kernels(dtype)->add_to_doubles(target_at(job, data), positions,
                                                  (const float *)values, count);
  if (done == count)
    return;
  pp_batch widened;
  pp_caster(dtype, job->target->dtype)(values + done * pp_width(dtype),
                                       job->stride ? count - done : 1, &widened);
  apply(shared, data, positions + done, &widened, job->stride, count - done);
}

static void apply_range(application *shared, void *data, int64_t begin, int64_t end) {
  const pp_scattering *job = shared->job;
  for (int64_t at = begin; at < end; at += PP_BATCH) {
    const int64_t count = pp_min(PP_BATCH, end - at);
    pp_batch room;
    apply_batch(shared, data, pp_read_positions(job->positions, at, count, &room),
                pp_array_at(&job->values, at * job->stride), count);
  }
}

static char *copy_of(const application *shared, int64_t slice) {
  return shared->copies + (slice - 1) * shared->copy_bytes;
}

// A sum starts from 0. For an extreme it does no harm to meet the target's own element again.
static void start_copy(void *context, int64_t nth) {
  const application *shared = context;
  const pp_array *target = shared->job->target;
  if (shared->job->op == PP_SCATTER_SUM)
    memset(copy_of(shared, nth + 1), 0, pp_array_bytes(target));
  else
    memcpy(copy_of(shared, nth + 1), target->data, pp_array_bytes(target));
}

static void apply_slice(void *context, int64_t slice) {
  application *shared = context;
  const int64_t count = shared->job->positions->length, each = pp_divide_up(count, shared->slices);
  apply_range(shared, slice ? copy_of(shared, slice) : shared->job->target->data, slice * each,
              pp_min(count, (slice + 1) * each));
}

static void merge_copies(void *context, int64_t begin, int64_t end) {
  application *shared = context;
  const pp_array *target = shared->job->target;
  for (int64_t first = begin; first < end; first += PP_BATCH) {
    const int64_t count = pp_min(PP_BATCH, end - first);
    int64_t positions[PP_BATCH];
    pp_number_rows(shared->job->base + first, count, positions);
    for (int slice = 1; slice < shared->slices; slice++)
      apply(shared, target->data, positions,
            copy_of(shared, slice) + first * pp_width(target->dtype), 1, count);
  }
}

static int slices_for(const pp_scattering *job) {
  const int64_t count = job->positions->length;
  if (job->op == PP_SCATTER_SET || (job->op == PP_SCATTER_SUM && pp_is_float(job->target->dtype)))
    return 1;
  return (int)pp_min(pp_threads_for(count, POSITIONS_GRAIN),
                     pp_max(1, count / POSITIONS_PER_COPIED / pp_max(1, job->target->length)));
}

static bool apply_to_copies(application *shared) {
  const pp_array *target = shared->job->target;
  const int slices = shared->slices;
  shared->copy_bytes = ((int64_t)pp_array_bytes(target) / PP_CACHE_LINE + 2) * PP_CACHE_LINE;
  void *copies;
  pp_error ignored;
  if (pp_allocate((size_t)((slices - 1) * shared->copy_bytes), &copies, &ignored) != PP_OK)
    return false;
  shared->copies = copies;
  pp_pool_run(slices, slices - 1, start_copy, shared);
  pp_pool_run(slices, slices, apply_slice, shared);
  pp_for_ranges(pp_threads_for(target->length * slices, MERGE_GRAIN), target->length, PP_BATCH,
                merge_copies, shared);
  pp_release(copies);
  return true;
}

static pp_dealt_rows read_rows(void *context, int64_t first, int64_t count, bool needs_places,
                               void *room) {
  const pp_scattering *job = ((application *)context)->job;
  const uint64_t *words = (const uint64_t *)pp_read_positions(job->positions, first, count, room);
  return (pp_dealt_rows){words, pp_array_at(&job->values, first * job->stride), count, words};
}

static void take_rows(void *context, int part, pp_dealt_rows rows) {
  const pp_scattering *job = ((application *)context)->job;
  apply_batch(context, job->target->data, (const int64_t *)rows.words,
              job->stride ? rows.values : job->values.data, rows.count);
}

static pp_dealing_plan plan_dealing(const pp_scattering *job) {
  const int64_t count = job->positions->length;
  const int width = pp_width(job->target->dtype);
  const pp_dealing_plan plan = pp_plan_dealing(count, job->target->length, width);
  if (plan.threads == 1 || plan.threads >= PP_THREADS_TO_DEAL_IN_CACHE)
    return plan;
  const uint64_t reach = (uint64_t)(NEARBY_BYTES / width);
  int nearby = 0;
  for (int nth = 0; nth < SAMPLED_PAIRS; nth++) {
    pp_batch room;
    const uint64_t *pair = (const uint64_t *)pp_read_positions(
        job->positions, (count - 2) * nth / SAMPLED_PAIRS, 2, &room);
    nearby += pair[1] - pair[0] + reach <= 2 * reach;
  }
  return 2 * nearby > SAMPLED_PAIRS ? (pp_dealing_plan){.threads = 1} : plan;
}

// False, with nothing done, where that would not pay.
static bool apply_on_threads(application *shared) {
  const pp_scattering *job = shared->job;
  if (pp_threads_for(job->positions->length, PP_CHUNK) == 1)
    return false;
  shared->slices = slices_for(job);
  const pp_dealing_plan plan = plan_dealing(job);
  if (shared->slices > 1 && PP_DEALERS_PER_THREAD * shared->slices >= plan.threads &&
      apply_to_copies(shared))
    return true;
  const int value_bytes = job->stride ? pp_width(job->values.dtype) : 0;
  return pp_deal(&plan, &(pp_dealing){value_bytes, read_rows, take_rows, shared});
}

int pp_apply_scattering(const pp_scattering *job) {
  application shared = {.job = job};
  if (!apply_on_threads(&shared))
    apply_range(&shared, job->target->data, 0, job->positions->length);
  return shared.met;
}
