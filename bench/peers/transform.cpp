// Element-wise loops, which the compiler vectorises.
#include <type_traits>

#include "peers/work.hpp"

// Signed integers would not be allowed to wrap.
template <typename T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, uint32_t, T>;

template <typename T, typename Op>
static void transform(Work work, Op op) {
  const T *__restrict a = first_input<T>(work), *__restrict b = second_input<T>(work);
  auto *__restrict out = result<decltype(op(T(), T()))>(work);
  for (int64_t i = 0; i < work.a_length; i++)
    out[i] = op(a[i], b[i]);
}

#define TRANSFORM(name, Element, expression)                                                       \
  template <typename T>                                                                            \
  static void name(Work work) {                                                                    \
    transform<Element>(work, [](Element x, [[maybe_unused]] Element y) { return expression; });    \
  }                                                                                                \
  PEER(name##_int32, name<int32_t>)                                                                \
  PEER(name##_float64, name<double>)

// clang-format off
TRANSFORM(transform_add, Wrapping<T>, x + y)
TRANSFORM(transform_multiply, Wrapping<T>, x * 3)
TRANSFORM(transform_divide, T, static_cast<double>(x) / y)
TRANSFORM(transform_minimum, T, x < y ? x : y)
TRANSFORM(transform_less, T, x < y)
// clang-format on

static void exclusive_or(Work work) {
  transform<int32_t>(work, [](int32_t x, int32_t y) { return x ^ y; });
}

PEER(transform_bitwise_xor_int32, exclusive_or)

// The first input holds both choices, one after the other.
template <typename T>
static void where(Work work) {
  const T *__restrict chosen = first_input<T>(work), *__restrict other = chosen + work.b_length;
  const uint8_t *__restrict mask = second_input<uint8_t>(work);
  T *__restrict out = result<T>(work);
  for (int64_t i = 0; i < work.b_length; i++) {
    const T x = chosen[i], y = other[i];
    out[i] = mask[i] ? x : y;
  }
}

PEERS(where)
