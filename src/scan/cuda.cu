// The commonest sums are CUB's, which reads the array once. Every other scan has an upsweep, and a
// downsweep in which a warp walks through a share. Each warp folds the tails of the shares before
// its own, so there is no separate spine.
#include <cub/device/device_scan.cuh>

#include "cuda/backend.cuh"
#include "cuda/packet.cuh"
#include "reduce/cuda_upsweep.cuh"

namespace parprim {
namespace {

constexpr int LANE_ITEMS = 8, WARP_ITEMS = WARP_THREADS * LANE_ITEMS;
constexpr int SHARES_PER_MULTIPROCESSOR = 32; // few, as a warp may fold all tails before its own
constexpr int64_t LEAST_SHARE = 1024;

template <typename Word>
constexpr int PACKET = packet_items<Word> < LANE_ITEMS ? packet_items<Word> : LANE_ITEMS;

// Sets a bit for the first element of each segment.
__global__ void mark_heads(pp_bounds bounds, uint32_t *heads) {
  for (int64_t at : grid_indices(bounds.count))
    if (int64_t start = pp_segment_start(bounds, at); pp_segment_length(bounds, at) > 0)
      atomicOr(heads + start / 32, 1U << start % 32);
}

template <typename Monoid>
struct scanner {
  using value = typename Monoid::value;
  using items = packet<value, LANE_ITEMS>;

  Monoid monoid;
  value init;
  bool is_exclusive;
  pp_array a, out;
  pp_bounds bounds;
  const uint32_t *heads; // null for a whole array
  int64_t shares, share_length;
  const value *tails;

  __device__ __forceinline__ items load(int64_t first) const {
    items taken = {};
    with_elements<Monoid>(a, [&]<typename Word>(Word *data, pp_dtype dtype) {
      constexpr int N = PACKET<Word>;
      packet<Word, N> words[LANE_ITEMS / N];
#pragma unroll
      for (int k = 0; k < LANE_ITEMS; k += N)
        words[k / N] = load_packet<N>(data, first + k, a.length);
#pragma unroll
      for (int k = 0; k < LANE_ITEMS; k++)
        taken.item[k] = monoid.take(dtype, words[k / N].item[k % N], first + k);
    });
    return taken;
  }

  __device__ __forceinline__ void store(int64_t first, const items &results) const {
    with_elements<Monoid>(out, [&]<typename Word>(Word *data, pp_dtype dtype) {
      constexpr int N = PACKET<Word>;
#pragma unroll
      for (int start = 0; start < LANE_ITEMS; start += N) {
        packet<Word, N> words;
#pragma unroll
        for (int k = 0; k < N; k++)
          words.item[k] = monoid.give(dtype, results.item[start + k]);
        store_packet(data, first + start, out.length, words);
      }
    });
  }

  // Bit k says whether item k starts a segment.
  __device__ unsigned heads_from(int64_t first) const {
    bool has_any = heads && first < a.length;
    return has_any ? heads[first >> 5] >> (first & 31) & ((1U << LANE_ITEMS) - 1) : 0;
  }

