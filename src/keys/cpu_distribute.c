// A counting sort. Each slice of the rows counts its own, the counts become each slice's first
// place in each bin, and then every row goes to the next place of its slice and bin. Where bins
// are too many for that, the rows are dealt to the parts of one table.
#include <string.h>

#include "core/memory.h"
#include "cpu/backend.h"
#include "cpu/pool.h"
#include "keys/cpu_codes.h"
#include "keys/cpu_sharing.h"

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

static bool count_batch(pp_code_batch codes, int64_t *counts) {
  PP_FOR_BINS(codes, counts[bin]++);
  return true;
}

static void count_slice(void *context, int64_t slice) {
  distribution *job = context;
  int64_t *counts = table_of(job, slice);
  memset(counts, 0, (size_t)job->bins->addressing.rows * sizeof *counts);
  const int64_t rows = job->out->length, end = pp_slice_start(rows, job->slices, slice + 1);
  pp_batch room;
  for (int64_t first = pp_slice_start(rows, job->slices, slice); first < end && !job->has_failed;
       first += PP_BATCH)
    if (!count_batch(pp_read_codes(job->bins, first, end, &room), counts))
      job->has_failed = true;
}

static void count_dealt(void *context, pp_code_batch codes, const void *values) {
  distribution *job = context;
  if (!count_batch(codes, job->last_table))
    job->has_failed = true;
}

static int64_t rows_in_bins(void *context, int64_t begin, int64_t end) {
  const distribution *job = context;
  int64_t rows = 0;
  for (int slice = 0; slice < job->slices; slice++) {
    const int64_t *counts = table_of(job, slice);
#pragma GCC unroll 4
    for (int64_t bin = begin; bin < end; bin++)
      rows += counts[bin];
  }
  return rows;
}

