// Each row overwrites its bin's entry, so rows are read forwards for the last, and backwards for
// the first. Each slice of the rows has its own table.
#include "keys/cpu_ends.h"

#include "core/memory.h"
#include "cpu/backend.h"
#include "cpu/pool.h"
#include "cpu/threading.h"
#include "keys/cpu_codes.h"

typedef struct {
  const pp_bin_codes *bins;
  const pp_array *values; // null unless NaNs are skipped
  bool is_last;
  int slices;
  int64_t *tables, stride; // a row for each bin, or -1
  int64_t *rows, *counts;
  _Atomic bool has_failed;
} search;

// False for a code that names no bin. A NaN's row goes to the spare entry after the bins.
PP_ALWAYS_INLINE bool note_rows(pp_code_batch codes, int width, bool is_last, bool skips_nans,
                                const double *values, int64_t first, int64_t *table) {
#pragma GCC unroll 8
  for (int64_t nth = 0; nth < codes.count; nth++) {
    const int64_t at = is_last ? nth : codes.count - 1 - nth;
    uint64_t bin = pp_bin_at(codes, width, at);
    if (bin >= codes.bins)
      return false;
    if (skips_nans) { // by integers, which the compiler chooses between without a branch
      const bool is_nan = pp_bits_of_double(values[at]) << 1 > pp_infinity_bits(PP_FLOAT64) << 1;
      bin = (uint64_t)pp_max((int64_t)bin, (int64_t)codes.bins & -(int64_t)is_nan);
    }
    table[bin] = first + at;
  }
  return true;
}

PP_ALWAYS_INLINE bool note_batch(const search *job, bool is_last, int64_t first, int64_t end,
                                 int64_t *table) {
  pp_batch room, values_room;
  const pp_code_batch codes = pp_read_codes(job->bins, first, end, &room);
  if (!job->values)
    return codes.width == 4 ? note_rows(codes, 4, is_last, false, NULL, first, table)
                            : note_rows(codes, 8, is_last, false, NULL, first, table);
  const double *values = pp_read_reals(job->values, first, codes.count, &values_room);
  return codes.width == 4 ? note_rows(codes, 4, is_last, true, values, first, table)
                          : note_rows(codes, 8, is_last, true, values, first, table);
}

static void search_slice(void *context, int64_t slice) {
  search *job = context;
  int64_t *table = job->tables + slice * job->stride;
  memset(table, 0xff, (size_t)job->stride * sizeof *table);
  const int64_t begin = pp_slice_start(job->bins->codes->length, job->slices, slice);
  const int64_t end = pp_slice_start(job->bins->codes->length, job->slices, slice + 1);
  const int64_t batches = pp_divide_up(end - begin, PP_BATCH);
  for (int64_t nth = 0; nth < batches && !job->has_failed; nth++)
    if (!(job->is_last
              ? note_batch(job, true, begin + nth * PP_BATCH, end, table)
              : note_batch(job, false, begin + (batches - 1 - nth) * PP_BATCH, end, table)))
      job->has_failed = true;
}

static void merge_tables(void *context, int64_t begin, int64_t end) {
  const search *job = context;
  for (int64_t bin = begin; bin < end; bin++) {
    int64_t row = -1;
    for (int nth = 0; nth < job->slices && row < 0; nth++)
      row = job->tables[(job->is_last ? job->slices - 1 - nth : nth) * job->stride + bin];
    job->rows[bin] = row;
    job->counts[bin] = row >= 0;
  }
}

pp_status pp_cpu_find_ends(const pp_bin_codes *bins, const pp_bin_fold *fold, int64_t *rows,
                           int64_t *counts, int64_t *invalid, pp_error *error) {
  search job = {bins, fold->values, fold->op == PP_BIN_LAST_ROW,
                .stride = pp_table_stride(bins->addressing.rows)};
  job.rows = rows;
  job.counts = counts;
  job.slices = pp_slices_for(bins->codes->length, job.stride);
  void *memory;
  PP_TRY(pp_allocate((size_t)(job.slices * job.stride) * sizeof *job.tables, &memory, error));
  job.tables = memory;
  pp_pool_run(job.slices, job.slices, search_slice, &job);
  pp_for_elements(bins->addressing.rows, PP_TABLE_GRAIN, merge_tables, &job);
  pp_release(memory);
  *invalid = PP_ALL_VALID;
  return job.has_failed ? pp_find_invalid_code(bins, invalid, error) : PP_OK;
}
