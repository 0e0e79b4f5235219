// Powers and the elementary functions on the CPU: vector kernels where there are any, else libm.
#include <math.h>

#include "cpu/isa.h"
#include "expression/cpu_math.h"

PP_KERNELS_BY_WIDTH(pp_math_kernels, math, avx512)

// float32 goes through double, as not every libm's float functions are accurate enough.
#define KERNEL(name, type, result)                                                                 \
  static void name(const void *first, const void *second, int64_t count, void *out) {              \
    const type *a = first, *b = second;                                                            \
    (void)b;                                                                                       \
    for (int64_t i = 0; i < count; i++)                                                            \
      ((type *)out)[i] = (type)(result);                                                           \
  }
#define KERNELS(name, result)                                                                      \
  KERNEL(name##_floats, float, result) KERNEL(name##_doubles, double, result)

static double power(double a, double b) {
  return b == 2 ? a * a : pow(a, b);
}

KERNEL(power_doubles, double, power(a[i], b[i]))
KERNELS(atan2, atan2((double)a[i], (double)b[i]))
KERNELS(tan, tan((double)a[i]))
KERNELS(asin, asin((double)a[i]))
KERNELS(acos, acos((double)a[i]))
KERNELS(atan, atan((double)a[i]))

// exp(b log(a)) in float64 has 20 bits to spare, so a power that float32 can hold is exact. Where
// it is not NaN, it also has pow's special values, except for -0.
static void power_floats(const void *first, const void *second, int64_t count, void *out) {
  enum { BLOCK = 256 };
  const pp_function_kernel *wide = math_kernels(sizeof(double))->by_op;
  for (int64_t at = 0; at < count; at += BLOCK) {
    const float *a = (const float *)first + at, *b = (const float *)second + at;
    float *to = (float *)out + at;
    int64_t n = count - at < BLOCK ? count - at : BLOCK;
    double block[BLOCK];
    for (int64_t i = 0; i < n; i++)
      block[i] = a[i];
    wide[PP_LOG - PP_POWER](block, NULL, n, block);
    for (int64_t i = 0; i < n; i++)
      block[i] *= b[i];
    wide[PP_EXP - PP_POWER](block, NULL, n, block);
    for (int64_t i = 0; i < n; i++)
      to[i] = (float)(isnan(block[i]) || signbit(a[i]) || b[i] == 2 ? power(a[i], b[i]) : block[i]);
  }
}

pp_function_kernel pp_math_kernel(pp_opcode op, pp_dtype dtype) {
  bool is_wide = dtype == PP_FLOAT64;
  switch (op) {
  case PP_POWER:
    return is_wide ? power_doubles : power_floats;
  case PP_ATAN2:
    return is_wide ? atan2_doubles : atan2_floats;
  case PP_TAN:
    return is_wide ? tan_doubles : tan_floats;
  case PP_ASIN:
    return is_wide ? asin_doubles : asin_floats;
  case PP_ACOS:
    return is_wide ? acos_doubles : acos_floats;
  case PP_ATAN:
    return is_wide ? atan_doubles : atan_floats;
  default:
    return math_kernels(is_wide ? 8 : 4)->by_op[op - PP_POWER];
  }
}
