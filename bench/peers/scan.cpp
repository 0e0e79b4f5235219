// Scans as a C programmer writes them, and as OpenMP has the compiler vectorise them.
#include <type_traits>

#include "peers/work.hpp"

template <typename T>
using Sum = std::conditional_t<std::is_integral_v<T>, int64_t, T>;

template <typename T, typename Total, typename Step>
static void scan(Work work, Step step) {
  const T *__restrict a = first_input<T>(work);
  Total *__restrict out = result<Total>(work);
  for (int64_t segment = 0; segment < work.segments; segment++) {
    const int64_t first = work.offsets[segment], end = work.offsets[segment + 1];
    Total total = out[first] = a[first];
#pragma GCC unroll 8
    for (int64_t i = first + 1; i < end; i++)
      out[i] = total = step(total, a[i]);
  }
}

template <typename T, typename Total = Sum<T>>
static void scan_sum(Work work) {
  scan<T, Total>(work, [](Total total, T x) { return total + x; });
}

template <typename T>
static void scan_max(Work work) {
  scan<T, T>(work, [](T total, T x) { return x > total ? x : total; });
}

template <typename T, typename Total = Sum<T>>
static void simd_scan_sum(Work work) {
  const T *__restrict a = first_input<T>(work);
  Total *__restrict out = result<Total>(work);
  for (int64_t segment = 0; segment < work.segments; segment++) {
    const int64_t first = work.offsets[segment], end = work.offsets[segment + 1];
    Total total = 0;
#pragma omp simd reduction(inscan, + : total)
    for (int64_t i = first; i < end; i++) {
      total += a[i];
#pragma omp scan inclusive(total)
      out[i] = total;
    }
  }
}

template <typename T>
static void offsets(Work work) {
  const T *__restrict a = first_input<T>(work);
  int64_t *__restrict out = result<int64_t>(work), total = out[0] = 0;
#pragma GCC unroll 8
  for (int64_t i = 0; i < work.a_length; i++)
    out[i + 1] = total += static_cast<int64_t>(a[i]);
}

PEERS(scan_sum)
PEERS(simd_scan_sum)
PEERS(scan_max)
PEERS(offsets)
// Unsigned, so that they may wrap.
PEER(narrow_scan_int32, scan_sum<uint32_t, uint32_t>)
PEER(simd_narrow_scan_int32, simd_scan_sum<uint32_t, uint32_t>)
