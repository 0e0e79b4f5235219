// What takes an expression's results inside its generated kernel, and folds them. NVRTC compiles
// it.
//
// Each warp has an even share of the positions, and leaves its tail as in cuda_upsweep.cuh. It
// also gives the results of the segments that lie wholly within its share.
#pragma once

#include "expression/cuda_kernel.cuh"
#include "reduce/cuda_monoids.cuh"

namespace parprim::generated {

template <typename Value>
__device__ __forceinline__ Value from_lane(Value value, int lane) {
  auto words = reinterpreted<packet<uint32_t, sizeof(Value) / 4>>(value);
#pragma unroll
  for (uint32_t &word : words.item)
    word = __shfl_sync(0xffffffff, word, lane);
  return reinterpreted<Value>(words);
}

template <typename Monoid, typename Value>
__device__ __forceinline__ Value fold_lanes(const Monoid &monoid, Value own) {
#pragma unroll
  for (int distance = LANES / 2; distance > 0; distance /= 2)
    own = monoid(own, from_lane(own, walk::lane() ^ distance));
  return own;
}

template <typename Monoid>
struct whole_fold {
  using Value = typename Monoid::value;

  Monoid monoid;
  Value *tails;
  Value own = monoid.identity;

  template <pp_dtype DTYPE, typename T, int N>
  __device__ __forceinline__ void take(const walk &, int64_t first, unsigned kept,
                                       packet<T, N> results) {
#pragma unroll
    for (int k = 0; k < N; k++)
      if (kept >> k & 1)
        own = monoid(own, take_or_skip(monoid, DTYPE, reinterpreted<bits_of<T>>(results.item[k]),
                                       first + k));
  }

  __device__ void finish() const {
    const Value tail = fold_lanes(monoid, own);
    if (walk::lane() == 0)
      tails[walk::warp()] = tail;
  }
};

// A thread takes one position in each `period`, which is a multiple of the width. So all of its
// elements are in one column.
template <typename Monoid>
struct columns_fold {
  Monoid monoid;
  typename Monoid::value *lanes;
  int64_t period;
  typename Monoid::value own = monoid.identity;

  template <pp_dtype DTYPE, typename T>
  __device__ __forceinline__ void take(const walk &, int64_t at, unsigned kept,
                                       packet<T, 1> result) {
    if (kept)
      own = monoid(own, take_or_skip(monoid, DTYPE, reinterpreted<bits_of<T>>(result.item[0]), at));
  }

  __device__ void finish() const {
    if (const int64_t lane = walk::warp() * LANES + walk::lane(); lane < period)
      lanes[lane] = own;
  }
};

// The end of a segment that began before the share. Without one, `segment` is -1.
template <typename Value>
struct share_head {
  Value value;
  int64_t segment;
};

template <typename Monoid, typename Cursor>
struct segments_fold {
  using Value = typename Monoid::value;

  Monoid monoid;
  Cursor cursor;
  Value *tails;
  share_head<Value> *heads;
  void *out;
  // The open segment so far is `carry`, which all lanes have, and each lane's `own`. So the lanes
  // exchange nothing in a round in which no segment ends.
  Value carry = monoid.identity, own = monoid.identity;
  bool has_own = false;

  template <pp_dtype DTYPE, pp_dtype OUT_DTYPE, typename T, int N>
  __device__ __forceinline__ void take(const walk &path, int64_t first, unsigned kept,
                                       packet<T, N> results) {
    auto give = [&](int64_t segment, Value total) {
      pp_store_bits(pp_width(OUT_DTYPE), out, segment, monoid.give(OUT_DTYPE, total));
    };
    // `lead` goes up to the packet's first end of a segment, and `rest` follows its last.
    Value lead = monoid.identity, rest = monoid.identity;
    int64_t lead_segment = -1;
    bool is_head = false;
#pragma unroll
    for (int k = 0; k < N; k++) {
      cursor.move(first + k, k > 0);
      if (!(kept >> k & 1))
        continue;
      rest = monoid(
          rest, take_or_skip(monoid, DTYPE, reinterpreted<bits_of<T>>(results.item[k]), first + k));
      if (first + k + 1 != cursor.stop)
        continue;
      if (lead_segment < 0) {
        lead = rest;
        lead_segment = cursor.row;
        is_head = cursor.start < path.start();
      } else {
        give(cursor.row, rest);
      }
      rest = monoid.identity;
    }

    const unsigned ends = __ballot_sync(0xffffffff, lead_segment >= 0);
    if (!ends) {
      own = monoid(own, rest);
      has_own = true;
      return;
    }
    const Value total = monoid(fold_before(ends, rest), lead);
    if (is_head)
      heads[walk::warp()] = {total, lead_segment};
    else if (lead_segment >= 0)
      give(lead_segment, total);
  }

  __device__ void finish() {
    gather_own();
    if (walk::lane() == 0)
      tails[walk::warp()] = carry;
  }

  __device__ __forceinline__ void gather_own() {
    if (has_own)
      carry = monoid(carry, fold_lanes(monoid, own));
    own = monoid.identity;
    has_own = false;
  }

  // A segmented scan of the lanes: what precedes this lane's packet in its first segment.
  __device__ __forceinline__ Value fold_before(unsigned ends, Value rest) {
    gather_own();
    const int lane = walk::lane();
    const unsigned ends_so_far = ends << (LANES - 1 - lane);
    const int reach = ends_so_far ? __clz(ends_so_far) : lane;
#pragma unroll
    for (int distance = 1; distance < LANES; distance *= 2) {
      const Value earlier = from_lane(rest, (lane - distance) & (LANES - 1));
      if (distance <= reach)
        rest = monoid(earlier, rest);
    }
    if (!ends_so_far)
      rest = monoid(carry, rest);
    const Value previous = from_lane(rest, (lane - 1) & (LANES - 1));
    const Value before = lane ? previous : carry;
    carry = from_lane(rest, LANES - 1);
    return before;
  }
};

} // namespace parprim::generated
