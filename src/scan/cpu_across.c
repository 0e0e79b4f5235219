// The matrix is cut into strips of columns, and bands of rows. Threads share out the columns if
// there are enough, and otherwise the bands, with an upsweep and a spine as in scan/cpu.h.
#include "scan/cpu_across.h"

#include "core/memory.h"
#include "cpu/isa.h"
#include "cpu/move.h"
#include "cpu/threading.h"
#include "scan/cpu_decay.h"

PP_KERNELS_BY_DTYPE(pp_across_kernels, scan_across, avx2)

enum { ACROSS_GRAIN = 500000, BAND = 1024, STRIP_BYTES = 16384, LEAST_SHARED_COLUMNS = 256 };

typedef struct {
  const pp_scanning *scanning;
  const pp_array *a, *out;
  int64_t rows, width;
  pp_cast_kernel widen; // null if the kernel takes the elements as they are
  pp_rows_kernel kernel;
  // A sum of floats starts from 0 in each band, and adds the result before the band.
  bool has_bases;
  pp_dtype carry_dtype; // of what a column takes from band to band, if not a product of floats
  char *carries;        // a row for each band, while threads share those out
} across_job;

typedef union {
  double reals[STRIP_BYTES / sizeof(double)];
  pp_partial products[STRIP_BYTES / sizeof(pp_partial)];
  char bytes[STRIP_BYTES];
} strip_room;

typedef struct {
  int64_t first_column, columns;
  _Alignas(PP_CACHE_LINE) strip_room running, bases;
  strip_room aside; // for decays, or else for widened elements and an upsweep's results
} strip;

static bool is_float_product(const across_job *job) {
  return job->scanning->op == PP_FOLD_PRODUCT && pp_is_float(job->out->dtype);
}

static size_t carry_bytes(const across_job *job) {
  return is_float_product(job) ? sizeof(pp_partial) : (size_t)pp_width(job->carry_dtype);
}

// The most columns of a strip, and the most elements that a kernel gets at once.
static int64_t strip_capacity(const across_job *job) {
  return (int64_t)(STRIP_BYTES / carry_bytes(job));
}

static strip_room *carries_of(const across_job *job, strip *s) {
  return job->has_bases ? &s->bases : &s->running;
}

static void start_from(const across_job *job, strip *s, pp_partial start) {
  strip_room *carries = carries_of(job, s);
  if (is_float_product(job))
    carries->products[0] = start;
  else
    pp_store_partial(job->carry_dtype, carries, 0, start);
  pp_repeat_first(carries, carry_bytes(job), s->columns);
}

// `count` rows whose turn comes at `row`. Several rows are whole, so their elements lie together.
static void scan_tile(const across_job *job, strip *s, int64_t row, int64_t count,
                      bool is_upsweep) {
  const pp_scanning *scanning = job->scanning;
  const int64_t top = scanning->is_reversed ? pp_mirrored(0, job->rows, row, count) : row;
  const int64_t first = top * job->width + s->first_column, length = count * s->columns;
  pp_rows rows = {.in = pp_array_at(job->a, first),
                  .out = is_upsweep ? s->aside.bytes : pp_array_at(job->out, first),
                  .count = count,
                  .columns = s->columns,
                  .first = scanning->is_reversed ? length - s->columns : 0,
                  .step = scanning->is_reversed ? -s->columns : s->columns,
                  .is_exclusive = scanning->is_exclusive,
                  .running = &s->running,
                  .bases = s->bases.reals,
                  .decays = s->aside.reals};
  if (job->widen) {
    job->widen(rows.in, length, &s->aside);
    rows.in = &s->aside;
  }
  const pp_array *decays = scanning->decay ? scanning->decay->each : NULL;
  if (decays && decays->dtype == PP_FLOAT64)
    rows.decays = pp_array_at(decays, first);
  else if (decays)
    pp_caster(decays->dtype, PP_FLOAT64)(pp_array_at(decays, first), length, s->aside.reals);
  job->kernel(&rows);
}

static void scan_band(const across_job *job, strip *s, int64_t band, bool is_upsweep) {
  const int64_t end = pp_min((band + 1) * BAND, job->rows);
  const int64_t at_once = s->columns == job->width ? strip_capacity(job) / s->columns : 1;
  if (job->has_bases)
    memset(&s->running, 0, (size_t)s->columns * sizeof(double));
  for (int64_t row = band * BAND; row < end; row += at_once)
    scan_tile(job, s, row, pp_min(at_once, end - row), is_upsweep);
  for (int64_t column = 0; end < job->rows && column < s->columns; column++)
    if (job->has_bases)
      s->bases.reals[column] += s->running.reals[column];
    else if (job->scanning->decay)
      s->running.reals[column] = pp_unless_vanished(s->running.reals[column]);
}

