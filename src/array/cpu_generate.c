#include "array/cpu_generate.h"

#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/threading.h"

enum { RANGE_GRAIN = 200000, RANDOM_GRAIN = 30000 };

PP_KERNELS(pp_generate_kernels, generate, avx512)

typedef struct {
  const pp_array *out;
  uint64_t pattern;
  const pp_range *range;
  const pp_random *random;
} generation;

static void fill_range(void *context, int64_t begin, int64_t end) {
  const generation *job = context;
  pp_array part = pp_array_view(job->out, begin, end - begin);
  generate_kernels()->fill(job->pattern, part.data, pp_array_bytes(&part));
}

pp_status pp_cpu_fill(pp_element value, const pp_array *out, pp_error *error) {
  generation job = {.out = out};
  size_t width = (size_t)pp_width(out->dtype);
  for (size_t at = 0; at < sizeof job.pattern; at += width)
    memcpy((char *)&job.pattern + at, &value, width);
  pp_for_elements(out->length, PP_GRAIN_BYTES / (int64_t)width, fill_range, &job);
  return PP_OK;
}

void pp_draw(uint64_t seed, int64_t first, int64_t count, pp_batch *draws) {
  generate_kernels()->draw(seed, first, count, draws);
}

static void generate_range(void *context, int64_t begin, int64_t end) {
  const generation *job = context;
  pp_dtype dtype = job->out->dtype;
  bool reals = pp_is_float(dtype);
  // Only narrower dtypes need a cast.
  const bool is_direct = pp_width(dtype) == 8;
  pp_batch draws, batch;
  for (int64_t at = begin; at < end; at += PP_BATCH) {
    int64_t count = pp_min(PP_BATCH, end - at);
    void *to = is_direct ? pp_array_at(job->out, at) : &batch;
    if (job->range) {
      generate_kernels()->range(job->range, reals, at, count, to);
    } else {
      pp_draw(job->random->seed, at, count, &draws);
      generate_kernels()->random(job->random, reals, at, count, &draws, to);
    }
    if (!is_direct)
      pp_caster(reals ? PP_FLOAT64 : PP_INT64, dtype)(&batch, count, pp_array_at(job->out, at));
  }
}

pp_status pp_cpu_range(const pp_range *range, const pp_array *out, pp_error *error) {
  generation job = {.out = out, .range = range};
  pp_for_elements(out->length, RANGE_GRAIN, generate_range, &job);
  return PP_OK;
}

pp_status pp_cpu_random(const pp_random *random, const pp_array *out, pp_error *error) {
  generation job = {.out = out, .random = random};
  pp_for_elements(out->length, RANDOM_GRAIN, generate_range, &job);
  return PP_OK;
}
