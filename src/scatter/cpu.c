// Each thread owns a part of the target and goes through all the positions in order. So the last
// value wins, and floats add up in one order, on any number of threads.
#include "scatter/cpu.h"

#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/threading.h"
#include "gather/cpu.h"

// Threads repeat each other's reading, which pays only where the target is too large for a cache.
enum { TARGET_GRAIN_BYTES = 16 << 20, POSITIONS_GRAIN = 100000 };

PP_KERNELS_BY_DTYPE(pp_scatter_kernels, scatter)

typedef struct {
  const pp_array *target, *positions;
  const pp_addressing *addressing;
  const pp_updates *updates;
} scattering;

static void scatter_into(void *context, int64_t begin, int64_t end) {
  const scattering *job = context;
  const pp_array *target = job->target, *positions = job->positions;
  const pp_updates *updates = job->updates;
  const pp_scatter_kernels *kernels = scatter_kernels(target->dtype);
  pp_scatter_window window = {pp_array_at(target, begin), job->addressing->base + begin,
                              end - begin};
  int64_t stride = updates->values != NULL;
  const char *values = stride ? updates->values : (const void *)&updates->value;
  for (int64_t at = 0; at < positions->length; at += PP_BATCH) {
    int64_t count = pp_min(PP_BATCH, positions->length - at);
    pp_batch room;
    kernels->scatter(updates->op, window, pp_read_positions(positions, at, count, &room),
                     values + at * stride * pp_width(target->dtype), stride, count);
  }
}

pp_status pp_cpu_scatter(const pp_array *target, const pp_array *positions,
                         const pp_addressing *addressing, const pp_updates *updates,
                         pp_error *error) {
  scattering job = {target, positions, addressing, updates};
  int threads = (int)pp_min(pp_threads_for((int64_t)pp_array_bytes(target), TARGET_GRAIN_BYTES),
                            pp_threads_for(positions->length, POSITIONS_GRAIN));
  pp_for_ranges(threads, target->length, pp_divide_up(target->length, threads), scatter_into, &job);
  return PP_OK;
}
