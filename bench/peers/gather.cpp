// Moving by position.
#include <algorithm>

#include "peers/work.hpp"

template <typename T, int WIDTH>
static void gather_rows(Work work) {
  const T *__restrict a = first_input<T>(work);
  const int64_t *__restrict positions = second_input<int64_t>(work);
  T *__restrict out = result<T>(work);
  for (int64_t i = 0; i < work.b_length; i++)
    for (int j = 0; j < WIDTH; j++)
      out[i * WIDTH + j] = a[positions[i] * WIDTH + j];
}

PEER(gather_1_int32, gather_rows<int32_t, 1>)
PEER(gather_4_int32, gather_rows<int32_t, 4>)
PEER(gather_1_float64, gather_rows<double, 1>)
PEER(gather_4_float64, gather_rows<double, 4>)

template <typename T>
static void expand(Work work) {
  T *out = result<T>(work);
  for (int64_t segment = 0; segment < work.segments; segment++)
    std::fill(out + work.offsets[segment], out + work.offsets[segment + 1],
              T(first_input<T>(work)[segment]));
}

template <typename T>
static void second_of_4(Work work) {
  const T *__restrict a = first_input<T>(work);
  T *__restrict out = result<T>(work);
  for (int64_t row = 0; row < work.a_length / 4; row++)
    out[row] = a[4 * row + 1];
}

PEERS(expand)
PEERS(second_of_4)
