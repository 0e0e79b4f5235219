#ifndef PP_CPU_ADDRESS_H
#define PP_CPU_ADDRESS_H

#include "cpu/kernel.h"

// `inside` if `row` is below `rows`, else `outside`. The empty assembly makes the compiler work
// `inside` out first, and so choose with a conditional move rather than a branch.
PP_INLINE void *pp_pick_address(uint64_t row, uint64_t rows, uintptr_t inside, uintptr_t outside) {
  __asm__("" : "+r"(inside), "+r"(outside));
  uintptr_t picked = row < rows ? inside : outside;
  __asm__("" : "+r"(picked));
  return (void *)picked; // NOLINT(performance-no-int-to-ptr): `inside` may be no valid pointer
}

#endif
