// A thread's floating-point modes: how it rounds, what traps, and whether subnormals count as zero.
// Every call reads them, which fegetenv is too slow for.
#ifndef PP_CPU_SIMD_FLOAT_MODES_H
#define PP_CPU_SIMD_FLOAT_MODES_H

#include "core/common.h"

// The build turns fast math off, but a wrapper around the compiler may have the last word.
#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__
#error "parprim cannot be built with -ffast-math or -ffinite-math-only"
#endif

#if defined(__x86_64__)

enum { PP_DEFAULT_FLOAT_MODES = 0x1f80 };

static inline uint64_t pp_float_modes(void) {
  enum { EXCEPTION_FLAGS = 0x3f };
  return __builtin_ia32_stmxcsr() & ~(unsigned)EXCEPTION_FLAGS;
}

static inline void pp_set_float_modes(uint64_t modes) {
  __builtin_ia32_ldmxcsr((unsigned)modes);
}

#elif defined(__aarch64__)

enum { PP_DEFAULT_FLOAT_MODES = 0 };

static inline uint64_t pp_float_modes(void) {
  uint64_t modes;
  __asm__ volatile("mrs %0, fpcr" : "=r"(modes));
  return modes;
}

static inline void pp_set_float_modes(uint64_t modes) {
  __asm__ volatile("msr fpcr, %0" : : "r"(modes));
}

#else

#include <fenv.h>

enum { PP_DEFAULT_FLOAT_MODES = FE_TONEAREST };

static inline uint64_t pp_float_modes(void) {
  return (uint64_t)fegetround();
}

static inline void pp_set_float_modes(uint64_t modes) {
  fesetround((int)modes);
}

#endif

#endif
