// The checks of offsets and widths, which cut an array into segments.
#ifndef PP_DEVICE_SEGMENTS_H
#define PP_DEVICE_SEGMENTS_H

#include "core/segments.h"
#include "device/operands.h"

// Offsets of any numeric dtype as int64: they start at 0, never decrease, and mark no segment
// longer than `longest`. `offsets` comes in blank, and `end` gets the last one.
pp_status pp_as_offsets(const pp_array *array, int64_t longest, pp_array *offsets, int64_t *end,
                        pp_context *context);

// The part of pp_check_segments for offsets or a width.
pp_status pp_check_cuts(pp_segments *segments, int64_t length, pp_context *context);

// Checks that the segments cover `length` elements exactly. Offsets of another dtype are replaced
// by int64 in scratch.
static inline pp_status pp_check_segments(pp_segments *segments, int64_t length,
                                          pp_context *context) {
  return pp_is_whole_array(*segments) ? PP_OK : pp_check_cuts(segments, length, context);
}

#endif
