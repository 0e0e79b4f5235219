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

// Gives the element's new bits. False if that is a total which has wrapped, and must not.
PP_INLINE bool combine(pp_scatter_op op, word held, word value, word *result) {
#if !IS_FLOAT
  if (pp_has_wide_totals(op, DTYPE))
    return !__builtin_add_overflow((element)held, (element)value, (element *)result);
#endif
  *result = (word)pp_scatter_combine(op, DTYPE, held, value);
  return true;
}

// Leaves a total that would wrap as it is, which takes only a branch.
PP_INLINE bool try_to_apply(pp_scatter_op op, word *held, word value) {
  word result;
  if (!combine(op, *held, value, &result))
    return false;
  *held = result;
  return true;
}

PP_INLINE bool apply(pp_scatter_op op, pp_scatter_window window, const int64_t *positions,
                     const word *values, int64_t stride, int64_t count) {
  word spare = 0, *target = window.data;
  int64_t i = 0;
  if (window.length * WIDTH > CACHED_BYTES) {
    for (; i < count - LOOKAHEAD; i++, values += stride) {
      __builtin_prefetch(landing(window, positions[i + LOOKAHEAD], &spare), 1);
      if (!try_to_apply(op, landing(window, positions[i], &spare), *values))
        break;
      if (pp_has_wide_totals(op, DTYPE))
        spare = 0; // so that it never wraps
    }
  }
  // Branches are the faster for as long as nothing lands outside, and nothing wraps.
#pragma GCC unroll 4
  for (; i < count; i++, values += stride) {
    uint64_t row = (uint64_t)positions[i] - (uint64_t)window.first_position;
    if (row >= (uint64_t)window.length || !try_to_apply(op, target + row, *values))
      break;
  }
  bool has_wrapped = false;
  for (; i < count; i++, values += stride) {
    word *held = landing(window, positions[i], &spare);
    has_wrapped |= !combine(op, *held, *values, held);
    if (pp_has_wide_totals(op, DTYPE))
      spare = 0;
  }
  return has_wrapped;
}

static bool scatter(pp_scatter_op op, pp_scatter_window window, const int64_t *positions,
                    const void *values, int64_t stride, int64_t count) {
  if (op == PP_SCATTER_SET)
    return apply(PP_SCATTER_SET, window, positions, values, stride, count);
  if (op == PP_SCATTER_SUM && (!IS_FLOAT || WIDTH == 8))
    return apply(PP_SCATTER_SUM, window, positions, values, stride, count);
  if (op == PP_SCATTER_MIN)
    return apply(PP_SCATTER_MIN, window, positions, values, stride, count);
  return apply(PP_SCATTER_MAX, window, positions, values, stride, count);
}

const pp_scatter_kernels PP_KERNEL(scatter) = {scatter};
