// Keys that lie close together are their own places in a table.
#include "keys/cpu_tabulate.h"

#include <string.h>

#include "core/memory.h"
#include "cpu/pool.h"
#include "cpu/threading.h"
#include "keys/cpu_codes.h"

#define NO_ROW UINT32_MAX

pp_status pp_allocate_firsts(pp_array *firsts, int64_t count, pp_error *error) {
  pp_array made = {.length = count, .dtype = PP_INT64, .device = PP_CPU, .ownership = PP_OWNED};
  PP_TRY(pp_allocate(pp_array_bytes(&made), &made.data, error));
  *firsts = made;
  return PP_OK;
}

typedef struct {
  const pp_digits *digits;
  const pp_array *codes;
  int slices;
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

// Leaves the first row of all in the first slice's table, and counts the digits that have one.
static int64_t merge_tables(const marking *job) {
  int64_t present = 0;
  for (int64_t digit = 0; digit < job->entries; digit++) {
    for (int slice = 1; slice < job->slices; slice++)
      job->tables[digit] =
          (uint32_t)pp_min(job->tables[digit], job->tables[slice * job->stride + digit]);
    present += job->tables[digit] != NO_ROW;
  }
  return present;
}

// Turns that table into ranks. It stops at the last digit that is present, and does not branch.
static void rank_digits(uint32_t *table, int base, const pp_array *firsts) {
  for (int64_t digit = 0, rank = 0; rank < firsts->length; digit++) {
    uint32_t row = table[digit];
    ((int64_t *)firsts->data)[rank] = row;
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
  marking job = {.digits = &request->digits, .codes = codes};
  job.entries = (int64_t)request->digits.highest + 1;
  job.stride = pp_table_stride(job.entries);
  job.slices = pp_slices_for(codes->length, job.entries);
  void *tables;
  PP_TRY(pp_allocate((size_t)(job.slices * job.stride) * sizeof *job.tables, &tables, error));
  job.tables = tables;
  pp_pool_run(job.slices, job.slices, mark_slice, &job);
  const pp_status status = pp_allocate_firsts(firsts, merge_tables(&job), error);
  if (status == PP_OK) {
    rank_digits(job.tables, request->base, firsts);
    pp_for_elements(codes->length, PP_KEY_GRAIN, code_range, &job);
  }
  pp_release(tables);
  return job.has_changed ? pp_refuse_changed_keys(error) : status;
}