static void scan_strips(void *context, int64_t begin, int64_t end) {
  const across_job *job = context;
  const pp_scan_decay *decay = job->scanning->decay;
  const int64_t capacity = strip_capacity(job);
  strip s;
  if (decay && !decay->each)
    for (int64_t at = 0, count = pp_min(capacity, job->a->length); at < count; at++)
      s.aside.reals[at] = decay->constant;
  for (s.first_column = begin; s.first_column < end; s.first_column += capacity) {
    s.columns = pp_min(capacity, end - s.first_column);
    start_from(job, &s, job->scanning->init);
    for (int64_t band = 0; band * BAND < job->rows; band++)
      scan_band(job, &s, band, false);
  }
}

static void sweep_bands(const across_job *job, int64_t band, int64_t end, bool is_upsweep) {
  const int64_t capacity = strip_capacity(job), width = pp_width(job->carry_dtype);
  strip s;
  for (; band < end; band++)
    for (s.first_column = 0; s.first_column < job->width; s.first_column += capacity) {
      s.columns = pp_min(capacity, job->width - s.first_column);
      char *carries = job->carries + (band * job->width + s.first_column) * width;
      if (is_upsweep)
        start_from(job, &s, pp_identity(job->scanning->op, job->carry_dtype));
      else
        memcpy(carries_of(job, &s), carries, (size_t)(s.columns * width));
      scan_band(job, &s, band, is_upsweep);
      if (is_upsweep)
        memcpy(carries, carries_of(job, &s), (size_t)(s.columns * width));
    }
}

static void upsweep(void *context, int64_t begin, int64_t end) {
  sweep_bands(context, begin, end, true);
}

// Turns the totals of all bands but the last into the carries of all.
static void spine(const across_job *job, int64_t bands) {
  const pp_dtype dtype = job->carry_dtype;
  for (int64_t column = 0; column < job->width; column++) {
    pp_partial carry = job->scanning->init;
    int64_t at = column;
    for (int64_t band = 0; band < bands - 1; band++, at += job->width) {
      const pp_partial total = pp_load_partial(dtype, job->carries, at);
      pp_store_partial(dtype, job->carries, at, carry);
      carry = pp_combine(job->scanning->op, dtype, carry, total);
    }
    pp_store_partial(dtype, job->carries, at, carry);
  }
}

static void downsweep(void *context, int64_t begin, int64_t end) {
  sweep_bands(context, begin, end, false);
}

static pp_status share_bands(across_job *job, int64_t bands, int threads, pp_error *error) {
  void *carries;
  PP_TRY(pp_allocate((size_t)(bands * job->width * pp_width(job->carry_dtype)), &carries, error));
  job->carries = carries;
  pp_for_ranges(threads, bands - 1, 1, upsweep, job);
  spine(job, bands);
  pp_for_ranges(threads, bands, 1, downsweep, job);
  pp_release(carries);
  return PP_OK;
}

pp_status pp_scan_columns(const pp_scanning *scanning, const pp_array *a, int64_t width,
                          const pp_array *out, pp_error *error) {
  _Static_assert(PP_UINT8 == PP_INT8 + 1 && PP_UINT64 == PP_INT64 + 1, "unsigned follows signed");
  const bool ignores_sign = pp_is_signed_integer(out->dtype) && !pp_fold_is_extreme(scanning->op);
  const pp_across_kernels *kernels = scan_across_kernels(out->dtype + ignores_sign);
  const bool sums_floats = scanning->op == PP_FOLD_SUM && pp_is_float(out->dtype);
  across_job job = {.scanning = scanning,
                    .a = a,
                    .out = out,
                    .rows = a->length / width,
                    .width = width,
                    .kernel = scanning->decay ? kernels->decaying_sum : kernels->scan[scanning->op],
                    .has_bases = sums_floats && !scanning->decay,
                    .carry_dtype = sums_floats ? PP_FLOAT64 : out->dtype};
  if (scanning->op == PP_FOLD_SUM && a->dtype == PP_UINT8 && kernels->sum_of_bytes)
    job.kernel = kernels->sum_of_bytes;
  else if (a->dtype != out->dtype)
    job.widen = pp_caster(a->dtype, out->dtype);
  const int threads = a->length > PP_CHUNK ? pp_threads_for(a->length, ACROSS_GRAIN) : 1;
  const int64_t bands = pp_divide_up(job.rows, BAND), shares = width / LEAST_SHARED_COLUMNS;
  // Products of floats and decaying sums round row by row, which no band's total can foretell.
  // Bands are read twice, so they need twice the threads that the columns could keep busy.
  if (!scanning->decay && !is_float_product(&job) && pp_min(threads, bands) > 2 * pp_max(shares, 1))
    return share_bands(&job, bands, threads, error);
  const int64_t share = pp_divide_up(width, pp_max(pp_min(threads, shares), 1));
  pp_for_ranges(threads, width, pp_divide_up(share, PP_CACHE_LINE) * PP_CACHE_LINE, scan_strips,
                &job);
  return PP_OK;
}
