// What a scattered value does to the element that it lands on.
#ifndef PP_SCATTER_SCATTER_H
#define PP_SCATTER_SCATTER_H

#include "gather/gather.h"
#include "scatter/ordinal_bits.h"

typedef enum { PP_SCATTER_SET, PP_SCATTER_SUM, PP_SCATTER_MIN, PP_SCATTER_MAX } pp_scatter_op;

typedef struct {
  pp_scatter_op op;
  const void *values; // in the target's dtype, one for each position; or null for `value`
  pp_element value;
  uint64_t seed; // for any hash table of the positions
} pp_updates;

// Each starts as PP_ALL_VALID.
typedef struct {
  int64_t position; // the index of the first that is out of range
  int64_t total;    // that of the first element of the target that cannot hold its total
} pp_scatter_faults;

// Whether the totals are kept in more bits than the target has. A float's is then rounded once, and
// an integer's must fit.
PP_SHARED bool pp_has_wide_totals(pp_scatter_op op, pp_dtype dtype) {
  return op == PP_SCATTER_SUM && pp_width(dtype) < 8;
}

// Takes and gives elements' bits. A sum is of float64 or of integers, and may carry beyond a width.
PP_SHARED uint64_t pp_scatter_combine(pp_scatter_op op, pp_dtype dtype, uint64_t held,
                                      uint64_t value) {
  if (op == PP_SCATTER_SET)
    return value;
  if (op == PP_SCATTER_SUM && dtype == PP_FLOAT64)
    return pp_bits_of_double(pp_double_of_bits(held) + pp_double_of_bits(value));
  if (op == PP_SCATTER_SUM)
    return held + value;
  uint64_t old_ordinal = pp_ordinal_bits(dtype, held), new_ordinal = pp_ordinal_bits(dtype, value);
  uint64_t extreme =
      (op == PP_SCATTER_MIN ? new_ordinal < old_ordinal : new_ordinal > old_ordinal) ? value : held;
  const uint64_t magnitude = pp_magnitude_bits(dtype), infinity = pp_infinity_bits(dtype);
  if ((held & magnitude) > infinity)
    return held;
  return (value & magnitude) > infinity ? value : extreme;
}

// What a backend does for this family, under the rules of device/backend.h.
// clang-format off
#define PP_BACKEND_scatter(X)                                                                      \
  /* Checks the positions too. After a fault, or a failure, `target` is unchanged. */              \
  X(scatter, const pp_array *target, const pp_array *positions, const pp_addressing *addressing,   \
    const pp_updates *updates, pp_scatter_faults *faults)
// clang-format on

#endif
