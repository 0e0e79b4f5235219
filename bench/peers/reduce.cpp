// Reductions that the compiler may reorder, and so vectorises.
#include <algorithm>
#include <cmath>

#include "peers/work.hpp"

#define PRAGMA(text) _Pragma(#text)

// `op` is OpenMP's name for `step`, which takes `x` into `total`.
#define REDUCTION(name, T, Total, identity, op, step)                                              \
  extern "C" void name(const Work *work) {                                                         \
    const T *a = first_input<T>(*work);                                                            \
    for (int64_t segment = 0; segment < work->segments; segment++) {                               \
      const int64_t end = work->offsets[segment + 1];                                              \
      Total total = identity;                                                                      \
      PRAGMA(omp simd reduction(op : total))                                                       \
      for (int64_t i = work->offsets[segment]; i < end; i++) {                                     \
        const Total x = a[i];                                                                      \
        total = step;                                                                              \
      }                                                                                            \
      result<Total>(*work)[segment] = total;                                                       \
    }                                                                                              \
  }

// clang-format off
REDUCTION(sum_int32, int32_t, int64_t, 0, +, total + x)
REDUCTION(sum_float32, float, float, 0, +, total + x)
REDUCTION(sum_float64, double, double, 0, +, total + x)
REDUCTION(product_int32, int32_t, uint64_t, 1, *, total * x)
REDUCTION(product_float64, double, double, 1, *, total * x)
REDUCTION(min_int32, int32_t, int32_t, INT32_MAX, min, std::min(total, x))
REDUCTION(max_int32, int32_t, int32_t, INT32_MIN, max, std::max(total, x))
REDUCTION(and_int32, int32_t, int32_t, -1, &, total & x)
REDUCTION(or_int32, int32_t, int32_t, 0, |, total | x)
REDUCTION(xor_int32, int32_t, int32_t, 0, ^, total ^ x)
REDUCTION(min_float32, float, float, INFINITY, min, x < total ? x : total)
REDUCTION(min_float64, double, double, INFINITY, min, x < total ? x : total)
REDUCTION(max_float64, double, double, -INFINITY, max, x > total ? x : total)
// clang-format on
