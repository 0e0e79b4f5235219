// Highway's vqsort and vector compression, and what a C++ programmer builds on them.
#include <algorithm>
#include <cstring>
#include <string>
#include <type_traits>
#include <vector>

#include <hwy/contrib/sort/vqsort.h>
#include <hwy/highway.h>
#include <hwy/per_target.h>

#include "peers/work.hpp"

namespace hn = hwy::HWY_NAMESPACE;

extern "C" const char *description() {
  static const std::string text = "Highway " + std::to_string(HWY_MAJOR) + "." +
                                  std::to_string(HWY_MINOR) + "." + std::to_string(HWY_PATCH) +
                                  ": vqsort on " + hwy::TargetName(hwy::DispatchedTarget()) +
                                  ", the rest on " + hwy::TargetName(HWY_TARGET);
  return text.c_str();
}

// It is kept between calls, as a program that sorts often would keep it.
template <typename T>
static T *scratch(int64_t length) {
  static std::vector<T> memory;
  memory.resize(std::max<size_t>(memory.size(), length));
  return memory.data();
}

// vqsort works in place, so each segment is first copied.
template <typename T>
static void vqsort(Work work) {
  for (int64_t segment = 0; segment < work.segments; segment++) {
    const int64_t first = work.offsets[segment], length = work.offsets[segment + 1] - first;
    std::copy_n(first_input<T>(work) + first, length, result<T>(work) + first);
    hwy::VQSort(result<T>(work) + first, length, hwy::SortAscending());
  }
}

// An unsigned integer that is in the same order.
template <typename T>
static auto key_of(T value) {
  hwy::MakeUnsigned<T> bits, sign = hwy::SignMask<T>();
  std::memcpy(&bits, &value, sizeof bits);
  if constexpr (std::is_floating_point_v<T>)
    return bits ^ (bits & sign ? ~decltype(bits){0} : sign);
  else
    return std::is_signed_v<T> ? bits ^ sign : bits;
}

// Stable, as each key has its position below it, in a word of twice its width.
template <typename T>
static void stable_order(const T *a, int64_t first, int64_t length, int64_t *order) {
  if constexpr (sizeof(T) == 4) {
    auto *words = reinterpret_cast<uint64_t *>(order);
    for (int64_t i = 0; i < length; i++)
      words[i] = uint64_t{key_of(a[first + i])} << 32 | (first + i);
    hwy::VQSort(words, length, hwy::SortAscending());
    for (int64_t i = 0; i < length; i++)
      words[i] &= UINT32_MAX;
  } else {
    auto *words = scratch<hwy::uint128_t>(length);
    for (int64_t i = 0; i < length; i++)
      words[i] = {static_cast<uint64_t>(first + i), key_of(a[first + i])};
    hwy::VQSort(words, length, hwy::SortAscending());
    for (int64_t i = 0; i < length; i++)
      order[i] = words[i].lo;
  }
}

template <typename T>
static void vqargsort(Work work) {
  for (int64_t segment = 0; segment < work.segments; segment++) {
    const int64_t first = work.offsets[segment], length = work.offsets[segment + 1] - first;
    stable_order(first_input<T>(work), first, length, result<int64_t>(work) + first);
  }
}

// For short segments of distinct values.
template <typename T>
static void vqtopk(Work work) {
  const int64_t k = work.parameter;
  for (int64_t segment = 0; segment < work.segments; segment++) {
    const int64_t first = work.offsets[segment], length = work.offsets[segment + 1] - first;
    int64_t *order = scratch<int64_t>(length);
    stable_order(first_input<T>(work), first, length, order);
    for (int64_t i = 0; i < k; i++) {
      result<T>(work, 0)[segment * k + i] = first_input<T>(work)[order[length - 1 - i]];
      result<int64_t>(work, 1)[segment * k + i] = order[length - 1 - i];
    }
  }
}

template <typename T>
static void vqunique(Work work) {
  T *__restrict sorted = scratch<T>(work.a_length), *__restrict values = result<T>(work, 0);
  int64_t *__restrict counts = result<int64_t>(work, 1), last = 0;
  std::copy_n(first_input<T>(work), work.a_length, sorted);
  hwy::VQSort(sorted, work.a_length, hwy::SortAscending());
  for (int64_t i = 1; i < work.a_length; i++) {
    values[last] = sorted[i - 1];
    counts[last] = i;
    last += sorted[i] != sorted[i - 1];
  }
  values[last] = sorted[work.a_length - 1];
  counts[last] = work.a_length;
  for (int64_t run = last; run > 0; run--)
    counts[run] -= counts[run - 1];
}

template <typename T>
static void vqgroup(Work work) {
  const T *__restrict a = first_input<T>(work);
  int64_t *__restrict order = result<int64_t>(work, 0), *__restrict offsets =
                                                            result<int64_t>(work, 1);
  T *__restrict distinct = result<T>(work, 2);
  stable_order(a, 0, work.a_length, order);
  int64_t groups = 0;
  for (int64_t i = 0; i < work.a_length; i++) {
    offsets[groups] = i;
    distinct[groups] = a[order[i]];
    groups += i == 0 || a[order[i]] != a[order[i - 1]];
  }
  offsets[groups] = work.a_length;
}

// Compresses in a register and stores all of it, since compressing to memory is slow on Zen 4.
template <typename T>
static void compress(Work work) {
  const hn::ScalableTag<T> lanes;
  const hn::Rebind<uint8_t, decltype(lanes)> bytes;
  const hn::RebindToUnsigned<decltype(lanes)> words;
  const T *a = first_input<T>(work);
  const uint8_t *mask = second_input<uint8_t>(work);
  T *out = result<T>(work);
  const int64_t step = hn::Lanes(lanes);
  int64_t i = 0;
  for (; i + step <= work.a_length; i += step) {
    const auto marks = hn::PromoteTo(words, hn::LoadU(bytes, mask + i));
    const auto kept = hn::RebindMask(lanes, hn::Ne(marks, hn::Zero(words)));
    hn::StoreU(hn::Compress(hn::LoadU(lanes, a + i), kept), lanes, out);
    out += hn::CountTrue(lanes, kept);
  }
  for (; i < work.a_length; i++) {
    *out = a[i];
    out += mask[i];
  }
}

template <typename T>
static void compress_positions(Work work) {
  const hn::ScalableTag<int64_t> lanes;
  const hn::Rebind<T, decltype(lanes)> elements;
  const T *a = first_input<T>(work);
  int64_t *out = result<int64_t>(work), i = 0;
  const int64_t step = hn::Lanes(lanes);
  for (auto at = hn::Iota(lanes, 0); i + step <= work.a_length; i += step) {
    const auto is_nonzero = hn::Ne(hn::LoadU(elements, a + i), hn::Zero(elements));
    hn::Mask<decltype(lanes)> kept;
    if constexpr (sizeof(T) == 8)
      kept = hn::RebindMask(lanes, is_nonzero);
    else
      kept = hn::PromoteMaskTo(lanes, elements, is_nonzero);
    hn::StoreU(hn::Compress(at, kept), lanes, out);
    out += hn::CountTrue(lanes, kept);
    at = hn::Add(at, hn::Set(lanes, step));
  }
  for (; i < work.a_length; i++) {
    *out = i;
    out += a[i] != 0;
  }
}

PEERS(vqsort)
PEER(vqsort_int64, vqsort<int64_t>)
PEERS(vqargsort)
PEERS(vqtopk)
PEERS(vqunique)
PEERS(vqgroup)
PEERS(compress)
PEER(compress_positions_int32, compress_positions<int32_t>)
PEER(compress_positions_float64, compress_positions<double>)
