// Binary searches without branches, many in step so that their cache misses overlap.
#include <algorithm>

#include "peers/work.hpp"

template <typename T>
static void searchsorted(Work work) {
  constexpr int64_t BATCH = 32;
  const T *sorted = first_input<T>(work);
  for (int64_t first = 0; first < work.b_length; first += BATCH) {
    const T *values = second_input<T>(work) + first;
    const int64_t count = std::min(BATCH, work.b_length - first);
    int64_t low[BATCH] = {};
    for (int64_t left = work.a_length; left > 1; left -= left / 2)
      for (int64_t i = 0; i < count; i++)
        low[i] += (sorted[low[i] + left / 2 - 1] < values[i]) * (left / 2);
    for (int64_t i = 0; i < count; i++)
      result<int64_t>(work)[first + i] = low[i] + (sorted[low[i]] < values[i]);
  }
}

PEERS(searchsorted)
