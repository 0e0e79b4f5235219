// Merges and set operations of two ascending inputs, the first one's elements first among equals.
#include <algorithm>

#include "peers/work.hpp"

#define STANDARD_PEERS(algorithm)                                                                  \
  template <typename T>                                                                            \
  static void std_##algorithm(Work work) {                                                         \
    const T *a = first_input<T>(work), *b = second_input<T>(work);                                 \
    std::algorithm(a, a + work.a_length, b, b + work.b_length, result<T>(work));                   \
  }                                                                                                \
  PEERS(std_##algorithm)

STANDARD_PEERS(merge)
STANDARD_PEERS(set_union)
STANDARD_PEERS(set_intersection)
STANDARD_PEERS(set_difference)
STANDARD_PEERS(set_symmetric_difference)

template <typename T>
static void branch_free_merge(Work work) {
  const T *__restrict a = first_input<T>(work), *__restrict b = second_input<T>(work);
  T *__restrict out = result<T>(work);
  int64_t i = 0, j = 0;
  while (i < work.a_length && j < work.b_length) {
    const bool takes_b = b[j] < a[i];
    out[i + j] = std::min(a[i], b[j]);
    i += !takes_b;
    j += takes_b;
  }
  std::copy(b + j, b + work.b_length, std::copy(a + i, a + work.a_length, out + i + j));
}

PEERS(branch_free_merge)
