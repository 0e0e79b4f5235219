// An array's memory, from the backend of its device.
#ifndef PP_DEVICE_ARRAY_H
#define PP_DEVICE_ARRAY_H

#include "core/array.h"

// Gives a blank array memory of its own, not cleared. On failure it stays blank.
pp_status pp_array_allocate(pp_array *array, pp_dtype dtype, int64_t length, int device,
                            pp_error *error);

// Gives back what the array owns, and leaves it blank.
void pp_array_release(pp_array *array);

// Releases the array, which then takes over `newer`. That is left blank.
static inline void pp_array_replace(pp_array *array, pp_array *newer) {
  pp_array_release(array);
  *array = pp_array_take(newer);
}

#endif
