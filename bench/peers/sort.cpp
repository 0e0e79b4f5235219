// The standard library's sorts and heaps.
#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "peers/work.hpp"

template <typename T>
static void std_sort(Work work) {
  T *out = result<T>(work);
  std::copy_n(first_input<T>(work), work.a_length, out);
  for (int64_t segment = 0; segment < work.segments; segment++)
    std::sort(out + work.offsets[segment], out + work.offsets[segment + 1]);
}

// A heap holds the largest so far, and most elements only fail one comparison with its least.
template <typename T>
static void heap_topk(Work work) {
  const T *a = first_input<T>(work);
  const int64_t k = work.parameter;
  std::vector<std::pair<T, int64_t>> heap(k);
  const auto is_larger = [](const auto &x, const auto &y) { return x.first > y.first; };
  for (int64_t segment = 0; segment < work.segments; segment++) {
    const int64_t first = work.offsets[segment], end = work.offsets[segment + 1];
    for (int64_t i = 0; i < k; i++)
      heap[i] = {a[first + i], first + i};
    std::make_heap(heap.begin(), heap.end(), is_larger);
    for (const T *next = a + first + k;; next++) {
      next = std::find_if(next, a + end, [least = heap[0].first](T x) { return x > least; });
      if (next == a + end)
        break;
      std::pop_heap(heap.begin(), heap.end(), is_larger);
      heap.back() = {*next, next - a};
      std::push_heap(heap.begin(), heap.end(), is_larger);
    }
    std::sort_heap(heap.begin(), heap.end(), is_larger);
    for (int64_t i = 0; i < k; i++) {
      result<T>(work, 0)[segment * k + i] = heap[i].first;
      result<int64_t>(work, 1)[segment * k + i] = heap[i].second;
    }
  }
}

PEERS(std_sort)
PEER(std_sort_int64, std_sort<int64_t>)
PEERS(heap_topk)

// Positions from 1. Never timed: it says what a stable sort must give.
extern "C" void stable_order(const double *keys, int64_t n, bool descending, int64_t *order) {
  std::iota(order, order + n, 1);
  std::stable_sort(order, order + n, [=](int64_t a, int64_t b) {
    return descending ? keys[a - 1] > keys[b - 1] : keys[a - 1] < keys[b - 1];
  });
}
