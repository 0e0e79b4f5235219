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
} pp_updates;

// Sums take and give elements' bits. An integer's may carry beyond its width.
PP_SHARED uint64_t pp_scatter_sum(pp_dtype dtype, uint64_t held, uint64_t value) {
  if (dtype == PP_FLOAT64)
    return pp_bits_of_double(pp_double_of_bits(held) + pp_double_of_bits(value));
  if (dtype == PP_FLOAT16)
    return pp_half_from_double((double)pp_half_to_float((uint16_t)held) +
                               pp_half_to_float((uint16_t)value));
  if (dtype != PP_FLOAT32)
    return held + value;
  uint32_t bits[2] = {(uint32_t)held, (uint32_t)value};
  float reals[2];
  memcpy(reals, bits, sizeof reals);
  reals[0] += reals[1];
  memcpy(bits, reals, sizeof bits);
  return bits[0];
}

PP_SHARED uint64_t pp_scatter_combine(pp_scatter_op op, pp_dtype dtype, uint64_t held,
                                      uint64_t value) {
  if (op == PP_SCATTER_SET)
    return value;
  if (op == PP_SCATTER_SUM)
    return pp_scatter_sum(dtype, held, value);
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
  /* The positions have been checked. On failure `target` is unchanged. */                         \
  X(scatter, const pp_array *target, const pp_array *positions, const pp_addressing *addressing,   \
    const pp_updates *updates)
// clang-format on

#endif
