// Keys read as digits, and the backend functions that are one pass over the rows.
#include "keys/cpu_codes.h"

#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/pool.h"
#include "cpu/threading.h"
#include "sort/cpu_ordering.h"

enum { MOST_MEASURED_SLICES = 64 };

PP_KERNELS(pp_keys_kernels, keys, avx2)

const pp_keys_kernels *pp_cpu_keys_kernels(void) {
  return keys_kernels();
}

int pp_slices_for(int64_t rows, int64_t table_entries) {
  int64_t most = pp_max(1, rows / pp_max(2 * table_entries, PP_KEY_BATCH));
  return (int)pp_min(pp_threads_for(rows, PP_KEY_GRAIN), most);
}

static pp_extent to_ordinals(const pp_digits *digits, int64_t first, int64_t count, int64_t *out) {
  return pp_ordering_kernels_for(&digits->ordering)
      ->ordinal(&digits->ordering, pp_array_at(digits->values, first), count, out);
}

// Whether the keys are their own ordinals.
static bool are_ordinals(const pp_digits *digits) {
  const pp_dtype dtype = digits->values->dtype;
  return (dtype == PP_INT32 || dtype == PP_INT64) && digits->ordering.flip == 0;
}

const int64_t *pp_read_ordinals(const pp_digits *digits, int64_t first, int64_t count,
                                int64_t *room) {
  if (are_ordinals(digits) && digits->values->dtype == PP_INT64)
    return pp_array_at(digits->values, first);
  to_ordinals(digits, first, count, room);
  return room;
}

pp_code_batch pp_read_digits(const pp_digits *digits, int64_t first, int64_t end, int64_t *room) {
  const int64_t count = pp_min(PP_KEY_BATCH, end - first);
  if (are_ordinals(digits) && digits->shift == 0)
    return (pp_code_batch){pp_array_at(digits->values, first), pp_width(digits->values->dtype),
                           count, (uint64_t)digits->lowest, digits->highest + 1};
  to_ordinals(digits, first, count, room);
  keys_kernels()->to_digits(digits, room, count);
  return (pp_code_batch){room, 8, count, 0, digits->highest + 1};
}

pp_status pp_refuse_changed_keys(pp_error *error) {
  return PP_REFUSE(error, "keys changed during the call");
}

pp_status pp_find_invalid_code(const pp_bin_codes *bins, int64_t *invalid, pp_error *error) {
  PP_TRY(pp_cpu_check_positions(bins->codes, &bins->addressing, invalid, error));
  return *invalid == PP_ALL_VALID ? pp_refuse_changed_keys(error) : PP_OK;
}

typedef struct {
  const pp_digits *digits;
  int64_t first_ordinal;
  int slices;
  pp_extent extents[MOST_MEASURED_SLICES];
} measuring;

static pp_extent extent_of_both(pp_extent a, pp_extent b) {
  return (pp_extent){pp_min(a.lowest, b.lowest), pp_max(a.highest, b.highest),
                     a.varying | b.varying};
}

static void measure_slice(void *context, int64_t slice) {
  measuring *job = context;
  const int64_t rows = job->digits->values->length;
  const int64_t end = pp_slice_start(rows, job->slices, slice + 1);
  pp_extent all = {job->first_ordinal, job->first_ordinal, 0};
  int64_t ordinals[PP_KEY_BATCH];
  for (int64_t at = pp_slice_start(rows, job->slices, slice); at < end; at += PP_KEY_BATCH) {
    all =
        extent_of_both(all, to_ordinals(job->digits, at, pp_min(PP_KEY_BATCH, end - at), ordinals));
    all.varying |= (uint64_t)(ordinals[0] ^ job->first_ordinal);
  }
  job->extents[slice] = all;
}

pp_status pp_cpu_measure_digits(pp_digits *digits, pp_error *error) {
  measuring job;
  job.digits = digits;
  job.first_ordinal = pp_ordinal_at(&digits->ordering, digits->values->data, 0);
  job.slices = (int)pp_min(pp_slices_for(digits->values->length, 1), MOST_MEASURED_SLICES);
  pp_pool_run(job.slices, job.slices, measure_slice, &job);
  pp_extent all = job.extents[0];
  for (int slice = 1; slice < job.slices; slice++)
    all = extent_of_both(all, job.extents[slice]);
  digits->lowest = all.lowest;
  digits->shift = all.varying ? __builtin_ctzll(all.varying) : 0;
  digits->highest = pp_digit_of(digits, all.highest);
  return PP_OK;
}

typedef struct {
  const pp_digits *high, *low;
  const pp_array *out;
} combining;

static void combine_range(void *context, int64_t begin, int64_t end) {
  const combining *job = context;
  int64_t high[PP_KEY_BATCH], low[PP_KEY_BATCH];
  for (int64_t first = begin; first < end; first += PP_KEY_BATCH)
    keys_kernels()->combine(pp_read_digits(job->high, first, end, high),
                            pp_read_digits(job->low, first, end, low), pp_width(job->out->dtype),
                            pp_array_at(job->out, first));
}

pp_status pp_cpu_combine_digits(const pp_digits *high, const pp_digits *low, const pp_array *out,
                                pp_error *error) {
  pp_for_elements(out->length, PP_KEY_GRAIN, combine_range, &(combining){high, low, out});
  return PP_OK;
}

typedef struct {
  const pp_array *order, *offsets, *codes;
  int base;
} coding;

static void code_range(void *context, int64_t begin, int64_t end) {
  enum { AHEAD = 32 };
  const coding job = *(const coding *)context;
  const int64_t *order = job.order->data, *offsets = job.offsets->data;
  const int width = pp_width(job.codes->dtype) == 4 ? 4 : 8;
  char *codes = job.codes->data;
  int64_t segment = pp_segment_of(offsets, 0, job.offsets->length - 1, begin);
  for (int64_t at = begin; at < end; at++) {
    pp_prefetch_far(codes + (order[pp_min(at + AHEAD, end - 1)] - job.base) * width);
    segment += offsets[segment + 1] == at;
    pp_store_bits(width, codes, order[at] - job.base, (uint64_t)(segment + job.base));
  }
}

pp_status pp_cpu_code_segments(const pp_array *order, const pp_array *offsets, int base,
                               const pp_array *codes, pp_error *error) {
  pp_for_elements(order->length, PP_KEY_GRAIN / 4, code_range,
                  &(coding){order, offsets, codes, base});
  return PP_OK;
}
