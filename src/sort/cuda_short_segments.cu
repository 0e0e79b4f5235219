// An element's place in a short segment is the number of those that go before it. A block counts
// them in shared memory, for a tile of elements and whatever segments the tile touches.
#include "sort/cuda.cuh"

namespace parprim {
namespace {

constexpr int TILE = 1024;

// And after the last tile, that of the last element.
__global__ void find_tiles_first_segments(pp_bounds bounds, int64_t length, int64_t tiles,
                                          int64_t *firsts) {
  for (int64_t tile : grid_indices(tiles + 1))
    firsts[tile] = pp_segment_holding(bounds, 0, bounds.count, pp_min(tile * TILE, length - 1));
}

template <typename Ordinal>
__device__ __forceinline__ int place_among(const Ordinal *ordinals, int start, int own, int stop) {
  const Ordinal ordinal = ordinals[own];
  int place = start;
#pragma unroll 8
  for (int other = start; other < own; other++)
    place += ordinals[other] <= ordinal;
#pragma unroll 8
  for (int other = stop - 1; other > own; other--)
    place += ordinals[other] < ordinal;
  return place;
}

template <typename Word>
__global__ void __launch_bounds__(BLOCK_THREADS)
    order_tiles(pp_ordering ordering, const Word *values, int64_t length, pp_bounds bounds,
                const int64_t *firsts, uint64_t *order) {
  using Ordinal = std::conditional_t<sizeof(Word) == 8, uint64_t, uint32_t>;
  __shared__ Ordinal ordinals[TILE + 2 * LONGEST_SHORT_SEGMENT];
  const int64_t low = firsts[blockIdx.x], high = firsts[blockIdx.x + 1] + 1;
  const int64_t origin = pp_segment_start(bounds, low);
  for (int at = threadIdx.x, count = pp_segment_start(bounds, high) - origin; at < count;
       at += BLOCK_THREADS)
    ordinals[at] = unsigned_ordinal(ordering, values[origin + at]);
  __syncthreads();
  const int64_t first = int64_t{blockIdx.x} * TILE;
  for (int64_t index : strided{first + threadIdx.x, BLOCK_THREADS, pp_min(first + TILE, length)}) {
    const int64_t segment = pp_segment_holding(bounds, low, high, index);
    const int start = pp_segment_start(bounds, segment) - origin,
              stop = pp_segment_start(bounds, segment + 1) - origin;
    order[origin + place_among(ordinals, start, index - origin, stop)] = index;
  }
}

} // namespace

pp_status order_short_segments(const pp_sorting &sorting, uint64_t *order, pp_error *error) {
  const pp_array *values = sorting.values;
  pp_bounds bounds = pp_bounds_of(sorting.segments, values->length);
  int64_t tiles = pp_divide_up(values->length, TILE);
  scratch<int64_t> firsts;
  PP_TRY(firsts.allocate(tiles + 1, error));
  PP_TRY(launch(find_tiles_first_segments, grid_for(tiles + 1), error, bounds, values->length,
                tiles, firsts.get()));
  return with_word(values->dtype, [&]<typename Word>(Word) {
    return launch(order_tiles<Word>, {tiles}, error, sorting.ordering, data_of<const Word>(values),
                  values->length, bounds, firsts.get(), order);
  });
}

} // namespace parprim
