// Ranking metrics. Each group is summed by one thread, place by place, so threads change no result.
#include "core/memory.h"
#include "cpu/backend.h"
#include "rank/cpu.h"

typedef struct {
  const pp_ranking *ranking;
  pp_metric metric;
  double empty;
  double *discounts; // for NDCG
  double *values;
} measuring;

static pp_metric_fraction ndcg_fraction(const measuring *job, const pp_rank_group *group) {
  const pp_ranking *ranking = job->ranking;
  pp_best_order best = pp_find_best_order(ranking, group, job->discounts, group->scratch);
  if (best.dcg == 0)
    return (pp_metric_fraction){0, 0};
  pp_order_group(ranking->scores, group, pp_min(ranking->k, group->rows), group->scratch);
  return (pp_metric_fraction){pp_dcg_of(ranking, group, group->scratch, job->discounts, best.scale),
                              best.dcg};
}

static pp_metric_fraction precision_fraction(const measuring *job, const pp_rank_group *group) {
  const pp_ranking *ranking = job->ranking;
  int64_t places = pp_min(ranking->k, group->rows), *order = group->scratch, hits = 0;
  pp_order_group(ranking->scores, group, places, order);
  double precisions = 0;
  for (int64_t place = 0; place < places; place++) {
    int64_t hit = pp_is_relevant(pp_label_of(ranking, group, order[place]));
    hits += hit;
    precisions += pp_precision_at((double)(hit * hits), place);
  }
  if (job->metric == PP_PRECISION)
    return (pp_metric_fraction){(double)hits, (double)group->rows};
  int64_t relevant = 0;
  for (int64_t row = 0; row < group->rows; row++)
    relevant += pp_is_relevant(pp_label_of(ranking, group, row));
  return (pp_metric_fraction){precisions, (double)relevant};
}

static void measure_group(void *context, const pp_rank_group *group) {
  const measuring *job = context;
  pp_metric_fraction fraction = job->metric == PP_AUC ? pp_count_ordered_pairs(job->ranking, group)
                                : job->metric == PP_NDCG ? ndcg_fraction(job, group)
                                                         : precision_fraction(job, group);
  job->values[group->index] = pp_metric_value(job->metric, fraction, job->ranking->k, job->empty);
}

pp_status pp_cpu_rank_measure(const pp_ranking *ranking, pp_metric metric, double empty,
                              const pp_array *values, pp_error *error) {
  measuring job = {ranking, metric, empty, NULL, values->data};
  if (metric == PP_NDCG)
    PP_TRY(pp_list_discounts(pp_min(ranking->k, pp_longest_group(ranking->offsets)), &job.discounts,
                             error));
  int words = metric == PP_AUC ? PP_AUC_WORDS : 2;
  pp_status status =
      pp_for_groups(&(pp_group_walk){ranking->offsets, 0, words, measure_group, &job}, error);
  pp_release(job.discounts);
  return status;
}

pp_status pp_cpu_rank_weigh(const pp_array *values, const pp_array *weights, pp_weighing *sums,
                            pp_error *error) {
  int64_t groups = (values ? values : weights)->length;
  const double *value = values ? values->data : NULL;
  double heaviest = weights ? 0 : 1;
  for (int64_t group = 0; weights && group < groups; group++)
    if (!value || !isnan(value[group]))
      heaviest = fmax(heaviest, pp_element_of(weights, group));
  *sums = (pp_weighing){.scale = pp_safe_scale(heaviest)};
  for (int64_t group = 0; group < groups; group++) {
    if (value && isnan(value[group]))
      continue;
    double weight = weights ? pp_element_of(weights, group) * sums->scale : 1;
    sums->weight += weight;
    sums->weighted_value += value ? weight * value[group] : weight;
  }
  return PP_OK;
}
