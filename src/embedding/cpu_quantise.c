#include "embedding/cpu_quantise.h"

#include "array/cpu_convert.h"
#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/threading.h"

PP_KERNELS(pp_quantise_kernels, quantise, avx2)

typedef struct {
  const pp_array *values;
  const pp_table *table;
  _Atomic int64_t invalid;
} quantising;

static int64_t value_at_fault(const pp_array *values, int64_t first, int64_t dim) {
  for (int64_t at = first; at < first + dim; at++)
    if (!pp_is_finite(pp_load_float(values->dtype, values->data, at)))
      return at;
  return first;
}

static bool quantise_row(const pp_array *values, int64_t first, const pp_row_shape *shape,
                         uint8_t *row) {
  const pp_quantise_kernels *kernels = quantise_kernels();
  float room[PP_BATCH];
  const float *piece = NULL;
  pp_ordinal_range range = {INT32_MAX, INT32_MIN};
  for (int64_t at = 0; at < shape->dim; at += PP_BATCH) {
    int64_t count = pp_min(PP_BATCH, shape->dim - at);
    piece = pp_read_floats(values, first + at, count, room);
    range = kernels->widen(piece, count, range);
  }
  pp_quantiser plan;
  if (!pp_plan_quantiser(shape->format, pp_float_of_ordinal(range.low),
                         pp_float_of_ordinal(range.high), &plan))
    return false;
  for (int64_t at = 0; at < shape->dim; at += PP_BATCH) {
    int64_t count = pp_min(PP_BATCH, shape->dim - at);
    if (shape->dim > PP_BATCH)
      piece = pp_read_floats(values, first + at, count, room);
    kernels->encode(shape->format, &plan, piece, count,
                    row + shape->values_at + pp_value_bytes(shape->format, at));
  }
  return pp_store_scaling(shape, row, plan.scaling);
}

static void quantise_range(void *context, int64_t begin, int64_t end) {
  quantising *job = context;
  const pp_row_shape *shape = &job->table->row;
  for (int64_t row = begin; row < end; row++) {
    if (!quantise_row(job->values, row * shape->dim, shape, pp_row_at(job->table, row))) {
      pp_note_invalid(&job->invalid, value_at_fault(job->values, row * shape->dim, shape->dim));
      return;
    }
  }
}

pp_status pp_cpu_quantise(const pp_array *values, const pp_table *table, int64_t *invalid,
                          pp_error *error) {
  quantising job = {values, table, PP_ALL_VALID};
  pp_for_ranges(pp_threads_for(values->length, PP_GRAIN_BYTES / sizeof(double)), table->rows, 1,
                quantise_range, &job);
  *invalid = job.invalid;
  return PP_OK;
}

typedef struct {
  const pp_table *from;
  pp_table to;
  _Atomic int64_t invalid;
} repacking;

static void repack_range(void *context, int64_t begin, int64_t end) {
  repacking *job = context;
  const pp_row_shape *from = &job->from->row, *to = &job->to.row;
  for (int64_t row = begin; row < end; row++) {
    const uint8_t *source = pp_row_at(job->from, row);
    uint8_t *target = pp_row_at(&job->to, row);
    memcpy(target + to->values_at, source + from->values_at,
           (size_t)pp_value_bytes(to->format, to->dim));
    if (!pp_store_scaling(to, target, pp_load_scaling(from, source))) {
      pp_note_invalid(&job->invalid, row);
      return;
    }
  }
}

pp_status pp_cpu_repack(const pp_table *from, const pp_row_shape *to, const pp_array *out,
                        int64_t *invalid, pp_error *error) {
  repacking job = {from, {*out, *to, from->rows, 0}, PP_ALL_VALID};
  pp_for_ranges(pp_threads_for(out->length, PP_GRAIN_BYTES), from->rows, 1, repack_range, &job);
  *invalid = job.invalid;
  return PP_OK;
}
