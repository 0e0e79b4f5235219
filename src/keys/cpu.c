// Keys read as digits, and the backend functions that are one pass over the rows.
#include "keys/cpu_codes.h"

#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/pool.h"
#include "cpu/threading.h"
#include "sort/cpu_ordering.h"

// Rows that take about 100 microseconds.
enum { GRAIN = 1 << 17, MOST_MEASURED_SLICES = 64 };

PP_KERNELS(pp_keys_kernels, keys)

const pp_keys_kernels *pp_cpu_keys_kernels(void) {
  return keys_kernels();
}

int pp_slices_for(int64_t rows, int64_t table_entries) {
  int64_t most = pp_max(1, rows / pp_max(2 * table_entries, PP_KEY_BATCH));
  return (int)pp_min(pp_threads_for(rows, GRAIN), most);
}

static pp_extent read_ordinals(const pp_digits *digits, int64_t first, int64_t count,
                               int64_t *out) {
  return pp_ordering_kernels_for(&digits->ordering)
      ->ordinal(&digits->ordering, pp_array_at(digits->values, first), count, out);
}

void pp_read_digits(const pp_digits *digits, int64_t first, int64_t count, int64_t *out) {
  const pp_dtype dtype = digits->values->dtype;
  if (pp_is_integer(dtype) && pp_width(dtype) >= 4) {
    keys_kernels()->to_digits(digits, pp_array_at(digits->values, first), pp_width(dtype),
                              digits->ordering.flip, count, out);
    return;
  }
  read_ordinals(digits, first, count, out);
  keys_kernels()->to_digits(digits, out, 8, 0, count, out);
}

pp_status pp_find_invalid_code(const pp_bin_codes *bins, int64_t *invalid, pp_error *error) {
  PP_TRY(pp_cpu_check_positions(bins->codes, &bins->addressing, invalid, error));
  return *invalid == PP_ALL_VALID ? PP_REFUSE(error, "keys changed during the call") : PP_OK;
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
    all = extent_of_both(all,
                         read_ordinals(job->digits, at, pp_min(PP_KEY_BATCH, end - at), ordinals));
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
  for (int64_t first = begin; first < end; first += PP_KEY_BATCH) {
    int64_t count = pp_min(PP_KEY_BATCH, end - first);
    pp_read_digits(job->high, first, count, high);
    pp_read_digits(job->low, first, count, low);
    keys_kernels()->combine(high, job->low->highest + 1, low, count, pp_width(job->out->dtype),
                            pp_array_at(job->out, first));
  }
}

pp_status pp_cpu_combine_digits(const pp_digits *high, const pp_digits *low, const pp_array *out,
                                pp_error *error) {
  pp_for_elements(out->length, GRAIN, combine_range, &(combining){high, low, out});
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
  pp_for_elements(order->length, GRAIN / 4, code_range, &(coding){order, offsets, codes, base});
  return PP_OK;
}
