#include "reduce/cuda_upsweep.cuh"

#include "cuda/packet.cuh"

namespace parprim {
namespace {

// A thread's part of elements `first` to `stop`: some aligned vectors, and for the first threads
// one of the elements around those.
template <typename Monoid, typename Word>
__device__ __forceinline__ auto fold_vectors(const Monoid &monoid, pp_dtype dtype, const Word *data,
                                             int64_t first, int64_t stop, int member, int members) {
  constexpr int N = packet_items<Word>, IN_FLIGHT = sizeof(Word) >= 4 ? 2 : 1;
  const int head = pp_min(stop - first, (N - misalignment(data + first) / sizeof(Word)) % N);
  const int64_t count = (stop - first - head) / N;
  const uint4 *vectors = reinterpret_cast<const uint4 *>(data + first + head);
  auto own = monoid.identity;
  if (int64_t loose = first + member + (member < head ? 0 : count * N); loose < stop)
    own = take_or_skip(monoid, dtype, data[loose], loose);
#pragma unroll 1
  for (int64_t round = member; round < count; round += IN_FLIGHT * members) {
    uint4 loaded[IN_FLIGHT] = {};
#pragma unroll
    for (int nth = 0; nth < IN_FLIGHT; nth++)
      if (int64_t at = round + nth * members; at < count)
        loaded[nth] = vectors[at];
#pragma unroll
    for (int nth = 0; nth < IN_FLIGHT; nth++) {
      int64_t at = round + nth * members;
      if (at >= count)
        break;
      packet<Word, N> words;
      memcpy(&words, &loaded[nth], sizeof words);
#pragma unroll
      for (int k = 0; k < N; k++)
        own = monoid(own, take_or_skip(monoid, dtype, words.item[k], first + head + at * N + k));
    }
  }
  return own;
}

template <typename Monoid>
__global__ void __launch_bounds__(BLOCK_THREADS)
    upsweep_shares(Monoid monoid, pp_array a, pp_bounds segments, int64_t shares,
                   int64_t share_length, typename Monoid::value *tails) {
  const team warp = team::warp();
  for (int64_t share : warp.jobs(shares)) {
    int64_t first = 0, stop = a.length;
    int member = warp.member(), members = WARP_THREADS;
    if (share_length) {
      stop = (share + 1) * share_length;
      first = pp_max(stop - share_length, segment_start_at(segments, stop - 1));
    } else {
      member += share * WARP_THREADS;
      members *= shares;
    }
    auto own = monoid.identity;
    with_elements<Monoid>(a, [&](auto *data, pp_dtype dtype) {
      own = fold_vectors(monoid, dtype, data, first, stop, member, members);
    });
    own = warp.reduce(own, monoid);
    if (warp.member() == 0)
      tails[share] = own;
  }
}

} // namespace

template <typename Monoid>
pp_status upsweep(const Monoid &monoid, const pp_array &a, pp_bounds segments, int64_t shares,
                  int64_t share_length, typename Monoid::value *tails, pp_error *error) {
  return launch(upsweep_shares<Monoid>, team::warp().grid_of(shares), error, monoid, a, segments,
                shares, share_length, tails);
}

#define INSTANTIATE(Monoid)                                                                        \
  template pp_status upsweep(const Monoid &, const pp_array &, pp_bounds, int64_t, int64_t,        \
                             Monoid::value *, pp_error *);

EACH_MONOID(INSTANTIATE)

} // namespace parprim
