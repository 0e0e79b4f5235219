// The order of elements, as signed integers of their own width. There are two such mappings:
//
// - A *key* can be turned back into its element, so sorting keys sorts values. Its flaw is that -0
//   and +0 get different keys, as do NaNs.
// - An *ordinal* is equal just where elements tie, which is what a stable sort of positions needs.
//
// Both ascend in the direction that was asked for, and put every NaN last.
#ifndef PP_SORT_SORT_H
#define PP_SORT_SORT_H

#include "core/segments.h"

// The masks are sign-extended, so they may be cut to any width that holds an element.
typedef struct {
  pp_dtype dtype;
  int64_t flip;      // the bits to invert first
  int64_t magnitude; // for floats: all bits but the sign
  int64_t infinity;  // for floats
} pp_ordering;

PP_SHARED pp_ordering pp_plan_ordering(pp_dtype dtype, bool descending) {
  int64_t magnitude = INT64_MAX >> (64 - 8 * pp_width(dtype)), sign = ~magnitude;
  pp_ordering ordering = {dtype, descending ? sign : 0, magnitude, 0};
  if (pp_is_float(dtype))
    ordering.infinity = (int64_t)pp_infinity_bits(dtype);
  else
    ordering.flip = (pp_is_signed_integer(dtype) ? 0 : sign) ^ (descending ? -1 : 0);
  return ordering;
}

// How many NaNs have a given sign. Taking this off a float's key wraps the negative ones to the
// top.
PP_SHARED int64_t pp_nan_patterns(const pp_ordering *ordering) {
  return ordering->magnitude - ordering->infinity;
}

// That of the plain quiet NaN, which ends in as many zero bits as any.
PP_SHARED int64_t pp_nan_ordinal(const pp_ordering *ordering) {
  return ordering->infinity + pp_nan_patterns(ordering) / 2 + 1;
}

// `bits` is sign-extended.
PP_SHARED int64_t pp_ordinal_of(const pp_ordering *ordering, int64_t bits) {
  int64_t flipped = (ordering->dtype == PP_BOOL ? bits != 0 : bits) ^ ordering->flip;
  if (!pp_is_float(ordering->dtype))
    return flipped;
  int64_t magnitude = bits & ordering->magnitude;
  if (magnitude > ordering->infinity)
    return pp_nan_ordinal(ordering);
  return flipped < 0 ? -magnitude : magnitude;
}

// The bits needed to write every number up to `highest`.
static inline int pp_bits_for(uint64_t highest) {
  return highest ? 64 - __builtin_clzll(highest) : 0;
}

typedef struct {
  pp_ordering ordering;
  const pp_array *values;
  pp_segments segments;
  int base;
} pp_sorting;

// What a backend does for this family, under the rules of device/backend.h.
// Positions count from `base` at the start of the whole array.
// clang-format off
#define PP_BACKEND_sort(X)                                                                         \
  /* The element at fault is one that a sort would put before the one before it. `offsets` is      \
     null for a whole array. */                                                                    \
  X(check_ascending, const pp_array *values, const pp_array *offsets, int64_t *invalid)            \
  /* `out` may be the values. */                                                                   \
  X(sort, const pp_sorting *sorting, const pp_array *out)                                          \
  X(argsort, const pp_sorting *sorting, const pp_array *positions)                                 \
  /* The offsets of segments that are cut to at most `k` elements each. */                         \
  X(shorten_segments, pp_bounds bounds, int64_t k, const pp_array *shortened)                      \
  /* The first `k` of each sorted segment. `shortened` is from above, or null for a whole          \
     array. */                                                                                     \
  X(topk, const pp_sorting *sorting, int64_t k, const pp_array *shortened, const pp_array *out,    \
    const pp_array *positions)
// clang-format on

#endif
