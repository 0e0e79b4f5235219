// Selection by loops that do not branch on the data.
#include "peers/work.hpp"

template <typename T>
static void select(Work work) {
  const T *__restrict a = first_input<T>(work);
  const uint8_t *__restrict mask = second_input<uint8_t>(work);
  T *__restrict out = result<T>(work);
#pragma GCC unroll 8
  for (int64_t i = 0; i < work.a_length; i++) {
    *out = a[i];
    out += mask[i];
  }
}

template <typename T>
static void nonzero(Work work) {
  const T *__restrict a = first_input<T>(work);
  int64_t *__restrict out = result<int64_t>(work);
#pragma GCC unroll 8
  for (int64_t i = 0; i < work.a_length; i++) {
    *out = i;
    out += a[i] != 0;
  }
}

// Each run's end is noted first, and then turned into its length.
template <typename T>
static void run_lengths(Work work) {
  const T *__restrict a = first_input<T>(work);
  T *__restrict values = result<T>(work, 0);
  int64_t *__restrict lengths = result<int64_t>(work, 1), last = 0;
  for (int64_t i = 1; i < work.a_length; i++) {
    values[last] = a[i - 1];
    lengths[last] = i;
    last += a[i] != a[i - 1];
  }
  values[last] = a[work.a_length - 1];
  lengths[last] = work.a_length;
  for (int64_t run = last; run > 0; run--)
    lengths[run] -= lengths[run - 1];
}

PEERS(select)
PEERS(nonzero)
PEERS(run_lengths)
