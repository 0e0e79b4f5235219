// Joins short segments into batches, which are worth encoding and decoding at once.
#include "cpu/segment_runs.h"
#include "sort/cpu.h"

typedef struct {
  pp_batch_task task;
  void *context;
} batching;

static void run_batches(void *context, pp_segment_run run) {
  const batching *job = context;
  const int64_t *offsets = run.offsets;
  // Segments that get several threads come one at a time, so they all reuse the first slots.
  int64_t slot = run.threads > 1 ? 0 : offsets[run.first];
  for (int64_t first = run.first, next; first < run.end; first = next) {
    next = first + 1;
    while (next < run.end && offsets[next + 1] - offsets[first] <= PP_SEGMENT_BATCH)
      next++;
    if (offsets[next] > offsets[first])
      job->task(job->context,
                &(pp_segment_batch){offsets + first, first, next - first, run.threads, slot});
  }
}

void pp_for_segment_batches(const pp_sorting *sorting, int64_t grain, pp_batch_task task,
                            void *context) {
  pp_segment_weights weights = {.grain = grain, .least_long = PP_CHUNK + 1};
  pp_for_segment_runs(sorting->offsets, sorting->values->length, weights, run_batches,
                      &(batching){task, context});
}
