// The commonest sums of integers are CUB's. In every other scan a block takes one tile, and learns
// what came before it by decoupled look-back, so the array is read once.
//
// A result is tiles + (warps + (lanes + items)), and each of those is folded from left to right. So
// floats round alike in every run, and each base is exactly the result before it: a running sum
// neither steps back nor moves at a zero.
#include <cub/device/device_scan.cuh>

#include "cuda/backend.cuh"
#include "cuda/staging.cuh"
#include "reduce/cuda_dispatch.cuh"

namespace parprim {
namespace {

constexpr int WARPS = BLOCK_THREADS / WARP_THREADS;

// Unlike the monoids of reductions, this one needs its operands in order. A value acts on the
// result y before its elements as `gain * y + sum`. The gain keeps its exponent apart, so that it
// is 0 or infinite only if a decay is.
struct decaying_sum {
  struct value {
    real_product::value gain;
    double sum;
  };
  double constant;
  pp_array decays; // with no data where each position has the constant
  value identity = {{1, 0}, 0};

  PP_ANYWHERE static bool serves(pp_dtype dtype) {
    return pp_is_float(dtype);
  }
  value of(pp_dtype, pp_partial partial) const {
    return {identity.gain, partial.real};
  }
  PP_ANYWHERE value take(pp_dtype dtype, uint64_t bits, int64_t index) const {
    double decay = constant;
    if (decays.data && index >= 0 && index < decays.length)
      decay = decays.dtype == PP_FLOAT32 ? static_cast<const float *>(decays.data)[index]
                                         : static_cast<const double *>(decays.data)[index];
    return {real_product::normalised(decay, 0), widened(dtype, bits).real};
  }
  PP_ANYWHERE value operator()(value first, value second) const {
    pp_partial carried = pp_normalised(first.sum, second.gain.exponent);
    carried.real *= second.gain.real;
    return {real_product{}(first.gain, second.gain), pp_partial_to_double(carried) + second.sum};
  }
  PP_ANYWHERE uint64_t give(pp_dtype dtype, value pair) const {
    return narrowed(dtype, pp_real_partial(pair.sum));
  }
};

// Odd, so that a warp's threads use different banks of shared memory.
template <typename Monoid>
constexpr int THREAD_ITEMS = sizeof(typename Monoid::value) > 8 ? 7 : 15;

template <typename Monoid>
constexpr int TILE_ITEMS = THREAD_ITEMS<Monoid> *BLOCK_THREADS;

// Only one tile in so many posts its prefix after a look-back. So folding several totals is the
// usual path, even where blocks run one after another, as on the emulator.
constexpr int PREFIX_SPACING = 4;

// Sets a bit for each segment's first element, counted in the order of the scan.
__global__ void mark_heads(pp_bounds bounds, bool is_reversed, uint32_t *heads) {
  const int64_t length = pp_segment_start(bounds, bounds.count);
  for (int64_t at : grid_indices(bounds.count)) {
    const int64_t head =
        is_reversed ? length - pp_segment_start(bounds, at + 1) : pp_segment_start(bounds, at);
    if (pp_segment_length(bounds, at) > 0)
      atomicOr(heads + head / 32, 1U << head % 32);
  }
}

// A total is a tile's own fold. A prefix also takes in what the segment has before the tile.
enum class posted : uint32_t { nothing, total, prefix };

// What a tile tells later ones. Each 32 bits are stored in one go with their kind, so a reader
// needs no fence: it has a whole value when all the kinds agree.
template <typename Value>
struct posting {
  static constexpr int WORDS = sizeof(Value) / sizeof(uint32_t);
  volatile uint64_t slots[WORDS];

  __device__ __forceinline__ void post(Value value, posted kind) {
    uint32_t words[WORDS];
    memcpy(words, &value, sizeof value);
#pragma unroll
    for (int k = 0; k < WORDS; k++)
      slots[k] = static_cast<uint64_t>(kind) << 32 | words[k];
  }

