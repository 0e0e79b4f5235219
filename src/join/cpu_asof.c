// Goes through both sides in the order of time, with a table of each code's latest right row.
// Threads take parts of the left rows, and each starts from a table of the right rows before it.
#include "core/memory.h"
#include "cpu/backend.h"
#include "cpu/pool.h"
#include "cpu/prefetch.h"
#include "cpu/threading.h"
#include "searchsorted/cpu.h"

enum { SWEEP_GRAIN = 100000, MOST_PARTS = 64, ROWS = 2048, AHEAD = 2048 };

typedef struct {
  const pp_asof *asof;
  const pp_array *j;
  pp_search search; // counts the right rows that are not later than a left row
  int parts;
  int64_t starts[MOST_PARTS]; // the right rows before each part
  int32_t *tables;            // `stride` apart. An entry counts from 1, and 0 is none
  int64_t stride;
} sweep;

static int64_t first_row_of(const sweep *job, int64_t part) {
  return job->j->length * part / job->parts;
}

PP_ALWAYS_INLINE void note_rows(int32_t *latest, const int32_t *codes, int64_t first,
                                int64_t count) {
#pragma GCC unroll 16
  for (int64_t at = 0; at < count; at++)
    latest[codes[first + at]] = (int32_t)(first + at + 1);
}

static void start_table(void *context, int64_t part) {
  const sweep *job = context;
  int32_t *latest = job->tables + part * job->stride;
  memset(latest, 0, (size_t)job->stride * sizeof *latest);
  if (part > 0)
    note_rows(latest, job->asof->codes[PP_RIGHT]->data, job->starts[part - 1],
              job->starts[part] - job->starts[part - 1]);
}

// Gives each part's table the rows that those before it have noted.
static void carry_over(void *context, int64_t begin, int64_t end) {
  const sweep *job = context;
  for (int part = 1; part < job->parts; part++) {
    int32_t *latest = job->tables + part * job->stride;
    const int32_t *before = latest - job->stride;
    for (int64_t code = begin; code < end; code++)
      latest[code] = (int32_t)pp_max(latest[code], before[code]);
  }
}

// `counts` are of the right rows that are not later than each left row, and `matches` may be them.
// To note the last few right rows again does no harm, so a left row notes `block` of them however
// few are new, which saves a branch.
PP_ALWAYS_INLINE int64_t match_rows(const pp_asof *asof, int64_t first, int64_t count,
                                    int32_t *latest, int64_t noted, int block,
                                    const int64_t *counts, int64_t *matches) {
  const int32_t *left = pp_array_at(asof->codes[PP_LEFT], first),
                *right = asof->codes[PP_RIGHT]->data;
  const int64_t none = asof->base - 1;
#pragma GCC unroll 2
  for (int64_t at = 0; at < count; at++) {
    const int64_t passed = counts[at];
    pp_prefetch_line(matches + at, AHEAD);
    pp_prefetch_line(left + at, AHEAD);
    pp_prefetch_line(right + passed, AHEAD);
    if (__builtin_expect(passed < noted, 0)) { // its time is NaN
      matches[at] = none;
      continue;
    }
    for (; noted + block < passed; noted += block)
      note_rows(latest, right, noted, block);
    if (__builtin_expect(passed >= block, 1))
      note_rows(latest, right, passed - block, block);
    else
      for (; noted < passed; noted++)
        note_rows(latest, right, noted, 1);
    noted = passed;
    matches[at] = none + latest[left[at]];
  }
  return noted;
}

static void sweep_part(void *context, int64_t part) {
  const sweep *job = context;
  int32_t *latest = job->tables + part * job->stride;
  int64_t rows[ROWS], noted = job->starts[part];
  for (int64_t at = first_row_of(job, part), end = first_row_of(job, part + 1); at < end;
       at += ROWS) {
    const int64_t count = pp_min(ROWS, end - at);
    pp_search_values(&job->search, at, count, rows);
    const int64_t right_rows = rows[count - 1] - noted;
    int64_t *matches = pp_width(job->j->dtype) == 8 ? pp_array_at(job->j, at) : rows;
    if (right_rows < count / 6)
      noted = match_rows(job->asof, at, count, latest, noted, 1, rows, matches);
    else if (right_rows < 2 * count)
      noted = match_rows(job->asof, at, count, latest, noted, 4, rows, matches);
    else
      noted = match_rows(job->asof, at, count, latest, noted, 16, rows, matches);
    if (matches == rows)
      pp_caster(PP_INT64, job->j->dtype)(rows, count, pp_array_at(job->j, at));
  }
}

pp_status pp_cpu_sweep_asof(const pp_asof *asof, const pp_array *j, bool *is_declined,
                            pp_error *error) {
  const pp_array *right_times = asof->times[PP_RIGHT];
  *is_declined = true;
  for (int side = PP_LEFT; side <= PP_RIGHT; side++) {
    if (asof->codes[side]->dtype != PP_INT32 || right_times->length > INT32_MAX)
      return PP_OK;
    int64_t descent;
    PP_TRY(pp_cpu_check_ascending(asof->times[side], NULL, &descent, error));
    if (descent != PP_ALL_VALID)
      return PP_OK;
  }
  *is_declined = false;
  sweep job = {.asof = asof,
               .j = j,
               .search = {right_times, asof->times[PP_LEFT], {true, 0, true}, {.offsets = NULL}},
               .stride = asof->highest + PP_CACHE_LINE};
  // The tables after the first have no more entries than there are left rows.
  job.parts = (int)pp_min(pp_min(pp_threads_for(j->length, SWEEP_GRAIN), MOST_PARTS),
                          1 + j->length / job.stride);
  for (int part = 1; part < job.parts; part++) {
    pp_search_values(&job.search, first_row_of(&job, part), 1, job.starts + part);
    job.starts[part] = pp_max(job.starts[part], job.starts[part - 1]);
  }
  void *tables;
  PP_TRY(pp_allocate((size_t)(job.parts * job.stride) * sizeof *job.tables, &tables, error));
  job.tables = tables;
  pp_pool_run(job.parts, job.parts, start_table, &job);
  pp_for_ranges(pp_threads_for((job.parts - 1) * job.stride, SWEEP_GRAIN), job.stride, ROWS,
                carry_over, &job);
  pp_pool_run(job.parts, job.parts, sweep_part, &job);
  pp_release(tables);
  return PP_OK;
}
