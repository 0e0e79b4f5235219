// Votes at any size, in any work groups. A work item is a lane of a real warp. Narrow subgroups
// share a warp; in one of over 32 items, each lane stands for up to four. A block stages a run of
// whole subgroups, so that memory sees only vectors.
#pragma once

#include "cuda/staging.cuh"
#include "subgroup/cuda_voting.cuh"

namespace parprim {

constexpr int WARPS = BLOCK_THREADS / WARP_THREADS;

template <typename Word>
constexpr int RUN_ITEMS = sizeof(Word) == 8   ? 2048
                          : sizeof(Word) == 4 ? 4096
                                              : 8192;

// How items are dealt to blocks: a run is several whole work groups, or a piece of one.
struct run_plan {
  int groups_per_run;
  int64_t runs_per_group;
  int items;     // in a full run
  int subgroups; // likewise
  int64_t subgroups_per_group;
  small_divisor by_group; // subgroups_per_group, where a run has several groups
};

struct run {
  int64_t first_item, first_subgroup;
  int items;
};

inline run_plan plan_runs(const pp_vote &vote, int most_items) {
  int64_t per_group = pp_subgroups_per_group(&vote);
  int groups = most_items / vote.local_size;
  if (groups > 1) {
    int items = groups * vote.local_size, subgroups = groups * per_group;
    return {groups, 1, items, subgroups, per_group, small_divisor(per_group)};
  }
  int subgroups = most_items / vote.size;
  return {1,
          pp_divide_up(per_group, subgroups),
          subgroups * vote.size,
          subgroups,
          per_group,
          small_divisor(1)};
}

inline int64_t count_runs(const pp_vote &vote, const run_plan &plan) {
  int64_t span = plan.groups_per_run * vote.local_size;
  return vote.items / span * plan.runs_per_group + pp_divide_up(vote.items % span, plan.items);
}

__device__ inline run run_of_block(const pp_vote &vote, const run_plan &plan) {
  uint32_t runs_per_group = plan.runs_per_group;
  int64_t group = int64_t{blockIdx.x / runs_per_group} * plan.groups_per_run;
  int64_t piece = blockIdx.x % runs_per_group;
  int64_t first = group * vote.local_size + piece * plan.items;
  int64_t end = pp_min((group + plan.groups_per_run) * vote.local_size, vote.items);
  return {first, group * plan.subgroups_per_group + piece * plan.subgroups,
          static_cast<int>(pp_min(plan.items, end - first))};
}

// A run in shared memory.
template <typename Word>
struct staged_run {
  const Word *values;
  const uint8_t *active;
  uint8_t *results;
  uint32_t *ballots; // these go straight to the output, being few
  bool has_active;
  int ballot_words;
  value_rules<Word> rules;

  __device__ bool is_on(int item) const {
    return !has_active || active[item];
  }
};

// A subgroup's items within the run. Past the run's end there are none.
struct subgroup_span {
  int index, first, end;
};

// Subgroups of up to 32 items lie side by side in a warp. All vote in one instruction, and each
// reads its own field of the answer.
struct narrow_lane {
  int per_warp, nth; // subgroups in the warp, and which of them this lane is in
  int place;         // in its subgroup
  unsigned field;    // the lanes of its subgroup
  bool is_used, is_unmasked;

  __device__ explicit narrow_lane(const pp_vote &vote) {
    int lane = threadIdx.x % WARP_THREADS;
    per_warp = WARP_THREADS / vote.size;
    nth = lane / vote.size;
    place = lane % vote.size;
    field = pp_low_bits(vote.size) << (lane - place);
    is_used = nth < per_warp;
    is_unmasked = vote.mask[0] >> place & 1;
  }

