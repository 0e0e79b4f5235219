// The hint that a loop only waits, which leaves the core to its other hardware thread.
#ifndef PP_CPU_SIMD_PAUSE_H
#define PP_CPU_SIMD_PAUSE_H

static inline void pp_pause(void) {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("isb"); // `yield` takes no time on most cores
#endif
}

#endif
