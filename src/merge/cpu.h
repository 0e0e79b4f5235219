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
  // Writes a range of a pp_merge_job's results. It stays within the arrays even if they are not
  // ascending.
  pp_range_task merge;
} pp_merge_kernels;

#endif
