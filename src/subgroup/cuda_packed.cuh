// Votes where a subgroup is a whole number of vectors, as at the usual sizes. A lane stands for the
// items of one vector, held as the bits of a word, so an item costs a few instructions and no
// shared memory. With a lane for each item, instructions rather than memory would set the pace.
#pragma once

#include "cuda/staging.cuh"
#include "subgroup/cuda_voting.cuh"

namespace parprim {

// Bit k is `test(item k)`.
template <typename T, int N, typename Test>
__device__ __forceinline__ unsigned bits_where(const packet<T, N> &items, Test test) {
  unsigned bits = 0;
#pragma unroll
  for (int k = 0; k < N; k++)
    bits |= test(items.item[k]) ? 1U << k : 0;
  return bits;
}

// Where a lane stands among the subgroups that share its warp.
struct packed_lane {
  int nth, place;    // its subgroup within the warp, and its own place in that
  unsigned field;    // the lanes of its subgroup
  unsigned unmasked; // its items that the mask leaves active

  __device__ packed_lane(const pp_vote &vote, small_divisor by_lanes, int items) {
    int lane = threadIdx.x % WARP_THREADS;
    nth = by_lanes.quotient(lane);
    place = lane - nth * by_lanes.value;
    field = pp_low_bits(by_lanes.value) << (lane - place);
    int bit = place * items;
    unsigned word = bit < 64 ? (bit < 32 ? vote.mask[0] : vote.mask[1])
                             : (bit < 96 ? vote.mask[2] : vote.mask[3]);
    unmasked = word >> bit % 32 & pp_low_bits(items);
  }
};

// The lane's items that get true. The whole warp comes here.
template <pp_vote_kind KIND, typename Word, int N>
__device__ __forceinline__ unsigned decide_packed(const value_rules<Word> &rules,
                                                  const packet<Word, N> &values, unsigned active,
                                                  unsigned field) {
  // Taken before the branch: within it, nothing says which lanes have come along.
  const unsigned voters = __ballot_sync(WHOLE_WARP, active != 0);
  if (active == 0)
    return 0;
  const unsigned first_active = __ffs(voters & field) - 1, lowest = active & -active;
  if (KIND == PP_ELECT)
    return threadIdx.x % WARP_THREADS == first_active ? lowest : 0;
  Word leading = 0;
  if (KIND == PP_ALL_EQUAL) {
#pragma unroll
    for (int k = 0; k < N; k++)
      leading |= lowest >> k & 1 ? values.item[k] : 0;
    leading = broadcast(voters, leading, first_active);
  }
  unsigned agreeing =
      bits_where(values, [&](Word value) { return rules.template agrees<KIND>(value, leading); });
  // One aye settles `any`, and one nay the others.
  bool settles = (active & (KIND == PP_ANY ? agreeing : ~agreeing)) != 0;
  bool is_settled = (__ballot_sync(voters, settles) & field) != 0;
  return is_settled == (KIND == PP_ANY) ? active : 0;
}

// Joins the bits of the lanes that share a ballot's word, in the first of them.
template <int N>
__device__ __forceinline__ unsigned join_ballot(unsigned bits, int place, int lanes) {
#pragma unroll
  for (int step = 1; step * N < 32; step *= 2) {
    unsigned above = __shfl_down_sync(WHOLE_WARP, bits, step);
    bits |= place + step < lanes ? above << step * N : 0;
  }
  return bits;
}

template <typename Word, pp_vote_kind KIND>
__global__ void __launch_bounds__(BLOCK_THREADS)
    vote_packets(voting<Word> job, small_divisor by_lanes, int per_warp, int64_t turns) {
  constexpr int N = packet_items<Word>;
  const packed_lane lane(job.vote, by_lanes, N);
  const value_rules<Word> rules(job.dtype);
  const int64_t items = job.vote.items;
  for (int64_t thread : grid_indices(turns * WARP_THREADS)) {
    const int64_t subgroup = static_cast<uint64_t>(thread) / WARP_THREADS * per_warp + lane.nth;
    const int64_t start = subgroup * job.vote.size, first = start + lane.place * N;
    const bool is_used = lane.nth < per_warp && start < items;
    packet<Word, N> values = {};
    unsigned active = 0;
    if (is_used) {
      if (KIND != PP_ELECT)
        values = load_packet<N>(job.values, first, items);
      active = first + N <= items ? lane.unmasked : lane.unmasked & pp_low_bits(items - first);
      if (job.active)
        active &=
            bits_where(load_packet<N>(job.active, first, items), [](uint8_t on) { return on; });
    }
    if constexpr (KIND == PP_BALLOT) {
      unsigned ayes =
          active & bits_where(values, [&](Word value) { return rules.is_nonzero(value); });
      ayes = join_ballot<N>(ayes, lane.place, by_lanes.value);
      if (is_used && lane.place * N % 32 == 0)
        static_cast<uint32_t *>(job.out)[subgroup * job.ballot_words + lane.place * N / 32] = ayes;
    } else {
      unsigned winners = decide_packed<KIND>(rules, values, active, lane.field);
      packet<uint8_t, N> results;
#pragma unroll
      for (int k = 0; k < N; k++)
        results.item[k] = winners >> k & 1;
      if (is_used)
        store_packet(static_cast<uint8_t *>(job.out), first, items, results);
    }
  }
}

template <typename Word>
bool can_vote_packed(const voting<Word> &job) {
  constexpr int N = packet_items<Word>;
  const pp_vote &vote = job.vote;
  bool out_suits = vote.kind == PP_BALLOT ? job.ballot_words == pp_ballot_words(&vote)
                                          : misalignment(job.out, N) == 0;
  return vote.local_size == vote.items && vote.size % N == 0 && vote.size / N <= WARP_THREADS &&
         out_suits;
}

template <pp_vote_kind KIND, typename Word>
pp_status vote_packed(const voting<Word> &job, pp_error *error) {
  constexpr int TURNS_PER_WARP = 4; // at least, to pay for working out its lanes' places
  int lanes = job.vote.size / packet_items<Word>, per_warp = WARP_THREADS / lanes;
  int64_t turns = pp_divide_up(pp_subgroup_count(&job.vote), per_warp);
  grid shape = grid_for(pp_divide_up(turns, TURNS_PER_WARP) * WARP_THREADS);
  return launch(vote_packets<Word, KIND>, shape, error, job, small_divisor(lanes), per_warp, turns);
}

} // namespace parprim
