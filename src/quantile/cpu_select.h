// Finds the quantiles of one segment by partitioning its keys.
#ifndef PP_QUANTILE_CPU_SELECT_H
#define PP_QUANTILE_CPU_SELECT_H

#include "quantile/cpu.h"

typedef struct {
  const pp_quantile_kernels *kernels;
  int width, key_width;
  const pp_quantile_target *targets;
  int target_count;
  int64_t segment;
  const char *elements;
  int64_t count; // at least 1
  char *keys;    // room for one an element
  int threads;
  bool skips_nans;
} pp_selection;

// Some of a segment's elements, which have consecutive ranks.
typedef struct {
  const char *elements;
  char *keys; // room for theirs, which may be the elements' own
  int64_t count, first_rank;
} pp_candidates;

// The candidates must hold the ranks of all the selection's targets. False, and no result is given,
// if there is a NaN among them that is not skipped, or nothing else.
bool pp_select_quantiles(const pp_selection *selection, pp_candidates candidates);

static inline void pp_give_to_all(const pp_quantile_target *targets, int count, int64_t segment,
                                  double value) {
  for (int nth = 0; nth < count; nth++)
    targets[nth].results[segment] = value;
}

#endif
