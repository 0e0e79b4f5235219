// Keys that lie close together are their own places in a table.
#include "keys/cpu_tabulate.h"

#include <string.h>

#include "core/memory.h"
#include "cpu/pool.h"
#include "keys/cpu_codes.h"

#define NO_ROW UINT32_MAX

pp_status pp_allocate_firsts(pp_array *firsts, int64_t count, pp_error *error) {
  pp_array made = {.length = count, .dtype = PP_INT64, .device = PP_CPU, .ownership = PP_OWNED};
  PP_TRY(pp_allocate(pp_array_bytes(&made), &made.data, error));
  *firsts = made;
  return PP_OK;
}

typedef struct {
  const pp_array *codes;
  int slices;
  const uint32_t *tables;
  int64_t stride;
} renumbering;

static void renumber_slice(void *context, int64_t slice) {
  const renumbering *job = context;
  const uint32_t *table = job->tables + slice * job->stride;
  const int64_t begin = pp_slice_start(job->codes->length, job->slices, slice),
                end = pp_slice_start(job->codes->length, job->slices, slice + 1);
  uint32_t *narrow = job->codes->data;
  uint64_t *wide = job->codes->data;
  if (pp_width(job->codes->dtype) == 4)
#pragma GCC unroll 4
    for (int64_t at = begin; at < end; at++)
      narrow[at] = table[narrow[at]];
  else
#pragma GCC unroll 4
    for (int64_t at = begin; at < end; at++)
      wide[at] = table[wide[at]];
}

void pp_renumber_codes(const pp_array *codes, int slices, const uint32_t *tables, int64_t stride) {
  pp_pool_run(slices, slices, renumber_slice, &(renumbering){codes, slices, tables, stride});
}

typedef struct {
  pp_digits digits;
  const pp_array *codes;
  int slices;
  uint32_t *tables; // the first row of each digit, for each slice
  int64_t entries, stride;
  _Atomic bool has_changed; // since the keys were measured
} marking;

static bool note_first_rows(pp_code_batch digits, int64_t first, uint32_t *table) {
  PP_FOR_BINS_OF_WIDTH(digits, 8, table[bin] = (uint32_t)pp_min(table[bin], first + at));
  return true;
}

static void mark_slice(void *context, int64_t slice) {
  marking *job = context;
  uint32_t *table = memset(job->tables + slice * job->stride, 0xff, (size_t)job->entries * 4);
  const int64_t rows = job->codes->length, end = pp_slice_start(rows, job->slices, slice + 1);
  const pp_cast_kernel store = pp_caster(PP_INT64, job->codes->dtype);
  int64_t digits[PP_KEY_BATCH];
  for (int64_t first = pp_slice_start(rows, job->slices, slice); first < end;
       first += PP_KEY_BATCH) {
    const int64_t count = pp_min(PP_KEY_BATCH, end - first);
    pp_read_digits(&job->digits, first, count, digits);
    store(digits, count, pp_array_at(job->codes, first));
    if (!note_first_rows((pp_code_batch){digits, 8, count, 0, (uint64_t)job->entries}, first,
                         table))
      job->has_changed = true;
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

pp_status pp_tabulate_directly(const pp_tabulation *request, const pp_array *codes,
                               pp_array *firsts, pp_error *error) {
  // Digits start at the base, so that where none is missing they are the codes already.
  marking job = {.digits = request->digits, .codes = codes};
  if ((job.digits.highest + 1) << job.digits.shift == 0) { // no room is left above the highest
    job.digits.shift--;
    job.digits.highest *= 2;
  }
  job.digits.lowest =
      (int64_t)((uint64_t)job.digits.lowest - ((uint64_t)request->base << job.digits.shift));
  job.digits.highest += (uint64_t)request->base;
  job.entries = (int64_t)job.digits.highest + 1;
  job.stride = pp_table_stride(job.entries);
  job.slices = pp_slices_for(codes->length, job.entries);
  void *tables;
  PP_TRY(pp_allocate((size_t)(job.slices * job.stride) * sizeof *job.tables, &tables, error));
  job.tables = tables;
  pp_pool_run(job.slices, job.slices, mark_slice, &job);
  pp_status status =
      job.has_changed ? PP_OK : pp_allocate_firsts(firsts, merge_tables(&job), error);
  if (firsts->data) {
    rank_digits(job.tables, request->base, firsts);
    if (firsts->length < job.entries - request->base)
      pp_renumber_codes(codes, pp_slices_for(codes->length, 1), job.tables, 0);
  }
  pp_release(tables);
  return status;
}