  template <pp_vote_kind KIND, typename Word>
  __device__ __forceinline__ void vote(const staged_run<Word> &run, subgroup_span span) const {
    const int lane = threadIdx.x % WARP_THREADS, item = span.first + place;
    const bool exists = is_used && item < span.end;
    const bool is_active = exists && is_unmasked && run.is_on(item);
    // Taken before the branch: within it, nothing says which lanes have come along.
    const unsigned voters = __ballot_sync(WHOLE_WARP, is_active);
    const int first_active = __ffs(voters & field) - 1;
    bool result = false;
    if constexpr (KIND == PP_BALLOT) {
      bool is_set = is_active && run.rules.is_nonzero(run.values[item]);
      unsigned ayes = __ballot_sync(WHOLE_WARP, is_set) & field;
      if (exists && place == 0)
#pragma unroll 1
        for (int word = 0; word < run.ballot_words; word++)
          run.ballots[span.index * run.ballot_words + word] = word == 0 ? ayes >> lane : 0;
      return;
    } else if constexpr (KIND == PP_ELECT) {
      result = lane == first_active;
    } else if (is_active) {
      Word value = run.values[item];
      Word leading = KIND == PP_ALL_EQUAL ? broadcast(voters, value, first_active) : 0;
      unsigned ayes =
          __ballot_sync(voters, run.rules.template agrees<KIND>(value, leading)) & field;
      result = KIND == PP_ANY ? ayes != 0 : ayes == (voters & field);
    }
    if (exists)
      run.results[item] = result;
  }
};

// A longer subgroup has a warp to itself. Lane l stands for the items l, l + 32, and so on: its
// parts. It takes part in the vote if any of them is active.
struct wide_lane {
  static constexpr int per_warp = 1, nth = 0;
  unsigned unmasked_parts = 0;

  __device__ explicit wide_lane(const pp_vote &vote) {
#pragma unroll
    for (int part = 0; part < PP_MASK_WORDS; part++)
      unmasked_parts |= (vote.mask[part] >> threadIdx.x % WARP_THREADS & 1) << part;
  }

  template <pp_vote_kind KIND, typename Word>
  __device__ __forceinline__ void vote(const staged_run<Word> &run, subgroup_span span) const {
    const int lane = threadIdx.x % WARP_THREADS;
    auto item_of = [&](int part) { return span.first + part * WARP_THREADS + lane; };
    bool is_active[PP_MASK_WORDS];
    unsigned voters = 0;
    unsigned first_active = 0; // the first active item's place in the subgroup
#pragma unroll
    for (int part = PP_MASK_WORDS - 1; part >= 0; part--) {
      int item = item_of(part);
      is_active[part] = item < span.end && (unmasked_parts >> part & 1) && run.is_on(item);
      if constexpr (KIND == PP_BALLOT) {
        bool is_set = is_active[part] && run.rules.is_nonzero(run.values[item]);
        unsigned ayes = __ballot_sync(WHOLE_WARP, is_set);
        if (lane == 0 && part < run.ballot_words && span.first < span.end)
          run.ballots[span.index * run.ballot_words + part] = ayes;
      } else if (unsigned present = __ballot_sync(WHOLE_WARP, is_active[part])) {
        voters |= present;
        first_active = part * WARP_THREADS + __ffs(present) - 1;
      }
    }
    if constexpr (KIND != PP_BALLOT) {
      bool verdict = false;
      if (KIND != PP_ELECT && (voters >> lane & 1))
        verdict = decide<KIND>(run, item_of(0), is_active, voters, first_active);
#pragma unroll
      for (int part = 0; part < PP_MASK_WORDS; part++)
        if (int item = item_of(part); item < span.end)
          run.results[item] =
              is_active[part] &&
              (KIND == PP_ELECT ? item == span.first + static_cast<int>(first_active) : verdict);
    }
  }

