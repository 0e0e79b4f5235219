// Two ascending arrays as one, in the order of sort/sort.h and with `a`'s elements first among
// equals. Both backends cut the work by merge path (Odeh, Green, Mwassi, Shmueli and Birk, 2012):
// a binary search finds how many of the first n results come from each input.
#ifndef PP_MERGE_MERGE_H
#define PP_MERGE_MERGE_H

#include "core/array.h"

typedef struct {
  const pp_array *a, *b; // of one dtype, and ascending
  int base;              // the position of `a`'s first element; those of `b` follow its last
} pp_merging;

// What a backend does for this family, under the rules of device/backend.h.
// clang-format off
#define PP_BACKEND_merge(X)                                                                        \
  /* `positions` may be null. */                                                                   \
  X(merge, const pp_merging *merging, const pp_array *out, const pp_array *positions)              \
  /* The nth copy of a value in `a` is paired with its nth copy in `b`, if there is one. The bool  \
     `marks` are true for those of `a` that are paired, or else for the others. */                 \
  X(mark_paired, const pp_array *a, const pp_array *b, bool marks_paired, const pp_array *marks)
// clang-format on

#endif
