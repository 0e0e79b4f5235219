// Ranking metrics. Each slot gets a term, and running sums carry a group's total to its last slot,
// so the work is as even for one huge group as for many small ones.
#include "rank/cuda.cuh"

namespace parprim {
namespace {

struct ties_view {
  ordinals_view scores;
  const int64_t *order;
  bool are_joined;

  ties_view(const pp_ranking &ranking, const int64_t *order)
      : scores(ranking.scores), order(order), are_joined(ranking.ties == PP_TIES_TOGETHER) {}

  __device__ int64_t score_in(int64_t slot) const {
    return scores[order[slot]];
  }
  // The tie's last slot on the way from `slot` to `outside`, where `step` is 1 or -1.
  __device__ int64_t edge(int64_t slot, int64_t outside, int64_t step) const {
    int64_t score = score_in(slot);
    for (int64_t probe = slot + step; slot + step != outside; probe = slot + (outside - slot) / 2) {
      if (score_in(probe) == score)
        slot = probe;
      else
        outside = probe;
    }
    return slot;
  }
  __device__ pp_tie holding(int64_t slot, group_span group) const {
    if (!are_joined)
      return {slot - group.begin, slot - group.begin + 1};
    return {edge(slot, group.begin - 1, -1) - group.begin,
            edge(slot, group.end, 1) - group.begin + 1};
  }
};

// Where the gains of a tie of several rows add up. Such ties start at least two slots apart.
__device__ int64_t sum_index(pp_tie tie, group_span group) {
  return (group.begin + tie.begin) / 2;
}

// Integers add up to the same in any order, so atomics will do.
__global__ void add_tied_gains(groups_view groups, ties_view ties, gains_view gains, int64_t k,
                               pp_gain_sum *sums) {
  for (int64_t slot : grid_indices(groups.rows)) {
    group_span group = groups.holding(slot);
    if (slot - group.begin >= k && ties.score_in(slot) != ties.score_in(group.begin + k - 1))
      continue;
    pp_tie tie = ties.holding(slot, group);
    if (tie.end - tie.begin == 1)
      continue;
    pp_gain_sum own = pp_fix_gain(gains.of(ties.order[slot], group), gains.unit_of(group));
    auto *limbs = reinterpret_cast<unsigned long long *>(sums[sum_index(tie, group)].limbs);
#pragma unroll
    for (int limb = 0; limb < PP_GAIN_LIMBS; limb++)
      if (own.limbs[limb] != 0)
        atomicAdd(limbs + limb, own.limbs[limb]);
  }
}

__global__ void write_dcg_terms(groups_view groups, ties_view ties, gains_view gains, int64_t k,
                                const pp_gain_sum *sums, term *terms) {
  for (int64_t slot : grid_indices(groups.rows)) {
    group_span group = groups.holding(slot);
    int64_t place = slot - group.begin;
    term next = {0, 0, place == 0};
    if (place < k) {
      pp_tie tie = ties.holding(slot, group);
      double gain = tie.end - tie.begin > 1
                        ? pp_mean_gain(sums[sum_index(tie, group)], tie, gains.unit_of(group))
                        : gains.of(ties.order[slot], group);
      double discount = pp_discount(place);
      next.first = gain * discount;
      next.second = gains.of(gains.best_order[slot], group) * discount;
    }
    terms[slot] = next;
  }
}

// A tie's first slot speaks for all of it, and a group's last for what is possible.
__global__ void write_precision_terms(groups_view groups, ties_view ties, const term *hits,
                                      bool is_average, int64_t k, term *terms) {
  for (int64_t slot : grid_indices(groups.rows)) {
    group_span group = groups.holding(slot);
    int64_t place = slot - group.begin;
    term next = {0, 0, place == 0};
    pp_tie tie = place < k ? ties.holding(slot, group) : pp_tie{};
    if (place == tie.begin) {
      double before = place > 0 ? hits[slot - 1].first : 0;
      double own = pp_hits_within(tie, hits[group.begin + tie.end - 1].first - before, k);
      next.first = is_average ? pp_precisions_of(tie, own, before, k) : own;
    }
    if (slot == group.end - 1)
      next.second = is_average ? hits[slot].first : static_cast<double>(place + 1);
    terms[slot] = next;
  }
}

__global__ void write_values(groups_view groups, const term *fractions, pp_metric metric, int64_t k,
                             double empty, double *values) {
  for (int64_t index : grid_indices(groups.count)) {
    group_span group = groups[index];
    term sums = group.begin < group.end ? fractions[group.end - 1] : term{};
    values[index] = pp_metric_value(metric, {sums.first, sums.second}, k, empty);
  }
}

pp_status find_fractions(const pp_ranking &ranking, pp_metric metric, term *fractions,
                         pp_error *error) {
  groups_view groups(ranking);
  reals_view labels(ranking.labels);
  scratch<int64_t> order, best_order;
  PP_TRY(order.allocate(groups.rows, error));
  PP_TRY(order_groups(*ranking.scores, ranking, order.get(), error));
  if (metric == PP_AUC)
    return count_ordered_pairs(ranking, order.get(), fractions, error);
  if (metric == PP_NDCG) {
    PP_TRY(best_order.allocate(groups.rows, error));
    PP_TRY(order_groups(*ranking.labels, ranking, best_order.get(), error));
    return sum_dcg(ranking, order.get(), {labels, ranking.gain, best_order.get()}, fractions,
                   error);
  }
  scratch<term> hits;
  PP_TRY(hits.allocate(groups.rows, error));
  PP_TRY(count_hits(ranking, order.get(), hits.get(), error));
  PP_TRY(launch(write_precision_terms, grid_for(groups.rows), error, groups,
                ties_view(ranking, order.get()), hits.get(), metric == PP_AVERAGE_PRECISION,
                ranking.k, fractions));
  return accumulate(fractions, groups.rows, error);
}

} // namespace

pp_status sum_dcg(const pp_ranking &ranking, const int64_t *order, gains_view gains,
                  term *fractions, pp_error *error) {
  groups_view groups(ranking);
  ties_view ties(ranking, order);
  grid shape = grid_for(groups.rows);
  scratch<pp_gain_sum> sums;
  if (ties.are_joined) {
    PP_TRY(sums.allocate_filled(groups.rows / 2, 0, error));
    PP_TRY(launch(add_tied_gains, shape, error, groups, ties, gains, ranking.k, sums.get()));
  }
  PP_TRY(
      launch(write_dcg_terms, shape, error, groups, ties, gains, ranking.k, sums.get(), fractions));
  return accumulate(fractions, groups.rows, error);
}

pp_status rank_measure(const pp_ranking *ranking, pp_metric metric, double empty,
                       const pp_array *values, pp_error *error) {
  groups_view groups(*ranking);
  scratch<term> fractions;
  PP_TRY(fractions.allocate(groups.rows, error));
  PP_TRY(find_fractions(*ranking, metric, fractions.get(), error));
  return launch(write_values, grid_for(groups.count), error, groups, fractions.get(), metric,
                ranking->k, empty, data_of<double>(values));
}

} // namespace parprim
