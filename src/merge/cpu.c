#include "merge/cpu.h"

#include "cpu/backend.h"
#include "cpu/isa.h"

// Elements that take about 100 microseconds to merge.
enum { MERGE_GRAIN = 100000 };

PP_KERNELS_BY_DTYPE(pp_merge_kernels, merge, avx2)

pp_status pp_cpu_merge(const pp_merging *merging, const pp_array *out, const pp_array *positions,
                       pp_error *error) {
  pp_merge_job job = {*merging, out->data, positions ? positions->data : NULL,
                      positions ? pp_width(positions->dtype) : 0};
  pp_for_elements(out->length, MERGE_GRAIN, merge_kernels(out->dtype)->merge, &job);
  return PP_OK;
}

pp_status pp_cpu_mark_paired(const pp_array *a, const pp_array *b, bool marks_paired,
                             const pp_array *marks, pp_error *error) {
  pp_pairing_job job = {a, b, marks_paired, marks->data};
  pp_for_elements(a->length, MERGE_GRAIN / 2, merge_kernels(a->dtype)->mark_paired, &job);
  return PP_OK;
}
