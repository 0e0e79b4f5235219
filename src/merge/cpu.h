#ifndef PP_MERGE_CPU_H
#define PP_MERGE_CPU_H

#include "cpu/threading.h"
#include "merge/merge.h"

typedef struct {
  pp_merging merging;
  void *out, *positions;
  int position_width; // 0 where there are none
} pp_merge_job;

typedef struct {
  const pp_array *a, *b;
  bool marks_paired;
  uint8_t *marks;
} pp_pairing_job;

// Each writes a range of its job's results, and stays within arrays that are not ascending too.
typedef struct {
  pp_range_task merge, mark_paired;
} pp_merge_kernels;

#endif
