// Even bins over the data's range. A product estimates the bin, and the edges decide.
#include <algorithm>

#include "peers/work.hpp"

template <typename T>
static void histogram(Work work) {
  const T *__restrict a = first_input<T>(work);
  T lowest = a[0], highest = a[0];
#pragma omp simd reduction(min : lowest) reduction(max : highest)
  for (int64_t i = 0; i < work.a_length; i++) {
    lowest = a[i] < lowest ? a[i] : lowest;
    highest = a[i] > highest ? a[i] : highest;
  }
  const int64_t bins = work.parameter;
  const double low = lowest, width = (highest - low) / static_cast<double>(bins), scale = 1 / width;
  int64_t *__restrict counts = result<int64_t>(work, 0);
  double *__restrict edges = result<double>(work, 1);
  for (int64_t bin = 0; bin < bins; bin++) {
    counts[bin] = 0;
    const volatile double rise = static_cast<double>(bin) * width; // not fused, as NumPy's is not
    edges[bin] = low + rise;
  }
  edges[bins] = highest;
  for (int64_t i = 0; i < work.a_length; i++) {
    const double x = a[i];
    int64_t bin = std::min(static_cast<int64_t>((x - low) * scale), bins - 1);
    if (x < edges[bin])
      bin--;
    else if (x >= edges[bin + 1] && bin + 1 < bins)
      bin++;
    counts[bin]++;
  }
}

PEERS(histogram)
