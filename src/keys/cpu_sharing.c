#include "keys/cpu_sharing.h"

#include "cpu/pool.h"
#include "cpu/threading.h"
#include "gather/cpu.h"

pp_dealing_plan pp_plan_instead_of_slices(int64_t rows, int64_t entries, int entry_bytes,
                                          int *slices) {
  const pp_dealing_plan plan = pp_plan_dealing(rows, entries, entry_bytes);
  if (*slices > 1 && plan.threads <= PP_DEALERS_PER_THREAD * *slices)
    return (pp_dealing_plan){.threads = 1};
  *slices = 1;
  return plan;
}

static pp_dealt_rows read_codes(void *context, int64_t first, int64_t count, bool needs_places,
                                void *room) {
  const pp_code_dealing *job = context;
  const uint64_t *codes = (const uint64_t *)pp_read_positions(job->bins->codes, first, count, room);
  return (pp_dealt_rows){codes, job->values ? pp_array_at(job->values, first) : NULL, count, codes};
}

static void take_codes(void *context, int part, pp_dealt_rows rows) {
  const pp_code_dealing *job = context;
  const pp_addressing *bins = &job->bins->addressing;
  job->take(job->context,
            (pp_code_batch){rows.words, 8, rows.count, (uint64_t)bins->base, (uint64_t)bins->rows},
            rows.values);
}

bool pp_deal_codes(const pp_dealing_plan *plan, pp_code_dealing dealing) {
  const int value_bytes = dealing.values       ? pp_width(dealing.values->dtype)
                          : dealing.wants_rows ? (int)sizeof(int64_t)
                                               : 0;
  return pp_deal(plan, &(pp_dealing){value_bytes, read_codes, take_codes, &dealing});
}

static int64_t start_of(const pp_counted_ranges *job, int64_t range) {
  return job->entries * range / job->ranges;
}

static void count_range(void *context, int64_t range) {
  pp_counted_ranges *job = context;
  job->before[range + 1] = job->count(job->context, start_of(job, range), start_of(job, range + 1));
}

static void finish_range(void *context, int64_t range) {
  const pp_counted_ranges *job = context;
  job->finish(job->context, start_of(job, range), start_of(job, range + 1), job->before[range],
              job->before[range + 1] - job->before[range]);
}

int64_t pp_count_ranges(pp_counted_ranges *job, int64_t steps) {
  enum { RANGES_PER_THREAD = 4 };
  job->threads = pp_threads_for(job->entries * steps, PP_TABLE_GRAIN);
  job->ranges = job->threads == 1 ? 1
                                  : (int)pp_min((int64_t)job->threads * RANGES_PER_THREAD,
                                                PP_MOST_COUNTED_RANGES);
  pp_pool_run(job->threads, job->ranges, count_range, job);
  job->before[0] = 0;
  for (int range = 0; range < job->ranges; range++)
    job->before[range + 1] += job->before[range];
  return job->before[job->ranges];
}

void pp_finish_ranges(pp_counted_ranges *job) {
  pp_pool_run(job->threads, job->ranges, finish_range, job);
}