  __device__ __forceinline__ posted await(Value &value) const {
    uint32_t words[WORDS], kinds;
    do {
      kinds = UINT32_MAX;
#pragma unroll
      for (int k = 0; k < WORDS; k++) {
        const uint64_t slot = slots[k];
        words[k] = static_cast<uint32_t>(slot);
        kinds &= static_cast<uint32_t>(slot >> 32);
      }
    } while (static_cast<posted>(kinds) == posted::nothing);
    memcpy(&value, words, sizeof value);
    return static_cast<posted>(kinds);
  }
};

__device__ __forceinline__ unsigned bits_below(int bit) {
  return (1U << bit) - 1;
}

// The highest bit that is set, or else 0.
__device__ __forceinline__ int last_bit(unsigned bits) {
  return 31 - __clz(bits | 1);
}

template <typename Monoid>
struct scanner {
  using value = typename Monoid::value;
  static constexpr int ITEMS = THREAD_ITEMS<Monoid>, TILE = TILE_ITEMS<Monoid>;
  using items = packet<value, ITEMS>;

  Monoid monoid;
  value init;
  bool is_exclusive, is_reversed;
  pp_array a, out;
  const uint32_t *heads; // null for a whole array
  posting<value> *postings;

  // Where the block's tile starts. In reverse, the last one may start before the array does.
  __device__ int64_t origin() const {
    const int64_t before = int64_t{blockIdx.x} * TILE;
    return is_reversed ? a.length - before - TILE : before;
  }

  // The place in the tile of the thread's item k.
  __device__ int place_of(int k) const {
    const int turn = threadIdx.x * ITEMS + k;
    return is_reversed ? TILE - 1 - turn : turn;
  }

  // An array's part of the tile, and its copy in shared memory.
  struct staging {
    char *global, *shared;
    int bytes;
    pp_array tile; // all of it, in shared memory
  };

  __device__ __forceinline__ staging staging_of(pp_array array, uint4 *room) const {
    const int width = pp_width(array.dtype);
    const int64_t first = pp_max(origin(), 0), end = pp_min(origin() + TILE, array.length);
    char *elements = static_cast<char *>(array.data);
    char *tile = staging_for(room, elements + origin() * width);
    array.data = tile;
    return {elements + first * width, tile + (first - origin()) * width,
            static_cast<int>(end - first) * width, array};
  }

  // Items beyond the array hold anything, and reach no result.
  __device__ __forceinline__ items load(uint4 *room) const {
    const staging staged = staging_of(a, room);
    block_copy(staged.shared, staged.global, staged.bytes);
    __syncthreads();
    items taken = {};
    with_elements<Monoid>(staged.tile, [&](auto *words, pp_dtype dtype) {
#pragma unroll
      for (int k = 0; k < ITEMS; k++)
        taken.item[k] = monoid.take(dtype, words[place_of(k)], origin() + place_of(k));
    });
    return taken;
  }

  __device__ __forceinline__ void store(uint4 *room, const items &results) const {
    const staging staged = staging_of(out, room);
    with_elements<Monoid>(staged.tile, [&](auto *words, pp_dtype dtype) {
      if (dtype == PP_FLOAT16 && !std::is_same_v<Monoid, extreme>)
        return; // no other result has it, and its rounding would spill registers
#pragma unroll
      for (int k = 0; k < ITEMS; k++)
        words[place_of(k)] = monoid.give(dtype, results.item[k]);
    });
    __syncthreads();
    block_copy(staged.global, staged.shared, staged.bytes);
  }

  // Bit k says whether the thread's item k starts a segment.
  __device__ unsigned own_heads() const {
    const int64_t first = int64_t{blockIdx.x} * TILE + threadIdx.x * ITEMS;
    if (!heads)
      return first == 0;
    const uint64_t pair = uint64_t{heads[first / 32 + 1]} << 32 | heads[first / 32];
    return static_cast<unsigned>(pair >> first % 32) & bits_below(ITEMS);
  }

  __device__ __forceinline__ value fold_in_order(const value *values, int first, int stop) const {
    value folded = monoid.identity;
#pragma unroll 4
    for (int at = first; at < stop; at++)
      folded = monoid(folded, values[at]);
    return folded;
  }

