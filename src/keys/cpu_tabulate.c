// Keys that lie close together are their own places in a table.
#include "keys/cpu_tabulate.h"

#include <string.h>

#include "core/memory.h"
#include "cpu/backend.h"
#include "cpu/pool.h"
#include "cpu/threading.h"
#include "keys/cpu_codes.h"
#include "keys/cpu_sharing.h"

#define NO_ROW UINT32_MAX

pp_status pp_allocate_firsts(pp_array *firsts, int64_t count, pp_error *error) {
  pp_array made = {.length = count, .dtype = PP_INT64, .device = PP_CPU, .ownership = PP_OWNED};
  PP_TRY(pp_allocate(pp_array_bytes(&made), &made.data, error));
  *firsts = made;
  return PP_OK;
}

typedef struct {
  const pp_digits *digits;
  const pp_array *codes, *firsts;
  int base, slices;
  uint32_t *tables; // the first row of each digit, for each slice
  int64_t entries, stride;
  _Atomic bool has_changed; // since the keys were measured
} marking;

static bool note_first_rows(pp_code_batch digits, int64_t first, uint32_t *table) {
  PP_FOR_BINS(digits, table[bin] = (uint32_t)pp_min(table[bin], first + at));
  return true;
}

// It stops once every digit has a row.
static void mark_slice(void *context, int64_t slice) {
  marking *job = context;
  uint32_t *table = memset(job->tables + slice * job->stride, 0xff, (size_t)job->entries * 4);
  const int64_t rows = job->codes->length, end = pp_slice_start(rows, job->slices, slice + 1);
  int64_t room[PP_KEY_BATCH], unseen = 0;
  for (int64_t first = pp_slice_start(rows, job->slices, slice);
       first < end && unseen < job->entries; first += PP_KEY_BATCH) {
    if (!note_first_rows(pp_read_digits(job->digits, first, end, room), first, table))
      job->has_changed = true;
    while (unseen < job->entries && table[unseen] != NO_ROW)
      unseen++;
  }
}

static pp_dealt_rows read_digits(void *context, int64_t first, int64_t count, bool needs_places,
                                 void *room) {
  const marking *job = context;
  uint64_t *words = room;
  for (int64_t done = 0; done < count; done += PP_KEY_BATCH) {
    const pp_code_batch digits =
        pp_read_digits(job->digits, first + done, first + count, (int64_t *)words + PP_DEALT_BATCH);
    for (int64_t at = 0; at < digits.count; at++)
      words[done + at] = pp_bin_at(digits, digits.width, at);
  }
  return (pp_dealt_rows){words, NULL, count, words};
}

static bool note_dealt_rows(pp_code_batch digits, const int64_t *rows, uint32_t *table) {
  for (int64_t at = 0; at < digits.count; at++)
    pp_prefetch_line(table, (int64_t)(pp_bin_at(digits, 8, at) * sizeof *table));
  PP_FOR_BINS_OF_WIDTH(digits, 8, table[bin] = (uint32_t)pp_min(table[bin], rows[at]));
  return true;
}

static void mark_dealt(void *context, int part, pp_dealt_rows rows) {
  marking *job = context;
  if (!note_dealt_rows((pp_code_batch){rows.words, 8, rows.count, 0, (uint64_t)job->entries},
                       rows.values, job->tables))
    job->has_changed = true;
}

static pp_status mark(marking *job, const pp_dealing_plan *plan, pp_error *error) {
  const pp_array table = pp_borrow(job->tables, job->entries, PP_UINT32, PP_CPU);
  if (plan->threads > 1)
    PP_TRY(pp_cpu_fill((pp_element){.u64 = NO_ROW}, &table, error));
  if (!pp_deal(plan, &(pp_dealing){sizeof(int64_t), read_digits, mark_dealt, job}))
    pp_pool_run(job->slices, job->slices, mark_slice, job);
  return PP_OK;
}

// Leaves the first row of all in the first slice's table, and counts the digits that have one.
static int64_t merge_tables(void *context, int64_t begin, int64_t end) {
  const marking *job = context;
  uint32_t *merged = job->tables;
  for (int slice = 1; slice < job->slices; slice++) {
    const uint32_t *table = job->tables + slice * job->stride;
    for (int64_t digit = begin; digit < end; digit++)
      merged[digit] = (uint32_t)pp_min(merged[digit], table[digit]);
  }
  int64_t present = 0;
  for (int64_t digit = begin; digit < end; digit++)
    present += merged[digit] != NO_ROW;
  return present;
}

// Turns that table into ranks. It stops at the last digit that is present, and does not branch.
static void rank_digits(void *context, int64_t begin, int64_t end, int64_t before,
                        int64_t present) {
  const marking *job = context;
  uint32_t *table = job->tables;
  int64_t *firsts = job->firsts->data;
  const int base = job->base;
  for (int64_t digit = begin, rank = before; rank < before + present; digit++) {
    uint32_t row = table[digit];
    firsts[rank] = row;
    table[digit] = (uint32_t)(rank + base);
    rank += row != NO_ROW;
  }
}

static bool look_up_ranks(pp_code_batch digits, const uint32_t *ranks, int width, void *codes) {
  if (width == 4)
    PP_FOR_BINS(digits, ((uint32_t *)codes)[at] = ranks[bin]);
  else
    PP_FOR_BINS(digits, ((uint64_t *)codes)[at] = ranks[bin]);
  return true;
}

static void code_range(void *context, int64_t begin, int64_t end) {
  marking *job = context;
  int64_t room[PP_KEY_BATCH];
  for (int64_t first = begin; first < end; first += PP_KEY_BATCH)
    if (!look_up_ranks(pp_read_digits(job->digits, first, end, room), job->tables,
                       pp_width(job->codes->dtype), pp_array_at(job->codes, first)))
      job->has_changed = true;
}

pp_status pp_tabulate_directly(const pp_tabulation *request, const pp_array *codes,
                               pp_array *firsts, pp_error *error) {
  marking job = {
      .digits = &request->digits, .codes = codes, .firsts = firsts, .base = request->base};
  job.entries = (int64_t)request->digits.highest + 1;
  job.stride = pp_table_stride(job.entries);
  job.slices = pp_slices_for(codes->length, job.entries);
  const pp_dealing_plan plan =
      pp_plan_instead_of_slices(codes->length, job.entries, sizeof *job.tables, &job.slices);
  void *tables;
  PP_TRY(pp_allocate((size_t)(job.slices * job.stride) * sizeof *job.tables, &tables, error));
  job.tables = tables;
  pp_status status = mark(&job, &plan, error);
  pp_counted_ranges ranges = {
      .count = merge_tables, .finish = rank_digits, .context = &job, .entries = job.entries};
  if (status == PP_OK)
    status = pp_allocate_firsts(firsts, pp_count_ranges(&ranges, job.slices + 1), error);
  if (status == PP_OK) {
    pp_finish_ranges(&ranges);
    pp_for_elements(codes->length, PP_KEY_GRAIN, code_range, &job);
  }
  pp_release(tables);
  return job.has_changed ? pp_refuse_changed_keys(error) : status;
}
