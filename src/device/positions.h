// Results that hold positions, which `out` may take in any 32- or 64-bit integer dtype.
#ifndef PP_DEVICE_POSITIONS_H
#define PP_DEVICE_POSITIONS_H

#include "device/operands.h"

// Kernels write to `target`: the result itself, or int64 scratch where a position might not fit.
typedef struct {
  pp_array *result;
  const char *name; // "out" if null
  pp_array *target;
  bool may_be_longer; // as in pp_prepare_longer_result
} pp_positions;

// `lowest` and `highest` bound the positions.
pp_status pp_prepare_positions(pp_positions *positions, int64_t length, int device, int64_t lowest,
                               int64_t highest, pp_context *context);

// Once the target is written, moves it to the result if it is scratch.
pp_status pp_finish_positions(const pp_positions *positions, pp_context *context);

#endif
