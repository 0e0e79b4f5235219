// Each thread owns a part of the target and goes through all the positions in order. So the last
// value wins, and floats add up in one order, on any number of threads.
#include "scatter/cpu.h"

#include "cpu/isa.h"
#include "cpu/threading.h"
#include "gather/cpu.h"

// Threads repeat each other's reading, which pays only where the target is too large for a cache.
enum { TARGET_GRAIN_BYTES = 16 << 20, POSITIONS_GRAIN = 100000 };

PP_KERNELS_BY_DTYPE(pp_scatter_kernels, scatter, avx2)

typedef struct {
  const pp_scattering *job;
  _Atomic bool has_wrapped;
} application;

static void scatter_into(void *context, int64_t begin, int64_t end) {
  application *shared = context;
  const pp_scattering *job = shared->job;
  const pp_array *target = job->target, *positions = job->positions;
  const pp_scatter_kernels *kernels = scatter_kernels(target->dtype);
  pp_scatter_window window = {pp_array_at(target, begin), job->base + begin, end - begin};
  for (int64_t at = 0; at < positions->length; at += PP_BATCH) {
    int64_t count = pp_min(PP_BATCH, positions->length - at);
    pp_batch room, value_room;
    const void *values = pp_array_at(&job->values, at * job->stride);
    if (job->values.dtype != target->dtype)
      values = pp_read_reals(&job->values, at * job->stride, job->stride ? count : 1, &value_room);
    if (kernels->scatter(job->op, window, pp_read_positions(positions, at, count, &room), values,
                         job->stride, count))
      shared->has_wrapped = true;
  }
}

bool pp_apply_scattering(const pp_scattering *job) {
  const pp_array *target = job->target;
  application shared = {job, false};
  int threads = (int)pp_min(pp_threads_for((int64_t)pp_array_bytes(target), TARGET_GRAIN_BYTES),
                            pp_threads_for(job->positions->length, POSITIONS_GRAIN));
  pp_for_ranges(threads, target->length, pp_divide_up(target->length, threads), scatter_into,
                &shared);
  return shared.has_wrapped;
}
