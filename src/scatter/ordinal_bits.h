#ifndef PP_SCATTER_ORDINAL_BITS_H
#define PP_SCATTER_ORDINAL_BITS_H

#include "core/dtype.h"

// An element's bits as a number that orders as its value does, with -0 below +0. Not for NaN.
PP_SHARED uint64_t pp_ordinal_bits(pp_dtype dtype, uint64_t bits) {
  const int top = 8 * pp_width(dtype) - 1;
  const uint64_t sign = UINT64_C(1) << top;
  if (pp_is_float(dtype))
    return bits ^ (sign | (-(bits >> top) & (sign - 1)));
  return pp_is_signed_integer(dtype) ? bits ^ sign : bits;
}

#endif
