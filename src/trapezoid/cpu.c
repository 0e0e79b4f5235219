#include "trapezoid/cpu.h"

#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/threading.h"

enum { PAIRS_GRAIN = 200000, UNRAVEL_GRAIN = 20000, RAVEL_GRAIN = 60000 };

PP_KERNELS(pp_trapezoid_kernels, trapezoid, avx512)

pp_status pp_cpu_trapezoid_totals(const pp_array *offsets, int64_t height, const pp_array *totals,
                                  int64_t *invalid, pp_error *error) {
  const int64_t *offset = offsets->data;
  int64_t *total = totals->data;
  int64_t sum = total[0] = 0;
  *invalid = PP_ALL_VALID;
  for (int64_t at = 1; at < offsets->length; at++) {
    if (__builtin_add_overflow(sum, pp_trapezoid_area(offset[at] - offset[at - 1], height), &sum)) {
      *invalid = at;
      break;
    }
    total[at] = sum;
  }
  return PP_OK;
}

typedef struct {
  const pp_pair_window *window;
  const pp_array *i, *j;
} listing;

static void list_range(void *context, int64_t begin, int64_t end) {
  const listing *job = context;
  trapezoid_kernels()->pairs(job->window, job->window->first + begin, end - begin,
                             pp_array_at(job->i, begin), pp_array_at(job->j, begin),
                             pp_width(job->i->dtype), pp_width(job->j->dtype));
}

pp_status pp_cpu_trapezoid_pairs(const pp_pair_window *window, const pp_array *i, const pp_array *j,
                                 pp_error *error) {
  listing job = {window, i, j};
  pp_for_elements(i->length, PAIRS_GRAIN, list_range, &job);
  return PP_OK;
}

typedef struct {
  pp_array i, j, k;
  int64_t n;
  int base;
  _Atomic int64_t *invalid;
} numbering;

static void unravel_range(void *context, int64_t begin, int64_t end) {
  const numbering job = *(numbering *)context;
  for (int64_t at = begin; at < end; at++) {
    int64_t k = ((const int64_t *)job.k.data)[at];
    if (!pp_is_pair_number(k, job.n, job.base)) {
      pp_note_invalid(job.invalid, at);
      return;
    }
    pp_pair pair = pp_unravel(k - job.base, job.n);
    pp_store_bits(pp_width(job.i.dtype), job.i.data, at, (uint64_t)(pair.i + job.base));
    pp_store_bits(pp_width(job.j.dtype), job.j.data, at, (uint64_t)(pair.j + job.base));
  }
}

pp_status pp_cpu_unravel(const pp_array *k, int64_t n, int base, const pp_array *i,
                         const pp_array *j, int64_t *invalid, pp_error *error) {
  _Atomic int64_t first_invalid = PP_ALL_VALID;
  numbering job = {*i, *j, *k, n, base, &first_invalid};
  pp_for_elements(k->length, UNRAVEL_GRAIN, unravel_range, &job);
  *invalid = first_invalid;
  return PP_OK;
}

static void ravel_range(void *context, int64_t begin, int64_t end) {
  const numbering job = *(numbering *)context;
  for (int64_t at = begin; at < end; at++) {
    int64_t i = ((const int64_t *)job.i.data)[job.i.length == 1 ? 0 : at];
    int64_t j = ((const int64_t *)job.j.data)[job.j.length == 1 ? 0 : at];
    if (!pp_is_pair(i, j, job.n, job.base)) {
      pp_note_invalid(job.invalid, at);
      return;
    }
    int64_t k = pp_ravel((pp_pair){i - job.base, j - job.base}, job.n);
    pp_store_bits(pp_width(job.k.dtype), job.k.data, at, (uint64_t)(k + job.base));
  }
}

pp_status pp_cpu_ravel(const pp_array *i, const pp_array *j, int64_t n, int base, const pp_array *k,
                       int64_t *invalid, pp_error *error) {
  _Atomic int64_t first_invalid = PP_ALL_VALID;
  numbering job = {*i, *j, *k, n, base, &first_invalid};
  pp_for_elements(k->length, RAVEL_GRAIN, ravel_range, &job);
  *invalid = first_invalid;
  return PP_OK;
}
