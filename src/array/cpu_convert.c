#include "array/cpu_convert.h"

#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/move.h"
#include "cpu/threading.h"

enum { CONVERT_GRAIN = 200000 };

PP_KERNELS_BY_DTYPE(pp_convert_kernels, convert, avx512)

pp_cast_kernel pp_caster(pp_dtype from, pp_dtype to) {
  return convert_kernels(from)->cast_to[to];
}

bool pp_checked_cast(pp_dtype source, const void *from, int64_t count, pp_dtype dtype, void *to,
                     pp_rounding rounding) {
  if (dtype == PP_BOOL || (source == PP_FLOAT16 && pp_is_float(dtype))) {
    pp_caster(source, dtype)(from, count, to);
    return true;
  }
  if (source != PP_FLOAT16)
    return convert_kernels(source)->checked_cast(from, count, dtype, to, rounding);
  float floats[PP_BATCH];
  pp_caster(PP_FLOAT16, PP_FLOAT32)(from, count, floats);
  return convert_kernels(PP_FLOAT32)->checked_cast(floats, count, dtype, to, rounding);
}

static const void *read_as(pp_dtype dtype, const pp_array *array, int64_t first, int64_t count,
                           void *room) {
  if (array->dtype == dtype)
    return pp_array_at(array, first);
  pp_caster(array->dtype, dtype)(pp_array_at(array, first), count, room);
  return room;
}

const double *pp_read_reals(const pp_array *array, int64_t first, int64_t count, pp_batch *room) {
  return read_as(PP_FLOAT64, array, first, count, room->reals);
}

const int64_t *pp_read_integers(const pp_array *array, int64_t first, int64_t count,
                                pp_batch *room) {
  return read_as(array->dtype == PP_UINT64 ? PP_UINT64 : PP_INT64, array, first, count,
                 room->integers);
}

const float *pp_read_floats(const pp_array *array, int64_t first, int64_t count, float *room) {
  return read_as(PP_FLOAT32, array, first, count, room);
}

typedef struct {
  const pp_array *from, *to;
  pp_rounding rounding;
  _Atomic int64_t invalid;
} conversion;

static bool convert_batch(const conversion *job, int64_t first, int64_t count) {
  return pp_checked_cast(job->from->dtype, pp_array_at(job->from, first), count, job->to->dtype,
                         pp_array_at(job->to, first), job->rounding);
}

static void convert_range(void *context, int64_t begin, int64_t end) {
  conversion *job = context;
  for (int64_t at = begin; at < end; at += PP_BATCH) {
    if (convert_batch(job, at, pp_min(PP_BATCH, end - at)))
      continue;
    // With a bound, as the input may have changed since.
    const int64_t last = pp_min(at + PP_BATCH, end) - 1;
    while (at < last &&
           pp_scalar_store(job->to->dtype, job->to->data, at,
                           pp_scalar_load(job->from->dtype, job->from->data, at), job->rounding))
      at++;
    pp_note_invalid(&job->invalid, at);
    return;
  }
}

pp_status pp_cpu_convert(const pp_array *from, const pp_array *to, pp_rounding rounding,
                         int64_t *invalid, pp_error *error) {
  conversion job = {from, to, rounding, PP_ALL_VALID};
  pp_for_elements(from->length, CONVERT_GRAIN, convert_range, &job);
  *invalid = job.invalid;
  return PP_OK;
}

static void copy_range(void *context, int64_t begin, int64_t end) {
  const conversion *job = context;
  pp_array part = pp_array_view(job->from, begin, end - begin);
  pp_move_bytes(pp_array_at(job->to, begin), part.data, pp_array_bytes(&part));
}

pp_status pp_cpu_copy(const pp_array *from, const pp_array *to, pp_error *error) {
  conversion job = {.from = from, .to = to};
  pp_for_elements(from->length, PP_GRAIN_BYTES / pp_width(from->dtype), copy_range, &job);
  return PP_OK;
}
