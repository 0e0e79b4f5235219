// How many threads a job deserves, after FBGEMM's rule for embedding tables.
#ifndef PP_THREADING_THREADING_H
#define PP_THREADING_THREADING_H

#include "core/common.h"

enum { PP_DEFAULT_TABLES_PER_THREAD = 16, PP_MAX_THREADS = 1024 };

// `per_thread` is at least 1.
static inline int64_t pp_calculate_num_threads(int64_t work, int64_t cap, int64_t per_thread) {
  if (work <= 1 || cap <= 1)
    return 1;
  return pp_max(1, pp_min(work / per_thread, cap));
}

#endif
