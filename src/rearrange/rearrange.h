// Results that are elements in an order that their values have no say in.
#ifndef PP_REARRANGE_REARRANGE_H
#define PP_REARRANGE_REARRANGE_H

#include "core/array.h"

// Where the parts of a concatenation are. Both tables are on the CPU, whatever the parts' device.
typedef struct {
  const void **data;
  int64_t *offsets; // in the result; there is one more than there are parts
  int64_t count;
} pp_parts;

// What a backend does for this family, under the rules of device/backend.h.
// clang-format off
#define PP_BACKEND_rearrange(X)                                                                    \
  X(concat, const pp_parts *parts, const pp_array *out)                                            \
  X(reverse, const pp_array *a, const pp_array *out)                                               \
  /* There are at least two rows, and two columns. */                                              \
  X(transpose, const pp_array *a, int64_t width, const pp_array *out)                              \
  /* The argsort of the seed's random uint64s. There is at least one. */                           \
  X(permutation, uint64_t seed, int base, const pp_array *out)
// clang-format on

#endif
