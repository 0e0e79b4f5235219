#include "join/cpu.h"

#include "cpu/backend.h"
#include "cpu/isa.h"

// Rows, or pairs, that take about 100 microseconds.
enum { JOIN_GRAIN = 100000 };

PP_KERNELS(pp_join_kernels, join, avx2)

pp_status pp_cpu_extend_codes(const pp_array *codes, const pp_array *values, pp_key_span span,
                              const pp_array *out, pp_error *error) {
  pp_extension_job job = {codes, values, out, span};
  pp_for_elements(out->length, JOIN_GRAIN, join_kernels()->extend_codes, &job);
  return PP_OK;
}

pp_status pp_cpu_count_matches(const pp_joining *joining, const pp_array *counts, pp_error *error) {
  pp_matching_job job = {.joining = *joining, .tiles = counts};
  pp_for_ranges(pp_threads_for(joining->codes.length, JOIN_GRAIN), counts->length,
                PP_CHUNK / pp_join_tile(PP_CPU), join_kernels()->count_matches, &job);
  return PP_OK;
}

// Threads share out the pairs and not the rows, as one row may have most of them.
pp_status pp_cpu_write_matches(const pp_joining *joining, const pp_array *starts, const pp_array *i,
                               const pp_array *j, pp_error *error) {
  pp_matching_job job = {*joining, starts, i, j};
  pp_for_elements(i->length, JOIN_GRAIN, join_kernels()->write_matches, &job);
  return PP_OK;
}
