#ifndef PP_CPU_ADDRESS_H
#define PP_CPU_ADDRESS_H

#include "cpu/kernel.h"

// `inside` if `row` is below `rows`, else `outside`. It goes by a mask that the empty assembly
// hides, as GCC turns a choice near the end of a loop into a branch.
PP_INLINE void *pp_pick_address(uint64_t row, uint64_t rows, uintptr_t inside, uintptr_t outside) {
  uintptr_t mask = -(uintptr_t)(row < rows);
  __asm__("" : "+r"(mask));
  const uintptr_t picked = outside + ((inside - outside) & mask);
  return (void *)picked; // NOLINT(performance-no-int-to-ptr): `inside` may be no valid pointer
}

#endif