  // Gives what comes before this lane's items. `carry` comes before the warp's, and moves past
  // them.
  __device__ __forceinline__ value scan_lanes(const items &taken, unsigned own_heads,
                                              value &carry) const {
    const team warp = team::warp();
    const int lane = warp.member();
    value total = lane == 0 ? carry : monoid.identity;
#pragma unroll
    for (int k = 0; k < LANE_ITEMS; k++)
      total = monoid(own_heads >> k & 1 ? init : total, taken.item[k]);
    unsigned barriers = warp.ballot(own_heads != 0 || lane == 0);
    int reach = __clz(barriers << (WARP_THREADS - 1 - lane)); // lanes back to the nearest
    auto from_below = [&](int distance) {
      return shuffled(total,
                      [&](uint32_t word) { return __shfl_up_sync(WHOLE_WARP, word, distance); });
    };
#pragma unroll
    for (int distance = 1; distance < WARP_THREADS; distance *= 2) {
      value joined = monoid(from_below(distance), total);
      total = distance <= reach ? joined : total;
    }
    value below = from_below(1), before = lane == 0 ? carry : below;
    carry = warp.from_member(total, WARP_THREADS - 1);
    return before;
  }
};

// All shares run at once, unless wider values would spill.
template <typename Monoid>
constexpr int RESIDENT_BLOCKS = sizeof(typename Monoid::value) > 8
                                    ? 2
                                    : SHARES_PER_MULTIPROCESSOR *WARP_THREADS / BLOCK_THREADS;

template <typename Monoid>
__global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_BLOCKS<Monoid>)
    downsweep(scanner<Monoid> job) {
  const team warp = team::warp();
  const Monoid &monoid = job.monoid;
  for (int64_t share : warp.jobs(job.shares)) {
    const int64_t start = share * job.share_length;
    const int64_t stop = pp_min(start + job.share_length, job.a.length);
    const int64_t first_tail = segment_start_at(job.bounds, start) / job.share_length;
    auto carry = fold_values(monoid, job.tails, first_tail, share, warp.member(), WARP_THREADS);
    carry = monoid(job.init, warp.reduce(carry, monoid));
    for (int64_t step = start; step < stop; step += WARP_ITEMS) {
      const int64_t first = step + warp.member() * LANE_ITEMS;
      const unsigned heads = job.heads_from(first);
      auto items = job.load(first);
      auto running = job.scan_lanes(items, heads, carry);
#pragma unroll
      for (int k = 0; k < LANE_ITEMS; k++) {
        auto before = heads >> k & 1 ? job.init : running;
        running = monoid(before, items.item[k]);
        items.item[k] = job.is_exclusive ? before : running;
      }
      job.store(first, items);
    }
  }
}

template <typename Monoid>
pp_status scan_in_shares(Monoid monoid, const pp_scanning *scanning, const pp_array *a,
                         pp_segments segments, const pp_array *out, pp_error *error) {
  int64_t most_shares = SHARES_PER_MULTIPROCESSOR * current_device().multiprocessors;
  int64_t share_length = pp_divide_up(a->length, most_shares * WARP_ITEMS) * WARP_ITEMS;
  share_length = pp_max(share_length, LEAST_SHARE);
  int64_t shares = pp_divide_up(a->length, share_length);
  pp_bounds bounds = pp_bounds_of(segments, a->length);
  scratch<typename Monoid::value> tails;
  scratch<uint32_t> heads;
  PP_TRY(tails.allocate(shares - 1, error));
  if (!pp_is_whole_array(segments)) {
    PP_TRY(heads.allocate_filled(pp_divide_up(a->length, 32), 0, error));
    PP_TRY(launch(mark_heads, grid_for(bounds.count), error, bounds, heads.get()));
  }
  PP_TRY(upsweep(monoid, *a, bounds, shares - 1, share_length, tails.get(), error));
  scanner<Monoid> job = {.monoid = monoid,
                         .init = monoid.of(a->dtype, scanning->init),
                         .is_exclusive = scanning->is_exclusive,
                         .a = *a,
                         .out = *out,
                         .bounds = bounds,
                         .heads = heads.get(),
                         .shares = shares,
                         .share_length = share_length,
                         .tails = tails.get()};
  return launch(downsweep<Monoid>, team::warp().grid_of(shares), error, job);
}

template <typename Element, typename Total, typename Result>
pp_status sum_running(const pp_scanning *scanning, const pp_array *a, const pp_array *out,
                      pp_error *error) {
  Total init = std::is_floating_point_v<Total> ? static_cast<Total>(scanning->init.real)
                                               : static_cast<Total>(scanning->init.bits);
  const Element *from = data_of<Element>(a);
  Result *to = data_of<Result>(out);
  cuda::std::plus<Total> plus;
  return run_cub(error, [&](void *storage, size_t &bytes) {
    if (scanning->is_exclusive)
      return cub::DeviceScan::ExclusiveScan(storage, bytes, from, to, plus, init, a->length);
    return cub::DeviceScan::InclusiveScanInit(storage, bytes, from, to, plus, init, a->length);
  });
}

} // namespace

pp_status scan(const pp_scanning *scanning, const pp_array *a, pp_segments segments,
               const pp_array *out, pp_error *error) {
  if (a->length == 0)
    return PP_OK;
  if (scanning->op == PP_FOLD_SUM && pp_is_whole_array(segments)) {
    int width = pp_width(a->dtype);
    if (a->dtype == PP_FLOAT32)
      return sum_running<float, double, float>(scanning, a, out, error);
    if (a->dtype == PP_FLOAT64)
      return sum_running<double, double, double>(scanning, a, out, error);
    if (width == 4 && out->dtype == a->dtype)
      return sum_running<uint32_t, uint32_t, uint32_t>(scanning, a, out, error);
    if (a->dtype == PP_INT32)
      return sum_running<int32_t, uint64_t, uint64_t>(scanning, a, out, error);
    if (width == 8)
      return sum_running<uint64_t, uint64_t, uint64_t>(scanning, a, out, error);
  }
  return with_monoid(scanning->op, a->dtype, [&](auto monoid) {
    return scan_in_shares(monoid, scanning, a, segments, out, error);
  });
}

} // namespace parprim