static void open_bins(void *context, int64_t begin, int64_t end, int64_t place, int64_t rows) {
  const distribution *job = context;
  const int64_t stride = job->stride;
  for (int64_t bin = begin; bin < end; bin++) {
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

// Here and below, codes that have changed since they were counted may run past the end of `out`.
PP_ALWAYS_INLINE bool place_positions(pp_code_batch codes, int64_t *next, int64_t position,
                                      int width, const pp_array *out) {
  void *const positions = out->data;
  const int64_t length = out->length;
  PP_FOR_BINS(codes, {
    const int64_t place = next[bin]++;
    if (place >= length)
      return false;
    pp_store_bits(width, positions, place, (uint64_t)(position + at));
  });
  return true;
}

static bool find_places(pp_code_batch codes, int64_t *next, const pp_array *out, int64_t *places) {
  const uintptr_t data = (uintptr_t)out->data, width = (uintptr_t)pp_width(out->dtype);
  PP_FOR_BINS(codes, {
    places[at] = next[bin]++;
    pp_prefetch_far((const void *)(data + (uintptr_t)places[at] * width)); // NOLINT(*-int-to-ptr)
  });
  return true;
}

PP_ALWAYS_INLINE bool move_rows(pp_code_batch places, const char *from, int64_t width, char *out) {
  PP_FOR_BINS_OF_WIDTH(places, 8, memcpy(out + bin * width, from + at * width, (size_t)width));
  return true;
}

static bool move_batch(pp_code_batch places, const void *values, const pp_array *out) {
  const int width = pp_width(out->dtype);
  return width == 8   ? move_rows(places, values, 8, out->data)
         : width == 4 ? move_rows(places, values, 4, out->data)
         : width == 2 ? move_rows(places, values, 2, out->data)
                      : move_rows(places, values, 1, out->data);
}

// Finds a whole batch's places before it writes to any, so that they are on their way by then.
static bool place_batch(const distribution *job, pp_code_batch codes, int64_t *next,
                        int64_t first) {
  const pp_array *out = job->out;
  const int width = pp_width(out->dtype);
  const int64_t position = first + job->bins->addressing.base;
  if (!job->values && pp_array_bytes(out) <= PP_NEAR_BYTES)
    return width == 4 ? place_positions(codes, next, position, 4, out)
                      : place_positions(codes, next, position, 8, out);
  int64_t found[PP_BATCH];
  if (!find_places(codes, next, out, found))
    return false;
  const pp_code_batch places = {found, 8, codes.count, 0, (uint64_t)out->length};
  void *const data = out->data;
  if (!job->values) {
    if (width == 4)
      PP_FOR_BINS_OF_WIDTH(places, 8, ((uint32_t *)data)[bin] = (uint32_t)(position + at));
    else
      PP_FOR_BINS_OF_WIDTH(places, 8, ((int64_t *)data)[bin] = position + at);
    return true;
  }
  return move_batch(places, pp_array_at(job->values, first), out);
}

static void place_dealt(void *context, pp_code_batch codes, const void *values) {
  distribution *job = context;
  const int width = pp_width(job->out->dtype);
  int64_t found[PP_BATCH];
  pp_batch positions;
  for (int64_t at = 0; !job->values && at < codes.count; at++)
    pp_store_bits(width, &positions, at, (uint64_t)((const int64_t *)values)[at] + codes.base);
  if (!find_places(codes, job->last_table, job->out, found) ||
      !move_batch((pp_code_batch){found, 8, codes.count, 0, (uint64_t)job->out->length},
                  job->values ? values : &positions, job->out))
    job->has_failed = true;
}

static void place_slice(void *context, int64_t slice) {
  distribution *job = context;
  const int64_t rows = job->out->length, end = pp_slice_start(rows, job->slices, slice + 1);
  pp_batch room;
  for (int64_t first = pp_slice_start(rows, job->slices, slice); first < end && !job->has_failed;
       first += PP_BATCH)
    if (!place_batch(job, pp_read_codes(job->bins, first, end, &room), table_of(job, slice), first))
      job->has_failed = true;
}

static void distribute(distribution *job, const pp_dealing_plan *plan) {
  const int64_t bins = job->bins->addressing.rows;
  if (!pp_deal_codes(plan, (pp_code_dealing){job->bins, NULL, false, count_dealt, job}))
    pp_pool_run(job->slices, job->slices, count_slice, job);
  if (job->has_failed)
    return;
  if (job->slices == 1 && plan->threads == 1) {
    open_bins(job, 0, bins, 0, job->out->length);
  } else {
    pp_counted_ranges ranges = {
        .count = rows_in_bins, .finish = open_bins, .context = job, .entries = bins};
    // A code that changes may be dealt twice, or not at all.
    if (pp_count_ranges(&ranges, job->slices) != job->out->length) {
      job->has_failed = true;
      return;
    }
    pp_finish_ranges(&ranges);
  }
  if (!pp_deal_codes(plan, (pp_code_dealing){job->bins, job->values, true, place_dealt, job}))
    pp_pool_run(job->slices, job->slices, place_slice, job);
}

pp_status pp_cpu_distribute(const pp_bin_codes *bins, const pp_array *values, const pp_array *out,
                            const pp_array *offsets, int64_t *invalid, pp_error *error) {
  distribution job = {.bins = bins,
                      .values = values,
                      .out = out,
                      .slices = pp_slices_for(out->length, bins->addressing.rows),
                      .stride = pp_table_stride(bins->addressing.rows),
                      .last_table = (int64_t *)offsets->data + 1};
  // A bin's places in `out` are as far away as its count.
  const pp_dealing_plan plan = pp_plan_instead_of_slices(out->length, bins->addressing.rows,
                                                         2 * sizeof(int64_t), &job.slices);
  if (plan.threads > 1)
    PP_TRY(pp_cpu_fill((pp_element){.u64 = 0}, offsets, error));
  void *tables = NULL;
  if (job.slices > 1)
    PP_TRY(pp_allocate((size_t)((job.slices - 1) * job.stride) * sizeof(int64_t), &tables, error));
  job.tables = tables;
  *(int64_t *)offsets->data = 0;
  distribute(&job, &plan);
  pp_release(tables);
  *invalid = PP_ALL_VALID;
  return job.has_failed ? pp_find_invalid_code(bins, invalid, error) : PP_OK;
}
