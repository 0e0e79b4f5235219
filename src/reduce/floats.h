// What the kernels of reductions and of scans both do with floats.
#ifndef PP_REDUCE_FLOATS_H
#define PP_REDUCE_FLOATS_H

#include "core/scalar.h"
#include "cpu/simd/simd.h"

// pp_lesser_real in each lane, of 4 or 8 bytes.
PP_INLINE pp_bytes pp_lesser_lanes(pp_bytes a, pp_bytes b, size_t width) {
  if (width == 4)
    return (pp_bytes)((pp_int32s)pp_min_floats((pp_floats)a, (pp_floats)b) |
                      (pp_int32s)pp_min_floats((pp_floats)b, (pp_floats)a));
  return (pp_bytes)((pp_uint64s)pp_min_doubles((pp_doubles)a, (pp_doubles)b) |
                    (pp_uint64s)pp_min_doubles((pp_doubles)b, (pp_doubles)a));
}

// Negative unless the bits `size` are of 0, or of a number from 2^-power to 2^power. With no
// comparison, this takes vectors on any instruction set.
#define PP_EXCESS(size, one, unit, power)                                                          \
  (((one) + (power) * (unit) - (size)) | (((size) - ((one) - (power) * (unit))) & -(size)))

PP_INLINE int64_t pp_excess_of(double value, int64_t power) {
  const int64_t size = (int64_t)pp_bits_of_double(value) & INT64_MAX, unit = INT64_C(1) << 52;
  return PP_EXCESS(size, 1023 * unit, unit, power);
}

#endif
