#include "sort/cuda_radix.cuh"

#include <cub/device/device_radix_sort.cuh>

namespace parprim {

template <typename Key>
pp_status radix_sort(const Key *from, Key *to, int64_t count, pp_error *error) {
  return run_cub(error, [&](void *storage, size_t &bytes) {
    return cub::DeviceRadixSort::SortKeys(storage, bytes, from, to, count);
  });
}

template <typename Word>
pp_status word_sorter<Word>::sort(int low_bit, int bits, pp_error *error) {
  return run_cub(error, [&](void *storage, size_t &bytes) {
    return cub::DeviceRadixSort::SortKeys(storage, bytes, buffers, count, low_bit, low_bit + bits);
  });
}

template pp_status radix_sort(const uint32_t *, uint32_t *, int64_t, pp_error *);
template pp_status radix_sort(const int32_t *, int32_t *, int64_t, pp_error *);
template pp_status radix_sort(const uint64_t *, uint64_t *, int64_t, pp_error *);
template pp_status radix_sort(const float *, float *, int64_t, pp_error *);
template pp_status radix_sort(const double *, double *, int64_t, pp_error *);
template class word_sorter<uint32_t>;
template class word_sorter<uint64_t>;

} // namespace parprim