  // The whole block finds what comes before its tile. Each thread watches one earlier tile, until
  // one of them has a prefix. Any prefix leads to the same bits, being the same fold stopped early.
  // As in CUB, this relies on blocks starting in order.
  __device__ __forceinline__ value look_back(value total, bool has_head, value *seen) const {
    __shared__ int nearest;
    __shared__ value before;
    const int thread = threadIdx.x, tile = blockIdx.x, watched = tile - BLOCK_THREADS + thread;
    if (thread == 0) {
      postings[tile].post(total, has_head ? posted::prefix : posted::total);
      nearest = 0;
    }
    __syncthreads();
    if (tile == 0)
      return monoid.identity;
    bool is_prefix;
    do {
      is_prefix = watched >= 0 && postings[watched].await(seen[thread]) == posted::prefix;
      if (is_prefix)
        atomicMax(&nearest, thread);
    } while (!__syncthreads_or(is_prefix));
    if (thread == 0) {
      before = fold_in_order(seen, nearest, BLOCK_THREADS);
      if (!has_head && tile % PREFIX_SPACING == 0)
        postings[tile].post(monoid(before, total), posted::prefix);
    }
    __syncthreads();
    return before;
  }
};

// As many as leave each thread enough registers.
template <typename Monoid>
constexpr int RESIDENT_BLOCKS = std::is_same_v<Monoid, extreme> ? 3 : 4;
template <>
constexpr int RESIDENT_BLOCKS<decaying_sum> = 2;

template <typename Monoid>
__global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_BLOCKS<Monoid>)
    scan_tiles(scanner<Monoid> job) {
  using value = typename Monoid::value;
  __shared__ uint4 room[staging_vectors(TILE_ITEMS<Monoid> * sizeof(uint64_t))];
  __shared__ value thread_totals[BLOCK_THREADS], warp_totals[WARPS];
  __shared__ bool warp_has_head[WARPS];
  const Monoid &monoid = job.monoid;
  const int lane = threadIdx.x % WARP_THREADS, warp = threadIdx.x / WARP_THREADS;

  // A total covers the elements from the last head on, and then includes `init`.
  const unsigned heads = job.own_heads();
  auto items = job.load(room);
  value total = monoid.identity;
#pragma unroll
  for (int k = 0; k < job.ITEMS; k++) {
    const value before = heads >> k & 1 ? job.init : total;
    total = monoid(before, items.item[k]);
    items.item[k] = job.is_exclusive ? before : total;
  }

  thread_totals[threadIdx.x] = total;
  __syncwarp();
  const unsigned lane_heads = __ballot_sync(WHOLE_WARP, heads != 0);
  const unsigned earlier_lane_heads = lane_heads & bits_below(lane);
  const value lanes =
      job.fold_in_order(thread_totals + warp * WARP_THREADS, last_bit(earlier_lane_heads), lane);
  if (lane == WARP_THREADS - 1) {
    warp_totals[warp] = heads ? total : monoid(lanes, total);
    warp_has_head[warp] = lane_heads != 0;
  }
  __syncthreads();

  const unsigned warp_heads = __ballot_sync(WHOLE_WARP, lane < WARPS && warp_has_head[lane]);
  const unsigned earlier_warp_heads = warp_heads & bits_below(warp);
  value warps = job.fold_in_order(warp_totals, last_bit(earlier_warp_heads), warp);
  if (threadIdx.x == 0)
    total = job.fold_in_order(warp_totals, last_bit(warp_heads), WARPS);
  value tiles = job.look_back(total, warp_heads != 0, thread_totals);

  if (earlier_lane_heads)
    warps = monoid.identity;
  if (earlier_lane_heads || earlier_warp_heads)
    tiles = monoid.identity;
#pragma unroll
  for (int k = 0; k < job.ITEMS; k++)
    if (!(heads & bits_below(k + 1)))
      items.item[k] = monoid(tiles, monoid(warps, monoid(lanes, items.item[k])));
  job.store(room, items);
}

template <typename Monoid>
pp_status scan_in_tiles(Monoid monoid, const pp_scanning *scanning, const pp_array *a,
                        pp_segments segments, const pp_array *out, pp_error *error) {
  const int64_t tiles = pp_divide_up(a->length, TILE_ITEMS<Monoid>);
  scratch<posting<typename Monoid::value>> postings;
  scratch<uint32_t> heads;
  PP_TRY(postings.allocate_filled(tiles, 0, error));
  if (!pp_is_whole_array(segments)) {
    const pp_bounds bounds = pp_bounds_of(segments, a->length);
    PP_TRY(heads.allocate_filled(tiles * TILE_ITEMS<Monoid> / 32 + 1, 0, error));
    PP_TRY(launch(mark_heads, grid_for(bounds.count), error, bounds, scanning->is_reversed,
                  heads.get()));
  }
  scanner<Monoid> job = {.monoid = monoid,
                         .init = monoid.of(a->dtype, scanning->init),
                         .is_exclusive = scanning->is_exclusive,
                         .is_reversed = scanning->is_reversed,
                         .a = *a,
                         .out = *out,
                         .heads = heads.get(),
                         .postings = postings.get()};
  return launch(scan_tiles<Monoid>, grid{tiles}, error, job);
}

template <typename Element, typename Total>
pp_status sum_integers(const pp_scanning *scanning, const pp_array *a, const pp_array *out,
                       pp_error *error) {
  const auto init = static_cast<Total>(scanning->init.bits);
  const Element *from = data_of<Element>(a);
  Total *to = data_of<Total>(out);
  cuda::std::plus<Total> plus;
  return run_cub(error, [&](void *storage, size_t &bytes) {
    if (scanning->is_exclusive)
      return cub::DeviceScan::ExclusiveScan(storage, bytes, from, to, plus, init, a->length);
    return cub::DeviceScan::InclusiveScanInit(storage, bytes, from, to, plus, init, a->length);
  });
}

// A transpose makes segments of the columns, and another puts their results back.
pp_status scan_columns(pp_scanning scanning, const pp_array *a, int64_t width, const pp_array *out,
                       pp_error *error) {
  const int64_t rows = a->length / width;
  scanning.is_across = false;
  if (rows == 1 || width == 1)
    return scan(&scanning, a, {nullptr, rows}, out, error);
  auto allocate_like = [&](pp_array &array, scratch<char> &room) {
    PP_TRY(room.allocate(pp_array_bytes(&array), error));
    array.data = room.get();
    return PP_OK;
  };
  scratch<char> room, room_for_decays;
  pp_array results = *out, columns = *a, decays;
  PP_TRY(allocate_like(results, room));
  pp_scan_decay decay = {&decays, 0};
  if (scanning.decay && scanning.decay->each) {
    decays = *scanning.decay->each;
    PP_TRY(allocate_like(decays, room_for_decays));
    PP_TRY(transpose(scanning.decay->each, width, &decays, error));
    scanning.decay = &decay;
  }
  // Elements to widen cannot be scanned in place, but `out` is then not `a`, and has room.
  columns.data = a->dtype == out->dtype ? results.data : out->data;
  PP_TRY(transpose(a, width, &columns, error));
  PP_TRY(scan(&scanning, &columns, {nullptr, rows}, &results, error));
  return transpose(&results, rows, out, error);
}

} // namespace

pp_status scan(const pp_scanning *scanning, const pp_array *a, pp_segments segments,
               const pp_array *out, pp_error *error) {
  if (a->length == 0)
    return PP_OK;
  if (scanning->is_across)
    return scan_columns(*scanning, a, segments.width, out, error);
  if (const pp_scan_decay *decay = scanning->decay)
    return scan_in_tiles(decaying_sum{decay->constant, decay->each ? *decay->each : pp_array{}},
                         scanning, a, segments, out, error);
  if (scanning->op == PP_FOLD_SUM && !pp_is_float(a->dtype) && pp_is_whole_array(segments) &&
      !scanning->is_reversed) {
    int width = pp_width(a->dtype);
    if (width == 4 && out->dtype == a->dtype)
      return sum_integers<uint32_t, uint32_t>(scanning, a, out, error);
    if (a->dtype == PP_INT32)
      return sum_integers<int32_t, uint64_t>(scanning, a, out, error);
    if (width == 8)
      return sum_integers<uint64_t, uint64_t>(scanning, a, out, error);
  }
  return with_monoid(scanning->op, out->dtype, [&](auto monoid) {
    return scan_in_tiles(monoid, scanning, a, segments, out, error);
  });
}

} // namespace parprim
