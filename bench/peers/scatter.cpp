// Scattering into the result, which is the target.
#include "peers/work.hpp"

template <typename T, typename Combine>
static void scatter(Work work, Combine combine) {
  const T *__restrict values = first_input<T>(work);
  const int64_t *__restrict positions = second_input<int64_t>(work);
  T *__restrict target = result<T>(work);
  for (int64_t i = 0; i < work.a_length; i++)
    target[positions[i]] = combine(target[positions[i]], values[i]);
}

template <typename T>
static void scatter_set(Work work) {
  scatter<T>(work, [](T, T value) { return value; });
}

template <typename T>
static void scatter_sum(Work work) {
  scatter<T>(work, [](T held, T value) { return held + value; });
}

template <typename T>
static void scatter_max(Work work) {
  scatter<T>(work, [](T held, T value) { return value > held ? value : held; });
}

PEERS(scatter_set)
PEERS(scatter_sum)
PEERS(scatter_max)
