// CUB's even histogram rounds in another way than the edges do, so the counting is our own.
#include <cub/device/device_reduce.cuh>
#include <thrust/iterator/counting_iterator.h>

#include "cuda/backend.cuh"
#include "cuda/dispatch.cuh"
#include "cuda/launch.cuh"
#include "cuda/memory.cuh"

namespace parprim {
namespace {

constexpr pp_interval NO_EXTREMES = {INFINITY, -INFINITY};
constexpr int64_t MOST_SHARED_BINS = 8192;

__device__ double real_at(const pp_array &a, int64_t at) {
  return pp_scalar_to_double(pp_scalar_load(a.dtype, a.data, at));
}

struct extremes_at {
  pp_array a;

  __device__ pp_interval operator()(int64_t at) const {
    double value = real_at(a, at);
    return isfinite(value) ? pp_interval{value, value} : pp_interval{INFINITY, -INFINITY};
  }
};

struct enclose {
  __device__ pp_interval operator()(pp_interval a, pp_interval b) const {
    return {a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
  }
};

__global__ void start_histogram(pp_bins bins, unsigned long long *counts, double *edges) {
  for (int64_t at : grid_indices(bins.count + 1)) {
    edges[at] = pp_bin_edge(&bins, at);
    if (at < bins.count)
      counts[at] = 0;
  }
}

template <typename Count>
__device__ void count_into(Count *counts, const pp_array &a, const pp_bins &bins) {
  for (int64_t at : grid_indices(a.length)) {
    double value = pp_snap_to_ends(&bins, real_at(a, at));
    if (value >= bins.low && value <= bins.high)
      atomicAdd(counts + pp_bin_of(&bins, value), Count{1});
  }
}

__global__ void count_in_global_memory(pp_array a, pp_bins bins, unsigned long long *counts) {
  count_into(counts, a, bins);
}

// A block gets fewer than 2^32 elements.
__global__ void count_in_shared_memory(pp_array a, pp_bins bins, unsigned long long *counts) {
  extern __shared__ uint32_t tally[];
  for (int bin = threadIdx.x; bin < bins.count; bin += blockDim.x)
    tally[bin] = 0;
  __syncthreads();
  count_into(tally, a, bins);
  __syncthreads();
  for (int bin = threadIdx.x; bin < bins.count; bin += blockDim.x)
    if (tally[bin] > 0)
      atomicAdd(counts + bin, tally[bin]);
}

} // namespace

pp_status finite_extremes(const pp_array *a, pp_interval *extremes, pp_error *error) {
  scratch<pp_interval> found;
  PP_TRY(found.allocate(1, error));
  PP_TRY(run_cub(error, [&](void *storage, size_t &bytes) {
    return cub::DeviceReduce::TransformReduce(storage, bytes, thrust::counting_iterator<int64_t>(0),
                                              found.get(), a->length, enclose{}, extremes_at{*a},
                                              NO_EXTREMES);
  }));
  return read_back(found.get(), extremes, error);
}

pp_status histogram(const pp_array *a, const pp_bins *bins, const pp_array *counts,
                    const pp_array *edges, pp_error *error) {
  auto *totals = data_of<unsigned long long>(counts);
  PP_TRY(launch(start_histogram, grid_for(edges->length), error, *bins, totals,
                data_of<double>(edges)));
  grid shape = grid_for(a->length);
  if (bins->count > MOST_SHARED_BINS)
    return launch(count_in_global_memory, shape, error, *a, *bins, totals);
  // Few blocks, as each ends by adding all its bins to the totals.
  shape.blocks = pp_max(pp_min(shape.blocks, 8 * current_device().multiprocessors),
                        pp_divide_up(a->length, INT32_MAX));
  shape.shared_bytes = bins->count * sizeof(uint32_t);
  return launch(count_in_shared_memory, shape, error, *a, *bins, totals);
}

} // namespace parprim
