// Offsets, which cut an array into segments.
#ifndef PP_DEVICE_SEGMENTS_H
#define PP_DEVICE_SEGMENTS_H

#include "device/operands.h"

// Offsets of any numeric dtype as int64: they start at 0, never decrease, and mark no segment
// longer than `longest`. `end` gets the last one. Release `offsets` afterwards, even on failure.
pp_status pp_as_offsets(const pp_array *array, int64_t longest, pp_array *offsets, int64_t *end,
                        pp_error *error);

// Likewise for offsets that must end at `length`. A null `given` leaves `offsets` blank.
pp_status pp_as_segments(const pp_array *given, int64_t length, pp_array *offsets, pp_error *error);

#endif
