#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>

#include "cub.cuh"

namespace {

template <typename T>
cudaError_t sort(const T *in, int n, T *out) {
  return call_cub([&](void *scratch, size_t &bytes) {
    return cub::DeviceRadixSort::SortKeys(scratch, bytes, in, out, n);
  });
}

} // namespace

PEER(sort_uint32)(const uint32_t *in, int n, uint32_t *out) {
  return sort(in, n, out);
}

PEER(sort_float32)(const float *in, int n, float *out) {
  return sort(in, n, out);
}

PEER(segmented_sort_float32)
(const float *in, int n, const int64_t *offsets, int count, float *out) {
  return call_cub([&](void *scratch, size_t &bytes) {
    return cub::DeviceSegmentedSort::StableSortKeys(scratch, bytes, in, out, n, count, offsets,
                                                    offsets + 1);
  });
}

// Orders `positions` by the low `bits` of their keys.
PEER(order_by_bits)
(const uint32_t *keys, const uint32_t *positions, int n, int bits, uint32_t *sorted,
 uint32_t *order) {
  return call_cub([&](void *scratch, size_t &bytes) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, sorted, positions, order, n, 0,
                                           bits);
  });
}
