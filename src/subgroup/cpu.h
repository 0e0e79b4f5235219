#ifndef PP_SUBGROUP_CPU_H
#define PP_SUBGROUP_CPU_H

#include "core/dtype.h"
#include "subgroup/subgroup.h"

typedef struct {
  pp_vote vote;
  int ballot_words; // per subgroup, from the size that the caller named
  pp_dtype dtype;
  const void *values;    // null for elect
  const uint8_t *active; // may be null
  void *out;
} pp_voting;

typedef struct {
  // Holds the vote in subgroups `begin` to `end` - 1.
  void (*vote)(const pp_voting *job, int64_t begin, int64_t end);
} pp_subgroup_kernels;

#endif
