// Ranking metrics. Each group is summed by one thread, place by place, so threads change no result.
#include "array/cpu_convert.h"
#include "core/memory.h"
#include "cpu/backend.h"
#include "cpu/kernel.h"
#include "rank/cpu.h"
#include "sort/cpu_ordering.h"

typedef struct {
  const pp_ranking *ranking;
  pp_metric metric;
  double empty;
  double *discounts; // for NDCG
  double *values;
} measuring;

// The order is stable, so the rest of its last tie comes after its last row in the input. Gives the
// places that are then in the order.
static int64_t complete_last_tie(const pp_array *scores, const pp_rank_group *group,
                                 int64_t ordered) {
  enum { AT_ONCE = 256 };
  pp_ordering ordering = pp_plan_ordering(scores->dtype, true);
  int64_t *order = group->scratch, last = order[ordered - 1], rows = group->rows;
  int64_t tied = pp_ordinal_at(&ordering, scores->data, group->begin + last);
  for (int64_t first = last + 1; first < rows; first += AT_ONCE) {
    int64_t count = pp_min(AT_ONCE, rows - first), ordinals[AT_ONCE];
    pp_ordering_kernels_for(&ordering)->ordinal(
        &ordering, pp_array_at(scores, group->begin + first), count, ordinals);
    // With a bound, as the input may have changed since.
    for (int64_t at = 0; at < count && ordered < rows; at++) {
      order[ordered] = first + at;
      ordered += ordinals[at] == tied;
    }
  }
  return ordered;
}

// Goes through a group's first `k` places, a tie at a time.
typedef struct {
  pp_ordering ordering;
  const void *scores;
  const int64_t *order;
  int64_t places;    // that count
  int64_t tie_limit; // the place at which every tie has ended; 0 where rows do not tie
  pp_tie tie;
  int64_t next_score; // the ordinal of the score after the tie
} tie_walk;

PP_INLINE int64_t score_at(const tie_walk *walk, int64_t place) {
  return pp_ordinal_at(&walk->ordering, walk->scores, walk->order[place]);
}

// The group has rows.
PP_INLINE tie_walk start_walk(const pp_ranking *ranking, const pp_rank_group *group) {
  int64_t places = pp_min(ranking->k, group->rows);
  // One more place shows whether a tie goes on past `k`.
  int64_t tie_limit = ranking->ties == PP_TIES_TOGETHER ? pp_min(places + 1, group->rows) : 0;
  pp_order_group(ranking->scores, group, pp_max(places, tie_limit), group->scratch);
  tie_walk walk = {.ordering = pp_plan_ordering(ranking->scores->dtype, true),
                   .scores = pp_array_at(ranking->scores, group->begin),
                   .order = group->scratch,
                   .places = places,
                   .tie_limit = tie_limit};
  if (tie_limit > places && score_at(&walk, places) == score_at(&walk, places - 1))
    walk.tie_limit = complete_last_tie(ranking->scores, group, tie_limit);
  walk.next_score = score_at(&walk, 0);
  return walk;
}

PP_INLINE bool next_tie(tie_walk *walk) {
  int64_t begin = walk->tie.end, end = begin + 1, score = walk->next_score;
  if (begin >= walk->places)
    return false;
  for (; end < walk->tie_limit; end++) {
    walk->next_score = score_at(walk, end);
    if (walk->next_score != score)
      break;
  }
  walk->tie = (pp_tie){begin, end};
  return true;
}

static double mean_gain(const pp_ranking *ranking, const pp_rank_group *group, const int64_t *order,
                        pp_tie tie, const pp_best_order *best) {
  double unit = pp_gain_unit(best->highest_gain);
  pp_gain_sum sum = {{0}};
  for (int64_t place = tie.begin; place < tie.end; place++) {
    pp_gain_sum own = pp_fix_gain(pp_gain_of_row(ranking, group, order[place]) * best->scale, unit);
    for (int limb = 0; limb < PP_GAIN_LIMBS; limb++)
      sum.limbs[limb] += own.limbs[limb];
  }
  return pp_mean_gain(sum, tie, unit);
}

static pp_metric_fraction ndcg_fraction(const measuring *job, const pp_rank_group *group) {
  const pp_ranking *ranking = job->ranking;
  pp_best_order best = pp_find_best_order(ranking, group, job->discounts, group->scratch);
  if (best.dcg == 0)
    return (pp_metric_fraction){0, 0};
  double dcg = 0;
  for (tie_walk walk = start_walk(ranking, group); next_tie(&walk);) {
    pp_tie tie = walk.tie;
    double gain = tie.end - tie.begin > 1
                      ? mean_gain(ranking, group, walk.order, tie, &best)
                      : pp_gain_of_row(ranking, group, walk.order[tie.begin]) * best.scale;
    for (int64_t place = tie.begin; place < pp_min(tie.end, walk.places); place++)
      dcg += gain * job->discounts[place];
  }
  return (pp_metric_fraction){dcg, best.dcg};
}

static double count_relevant(const pp_ranking *ranking, const pp_rank_group *group) {
  int64_t relevant = 0;
  pp_batch room;
  for (int64_t first = 0; first < group->rows; first += PP_BATCH) {
    int64_t count = pp_min(PP_BATCH, group->rows - first);
    const double *labels = pp_read_reals(ranking->labels, group->begin + first, count, &room);
    for (int64_t at = 0; at < count; at++)
      relevant += pp_is_relevant(labels[at]);
  }
  return (double)relevant;
}

static pp_metric_fraction precision_fraction(const measuring *job, const pp_rank_group *group) {
  const pp_ranking *ranking = job->ranking;
  bool is_average = job->metric == PP_AVERAGE_PRECISION;
  if (!is_average && ranking->k >= group->rows)
    return (pp_metric_fraction){count_relevant(ranking, group), (double)group->rows};
  double possible = is_average ? count_relevant(ranking, group) : (double)group->rows;
  if (possible == 0)
    return (pp_metric_fraction){0, 0};
  double hits = 0, precisions = 0;
  for (tie_walk walk = start_walk(ranking, group); next_tie(&walk);) {
    int64_t relevant = 0;
    for (int64_t place = walk.tie.begin; place < walk.tie.end; place++)
      relevant += pp_is_relevant(pp_label_of(ranking, group, walk.order[place]));
    double own_hits = pp_hits_within(walk.tie, (double)relevant, ranking->k);
    precisions += pp_precisions_of(walk.tie, own_hits, hits, ranking->k);
    hits += own_hits;
  }
  return (pp_metric_fraction){is_average ? precisions : hits, possible};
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
