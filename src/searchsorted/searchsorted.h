// A value of any dtype is searched for as an element of the sorted array's own, and exactly so.
#ifndef PP_SEARCHSORTED_SEARCHSORTED_H
#define PP_SEARCHSORTED_SEARCHSORTED_H

#include "core/array.h"
#include "core/scalar.h"

typedef struct {
  bool after_equals;   // the side is "right"
  int64_t first;       // the position before every element
  bool puts_nan_first; // a value that is NaN gets that position
} pp_insertion_rule;

// Each value is searched for in one segment of the array, which need only ascend within those. A
// value that goes before all of its segment gets the rule's first position, as does a NaN.
typedef struct {
  pp_array codes;         // of the values: each one's segment, as int32 or int64
  const int64_t *offsets; // null where the whole array is searched
} pp_search_segments;

// Whether `a` is below `b` (-1), equal to it (0) or above it (1). Neither is a float.
PP_SHARED int pp_order_wholes(pp_scalar a, pp_scalar b) {
  bool a_is_huge = a.kind == PP_SCALAR_UINT, b_is_huge = b.kind == PP_SCALAR_UINT;
  if (a_is_huge != b_is_huge)
    return a_is_huge ? 1 : -1;
  return (a.integer > b.integer) - (a.integer < b.integer);
}

// Likewise for any two numbers, by their exact values, with NaN last.
PP_SHARED int pp_order_numbers(pp_scalar a, pp_scalar b) {
  double x = pp_scalar_to_double(a), y = pp_scalar_to_double(b);
  if (x != x || y != y)
    return (x != x) - (y != y);
  if (x != y || (a.kind == PP_SCALAR_FLOAT && b.kind == PP_SCALAR_FLOAT))
    return (x > y) - (x < y);
  // An integer may have been rounded to the other's value, which only as 2^64 is no integer.
  if (!pp_scalar_make_integer(&a, PP_EXACT))
    return 1;
  return pp_scalar_make_integer(&b, PP_EXACT) ? pp_order_wholes(a, b) : -1;
}

typedef struct {
  pp_element element;
  bool after_equals;
} pp_needle;

// The needle is a neighbour of `value` in the dtype, so no element lies between the two: only the
// needle's equals are in doubt, and they fall on the side of `value` that it does.
PP_SHARED pp_needle pp_needle_for(pp_scalar value, pp_dtype dtype, pp_insertion_rule rule) {
  pp_needle needle;
  needle.element.u64 = 0;
  if (rule.puts_nan_first && value.kind == PP_SCALAR_FLOAT && value.real != value.real) {
    value = pp_float_scalar(-INFINITY);
    rule.after_equals = false;
  }
  if (!pp_scalar_store(dtype, &needle.element, 0, value, PP_TRUNCATE)) {
    bool is_below = pp_scalar_to_double(value) < 0;
    pp_store_bits(pp_width(dtype), &needle.element, 0,
                  is_below ? (uint64_t)pp_lowest_integer(dtype) : pp_highest_integer(dtype));
  }
  int order = pp_order_numbers(pp_scalar_load(dtype, &needle.element, 0), value);
  needle.after_equals = order == 0 ? rule.after_equals : order < 0;
  return needle;
}

// What a backend does for this family, under the rules of device/backend.h.
// clang-format off
#define PP_BACKEND_searchsorted(X)                                                                 \
  /* The dtypes may differ, but either both are bool or neither is. */                             \
  X(searchsorted, const pp_array *sorted, const pp_array *values, pp_insertion_rule rule,          \
    const pp_search_segments *segments, const pp_array *out)
// clang-format on

#endif
