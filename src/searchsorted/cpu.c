#include "searchsorted/cpu.h"

#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/threading.h"

// The values that are searched for together, so that their cache misses overlap.
enum { GROUP = 256, SEARCH_GRAIN = 10000 };

PP_KERNELS_BY_DTYPE(pp_searchsorted_kernels, searchsorted)

typedef struct {
  const pp_array *sorted, *values, *out;
  pp_insertion_rule rule;
} search;

// Needles of either side are searched for apart.
static void search_other_dtype(const search *job, const pp_array *values, int64_t *before) {
  const pp_array *sorted = job->sorted;
  const int width = pp_width(sorted->dtype);
  pp_element needles[2][GROUP];
  int64_t counts[2] = {0}, found[2][GROUP];
  bool sides[GROUP];
  for (int64_t i = 0; i < values->length; i++) {
    pp_needle needle = pp_needle_for(pp_scalar_load(values->dtype, values->data, i), sorted->dtype,
                                     job->rule.after_equals);
    int side = sides[i] = needle.after_equals;
    before[i] = counts[side]++;
    pp_store_bits(width, needles[side], before[i], needle.element.u64);
  }
  for (int side = 0; side < 2; side++)
    searchsorted_kernels(sorted->dtype)
        ->count_before(sorted, needles[side], counts[side], side, found[side]);
  for (int64_t i = 0; i < values->length; i++)
    before[i] = found[sides[i]][before[i]];
}

static void search_range(void *context, int64_t begin, int64_t end) {
  const search *job = context;
  const pp_array *sorted = job->sorted;
  const int64_t first = job->rule.first;
  const int out_width = pp_width(job->out->dtype);
  for (int64_t at = begin; at < end; at += GROUP) {
    pp_array values = pp_array_view(job->values, at, pp_min(GROUP, end - at));
    int64_t before[GROUP];
    if (values.dtype == sorted->dtype)
      searchsorted_kernels(sorted->dtype)
          ->count_before(sorted, values.data, values.length, job->rule.after_equals, before);
    else
      search_other_dtype(job, &values, before);
    void *out = pp_array_at(job->out, at);
    for (int64_t i = 0; i < values.length; i++)
      pp_store_bits(out_width == 4 ? 4 : 8, out, i, (uint64_t)(first + before[i]));
  }
}

pp_status pp_cpu_searchsorted(const pp_array *sorted, const pp_array *values,
                              pp_insertion_rule rule, const pp_array *out, pp_error *error) {
  search job = {sorted, values, out, rule};
  pp_for_ranges(pp_threads_for(values->length, SEARCH_GRAIN), values->length, GROUP, search_range,
                &job);
  return PP_OK;
}
