// Lists with integers beyond 2^53. float64 would round them and int64 would wrap, so where a call
// has both them and floats, a sum is int64's if it cannot wrap, and all other arithmetic float64's.
#ifndef PP_LUA_WIDE_H
#define PP_LUA_WIDE_H

#include "lua/arguments.h"

// Both are infinite if there is anything but whole numbers.
typedef struct {
  double largest, total;
} pp_magnitudes;

// Of a list's own copy, or if that is null, of a single value. nil is 0.
pp_magnitudes pp_measure_wholes(pp_call *c, const pp_array *list, pp_argument value);

// Whether int64 holds a sum of that magnitude, with room for the roundings in measuring it.
static inline bool pp_cannot_wrap(double magnitude) {
  return magnitude < 0x1p63 * (1 - 0x1p-20);
}

// Turns a list's own copy of numbers into int64, uint64 or float64 in place. False, with nothing
// changed, if an integer dtype cannot hold them all.
bool pp_retype_list(pp_array *list, pp_dtype dtype);

// Makes such a copy of whole numbers fit for a value beyond 2^53 that joins them.
void pp_make_room_for(pp_call *c, pp_argument value, pp_array *list);

#endif
