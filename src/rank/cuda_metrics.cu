// Ranking metrics. Each slot gets a term, and running sums carry a group's total to its last slot,
// so the work is as even for one huge group as for many small ones.
#include "rank/cuda.cuh"

namespace parprim {
namespace {

// For average precision, `terms` comes in with the hits.
__global__ void write_precision_terms(groups_view groups, const int64_t *order, reals_view labels,
                                      bool is_average, int64_t k, term *terms) {
  for (int64_t slot : grid_indices(groups.rows)) {
    int64_t place = slot - groups.holding(slot).begin;
    double hit = pp_is_relevant(labels[order[slot]]);
    double achieved = is_average ? pp_precision_at(hit * terms[slot].first, place) : hit;
    terms[slot] = {place < k ? achieved : 0, is_average ? hit : 1, place == 0};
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
  bool is_average = metric == PP_AVERAGE_PRECISION;
  if (is_average)
    PP_TRY(count_hits(ranking, order.get(), fractions, error));
  PP_TRY(launch(write_precision_terms, grid_for(groups.rows), error, groups, order.get(), labels,
                is_average, ranking.k, fractions));
  return accumulate(fractions, groups.rows, error);
}

} // namespace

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
