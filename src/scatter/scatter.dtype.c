#include "scatter/cpu.h"

#include "cpu/address.h"

// A target that is larger than a near cache is fetched some positions ahead.
enum { CACHED_BYTES = 2 << 20, LOOKAHEAD = 32 };

// What lands outside the window goes to a spare element, so that it costs no branch.
PP_INLINE word *landing(pp_scatter_window window, int64_t position, word *spare) {
  uint64_t row = (uint64_t)position - (uint64_t)window.first_position;
  return pp_pick_address(row, (uint64_t)window.length, (uintptr_t)window.data + row * WIDTH,
                         (uintptr_t)spare);
}

PP_INLINE void apply_one(pp_scatter_op op, word *held, word value) {
  *held = (word)pp_scatter_combine(op, DTYPE, *held, value);
}

PP_INLINE void apply(pp_scatter_op op, pp_scatter_window window, const int64_t *positions,
                     const word *values, int64_t stride, int64_t count) {
  word spare = 0, *target = window.data;
  int64_t i = 0;
  if (window.length * WIDTH > CACHED_BYTES) {
    for (; i < count - LOOKAHEAD; i++, values += stride) {
      __builtin_prefetch(landing(window, positions[i + LOOKAHEAD], &spare), 1);
      apply_one(op, landing(window, positions[i], &spare), *values);
    }
  }
  // A branch is the faster for as long as nothing lands outside.
#pragma GCC unroll 4
  for (; i < count; i++, values += stride) {
    uint64_t row = (uint64_t)positions[i] - (uint64_t)window.first_position;
    if (row >= (uint64_t)window.length)
      break;
    apply_one(op, target + row, *values);
  }
  for (; i < count; i++, values += stride)
    apply_one(op, landing(window, positions[i], &spare), *values);
}

static void scatter(pp_scatter_op op, pp_scatter_window window, const int64_t *positions,
                    const void *values, int64_t stride, int64_t count) {
  if (op == PP_SCATTER_SET)
    apply(PP_SCATTER_SET, window, positions, values, stride, count);
  else if (op == PP_SCATTER_SUM)
    apply(PP_SCATTER_SUM, window, positions, values, stride, count);
  else if (op == PP_SCATTER_MIN)
    apply(PP_SCATTER_MIN, window, positions, values, stride, count);
  else
    apply(PP_SCATTER_MAX, window, positions, values, stride, count);
}

const pp_scatter_kernels PP_KERNEL(scatter) = {scatter};