  // Only the lanes of `voters` come here.
  template <pp_vote_kind KIND, typename Word>
  __device__ __forceinline__ static bool decide(const staged_run<Word> &run, int first_item,
                                                const bool (&is_active)[PP_MASK_WORDS],
                                                unsigned voters, unsigned first_active) {
    const unsigned leading_lane = first_active % WARP_THREADS;
    Word leading = 0;
    if (KIND == PP_ALL_EQUAL) {
      if (threadIdx.x % WARP_THREADS == leading_lane)
        leading = run.values[first_item + first_active - leading_lane];
      leading = broadcast(voters, leading, leading_lane);
    }
    bool any_agrees = false, all_agree = true;
#pragma unroll
    for (int part = 0; part < PP_MASK_WORDS; part++) {
      if (!is_active[part])
        continue;
      Word value = run.values[first_item + part * WARP_THREADS];
      bool agrees = run.rules.template agrees<KIND>(value, leading);
      any_agrees |= agrees;
      all_agree &= agrees;
    }
    return KIND == PP_ANY ? __any_sync(voters, any_agrees) : __all_sync(voters, all_agree);
  }
};

template <typename Word, pp_vote_kind KIND, typename Lane>
__global__ void __launch_bounds__(BLOCK_THREADS) vote_runs(voting<Word> job, run_plan plan) {
  constexpr int ITEMS = RUN_ITEMS<Word>;
  __shared__ uint4 value_room[staging_vectors(KIND == PP_ELECT ? 0 : ITEMS * sizeof(Word))];
  __shared__ uint4 active_room[staging_vectors(ITEMS)];
  __shared__ uint4 result_room[staging_vectors(KIND == PP_BALLOT ? 0 : ITEMS)];
  const run mine = run_of_block(job.vote, plan);
  uint8_t *out = static_cast<uint8_t *>(job.out) + mine.first_item;
  Word *values = staging_for(value_room, job.values + mine.first_item);
  uint8_t *active = staging_for(active_room, job.active + mine.first_item);
  const staged_run<Word> staged = {values,
                                   active,
                                   staging_for(result_room, out),
                                   static_cast<uint32_t *>(job.out) +
                                       mine.first_subgroup * job.ballot_words,
                                   job.active != nullptr,
                                   job.ballot_words,
                                   value_rules<Word>(job.dtype)};
  if (KIND != PP_ELECT)
    block_copy(values, job.values + mine.first_item, mine.items * sizeof(Word));
  if (job.active)
    block_copy(active, job.active + mine.first_item, mine.items);
  __syncthreads();

  const Lane lane(job.vote);
  const int size = job.vote.size;
  // All lanes of a warp leave the loop together, once its first subgroup is past the end.
  auto vote_all = [&](auto span_of) {
    for (int index = threadIdx.x / WARP_THREADS * lane.per_warp; span_of(index).first < mine.items;
         index += WARPS * lane.per_warp)
      lane.template vote<KIND>(staged, span_of(index + lane.nth));
  };
  if (plan.groups_per_run == 1) {
    vote_all([&](int index) {
      return subgroup_span{index, index * size, min((index + 1) * size, mine.items)};
    });
  } else {
    const int local_size = job.vote.local_size, per_group = plan.by_group.value;
    vote_all([&](int index) {
      int group = plan.by_group.quotient(index);
      int first = group * local_size + (index - group * per_group) * size;
      return subgroup_span{index, first,
                           min(min(first + size, (group + 1) * local_size), mine.items)};
    });
  }
  if (KIND != PP_BALLOT) {
    __syncthreads();
    block_copy(out, staged.results, mine.items);
  }
}

template <pp_vote_kind KIND, typename Word>
pp_status vote_staged(const voting<Word> &job, pp_error *error) {
  run_plan plan = plan_runs(job.vote, RUN_ITEMS<Word>);
  auto kernel = job.vote.size <= WARP_THREADS ? vote_runs<Word, KIND, narrow_lane>
                                              : vote_runs<Word, KIND, wide_lane>;
  return launch(kernel, {count_runs(job.vote, plan)}, error, job, plan);
}

} // namespace parprim
