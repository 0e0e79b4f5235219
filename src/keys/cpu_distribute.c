// A counting sort. Each slice of the rows counts its own, the counts become each slice's first
// place in each bin, and then every row goes to the next place of its slice and bin.
#include <string.h>

#include "core/memory.h"
#include "cpu/backend.h"
#include "cpu/pool.h"
#include "keys/cpu.h"

typedef struct {
  const pp_bin_codes *bins;
  const pp_array *values, *out;
  int slices;
  int64_t *tables, stride;
  int64_t *last_table; // the offsets from their second on, as its places end where the bins do
  _Atomic bool has_failed;
} distribution;

static int64_t *table_of(const distribution *job, int64_t slice) {
  return slice == job->slices - 1 ? job->last_table : job->tables + slice * job->stride;
}

static void count_slice(void *context, int64_t slice) {
  distribution *job = context;
  int64_t *counts = table_of(job, slice), bins[PP_KEY_BATCH];
  memset(counts, 0, (size_t)job->bins->addressing.rows * sizeof *counts);
  const int64_t rows = job->out->length, end = pp_slice_start(rows, job->slices, slice + 1);
  for (int64_t first = pp_slice_start(rows, job->slices, slice); first < end;
       first += PP_KEY_BATCH) {
    const int64_t count = pp_min(PP_KEY_BATCH, end - first);
    if (!pp_read_bins(job->bins, first, count, bins)) {
      job->has_failed = true;
      return;
    }
    pp_prefetch_entries(counts, job->bins->addressing.rows, sizeof *counts, bins, count);
    PP_FOR_INDICES(bins, count, counts[index]++);
  }
}

static void open_bins(const distribution *job) {
  const int64_t bins = job->bins->addressing.rows, stride = job->stride;
  for (int64_t bin = 0, place = 0; bin < bins; bin++) {
    for (int slice = 0; slice < job->slices - 1; slice++) {
      int64_t count = job->tables[slice * stride + bin];
      job->tables[slice * stride + bin] = place;
      place += count;
    }
    int64_t count = job->last_table[bin];
    job->last_table[bin] = place;
    place += count;
  }
}

PP_ALWAYS_INLINE void move_rows(const int64_t *places, int64_t count, const char *from,
                                size_t width, char *out) {
  PP_FOR_INDICES(places, count,
                 memcpy(out + (size_t)index * width, from + (size_t)at * width, width));
}

static void place_rows(const distribution *job, const int64_t *places, int64_t first,
                       int64_t count) {
  const int width = pp_width(job->out->dtype);
  const int64_t position = first + job->bins->addressing.base;
  const char *values = job->values ? pp_array_at(job->values, first) : NULL;
  void *out = job->out->data;
  pp_prefetch_entries(out, job->out->length, width, places, count);
  if (!values && width == 4)
    PP_FOR_INDICES(places, count, ((uint32_t *)out)[index] = (uint32_t)(position + at));
  else if (!values)
    PP_FOR_INDICES(places, count, ((int64_t *)out)[index] = position + at);
  else if (width == 8)
    move_rows(places, count, values, 8, out);
  else if (width == 4)
    move_rows(places, count, values, 4, out);
  else if (width == 2)
    move_rows(places, count, values, 2, out);
  else
    move_rows(places, count, values, 1, out);
}

static void place_slice(void *context, int64_t slice) {
  distribution *job = context;
  int64_t *next = table_of(job, slice), bins[PP_KEY_BATCH], places[PP_KEY_BATCH];
  const int64_t rows = job->out->length, end = pp_slice_start(rows, job->slices, slice + 1);
  const pp_addressing every_place = {.rows = rows};
  for (int64_t first = pp_slice_start(rows, job->slices, slice); first < end;
       first += PP_KEY_BATCH) {
    const int64_t count = pp_min(PP_KEY_BATCH, end - first);
    bool is_valid = pp_read_bins(job->bins, first, count, bins);
    if (is_valid) {
      pp_prefetch_entries(next, job->bins->addressing.rows, sizeof *next, bins, count);
      PP_FOR_INDICES(bins, count, places[at] = next[index]++);
    }
    // Codes that have changed since they were counted may run past the end.
    if (!is_valid || !pp_cpu_keys_kernels()->to_bins(places, 8, every_place, count, places)) {
      job->has_failed = true;
      return;
    }
    place_rows(job, places, first, count);
  }
}

pp_status pp_cpu_distribute(const pp_bin_codes *bins, const pp_array *values, const pp_array *out,
                            const pp_array *offsets, int64_t *invalid, pp_error *error) {
  distribution job = {.bins = bins,
                      .values = values,
                      .out = out,
                      .slices = pp_slices_for(out->length, bins->addressing.rows),
                      .stride = pp_table_stride(bins->addressing.rows),
                      .last_table = (int64_t *)offsets->data + 1};
  void *tables = NULL;
  if (job.slices > 1)
    PP_TRY(pp_allocate((size_t)((job.slices - 1) * job.stride) * sizeof(int64_t), &tables, error));
  job.tables = tables;
  *(int64_t *)offsets->data = 0;
  pp_pool_run(job.slices, job.slices, count_slice, &job);
  if (!job.has_failed) {
    open_bins(&job);
    pp_pool_run(job.slices, job.slices, place_slice, &job);
  }
  pp_release(tables);
  *invalid = PP_ALL_VALID;
  return job.has_failed ? pp_find_invalid_code(bins, invalid, error) : PP_OK;
}
