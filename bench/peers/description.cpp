// How these peers were compiled.
#if defined(__AVX512F__)
#define VECTORS "AVX-512"
#elif defined(__AVX2__)
#define VECTORS "AVX2"
#elif defined(__ARM_FEATURE_SVE)
#define VECTORS "SVE"
#elif defined(__ARM_NEON)
#define VECTORS "NEON"
#else
#define VECTORS "no vectors beyond the baseline's"
#endif

#ifdef __clang__
#define COMPILER __VERSION__
#else
#define COMPILER "gcc " __VERSION__
#endif

extern "C" const char *description() {
  return COMPILER ", `-O3 -march=native`: " VECTORS;
}
