// Offsets, which cut an array into segments.
#ifndef PP_DEVICE_SEGMENTS_H
#define PP_DEVICE_SEGMENTS_H

#include "device/operands.h"

// Offsets of any numeric dtype as int64: they start at 0, never decrease, and mark no segment
// longer than `longest`. `offsets` comes in blank, and `end` gets the last one.
pp_status pp_as_offsets(const pp_array *array, int64_t longest, pp_array *offsets, int64_t *end,
                        pp_context *context);

// Likewise for offsets that must end at `length`. A null `given` leaves `offsets` blank.
pp_status pp_as_segments(const pp_array *given, int64_t length, pp_array *offsets,
                         pp_context *context);

#endif
