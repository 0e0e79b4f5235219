// Ranking metrics. Each group is summed by one thread, place by place, so threads change no result.
#include "array/cpu_convert.h"
#include "core/memory.h"
#include "cpu/backend.h"
#include "cpu/kernel.h"
#include "cpu/threading.h"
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

// A group's rows from the highest score down, as far as a metric needs them.
typedef struct {
  const int64_t *scores; // as ordinals
  const double *worths;  // for NDCG a row's gain, and otherwise 1 or 0 for whether it is relevant
  int64_t places;        // that count
  int64_t tie_limit;     // the place at which every tie has ended; 0 where rows do not tie
} ranked_group;

// `worths` may be `labels`.
static void find_worths(const measuring *job, const double *labels, int64_t count, double *worths) {
  if (job->metric == PP_NDCG)
    pp_active_rank_kernels()->find_gains(job->ranking->gain, labels, count, worths);
  else
    pp_active_rank_kernels()->find_relevant(labels, count, worths);
}

typedef struct {
  const measuring *job;
  const pp_rank_group *group;
} row_fetch;

// Replaces the indices in a group's scratch by their scores, and puts their worths after those.
static void fetch_rows(void *context, int64_t begin, int64_t end) {
  const row_fetch *fetch = context;
  const pp_rank_group group = *fetch->group;
  const pp_ranking *ranking = fetch->job->ranking;
  const pp_ordering ordering = pp_plan_ordering(ranking->scores->dtype, true);
  int64_t *order = group.scratch;
  double *worths = (double *)(order + group.rows);
  for (int64_t place = begin; place < end; place++) {
    worths[place] = pp_label_of(ranking, &group, order[place]);
    order[place] = pp_ordinal_at(&ordering, ranking->scores->data, group.begin + order[place]);
  }
  find_worths(fetch->job, worths + begin, end - begin, worths + begin);
}

// The group has rows.
static ranked_group rank_group(const measuring *job, const pp_rank_group *group) {
  const pp_ranking *ranking = job->ranking;
  const pp_ordering ordering = pp_plan_ordering(ranking->scores->dtype, true);
  const void *scores = pp_array_at(ranking->scores, group->begin);
  int64_t *order = group->scratch, places = pp_min(ranking->k, group->rows);
  // One more place shows whether a tie goes on past `k`.
  int64_t tie_limit = ranking->ties == PP_TIES_TOGETHER ? pp_min(places + 1, group->rows) : 0;
  pp_order_group(ranking->scores, group, pp_max(places, tie_limit), order);
  if (tie_limit > places && pp_ordinal_at(&ordering, scores, order[places]) ==
                                pp_ordinal_at(&ordering, scores, order[places - 1]))
    tie_limit = complete_last_tie(ranking->scores, group, tie_limit);
  pp_for_ranges(group->threads, pp_max(places, tie_limit), PP_CHUNK, fetch_rows,
                &(row_fetch){job, group});
  return (ranked_group){order, (const double *)(order + group->rows), places, tie_limit};
}

PP_INLINE pp_tie tie_from(const ranked_group *ranked, int64_t begin) {
  int64_t end = begin + 1;
  while (end < ranked->tie_limit && ranked->scores[end] == ranked->scores[begin])
    end++;
  return (pp_tie){begin, end};
}

static double mean_gain(const double *gains, pp_tie tie, pp_best_order best) {
  double unit = pp_gain_unit(best.highest_gain);
  pp_gain_sum sum = {{0}};
  for (int64_t place = tie.begin; place < tie.end; place++) {
    pp_gain_sum own = pp_fix_gain(gains[place] * best.scale, unit);
    for (int limb = 0; limb < PP_GAIN_LIMBS; limb++)
      sum.limbs[limb] += own.limbs[limb];
  }
  return pp_mean_gain(sum, tie, unit);
}

PP_INLINE double dcg_of(const ranked_group *ranked, pp_best_order best, const double *discounts) {
  double dcg = 0;
  for (int64_t place = 0; place < ranked->places;) {
    const pp_tie tie = tie_from(ranked, place);
    if (__builtin_expect(tie.end == place + 1, true)) {
      dcg += ranked->worths[place] * best.scale * discounts[place];
      place++;
      continue;
    }
    const double gain = mean_gain(ranked->worths, tie, best);
    for (; place < pp_min(tie.end, ranked->places); place++)
      dcg += gain * discounts[place];
  }
  return dcg;
}

// What precision achieves, or average precision.
PP_INLINE double precisions_of(const ranked_group *ranked, int64_t k, bool is_average) {
  double hits = 0, precisions = 0;
  for (int64_t place = 0; place < ranked->places;) {
    const pp_tie tie = tie_from(ranked, place);
    double relevant = ranked->worths[place];
    while (++place < tie.end)
      relevant += ranked->worths[place];
    const double own_hits = pp_hits_within(tie, relevant, k);
    if (is_average)
      precisions += pp_precisions_of(tie, own_hits, hits, k);
    hits += own_hits;
  }
  return is_average ? precisions : hits;
}

static pp_metric_fraction ndcg_fraction(const measuring *job, const pp_rank_group *group) {
  pp_best_order best = pp_find_best_order(job->ranking, group, job->discounts, group->scratch);
  if (best.dcg == 0)
    return (pp_metric_fraction){0, 0};
  const ranked_group ranked = rank_group(job, group);
  return (pp_metric_fraction){dcg_of(&ranked, best, job->discounts), best.dcg};
}

typedef struct {
  const pp_array *labels;
  int64_t begin;
  _Atomic int64_t relevant;
} relevance_count;

static void count_rows(void *context, int64_t begin, int64_t end) {
  relevance_count *job = context;
  int64_t relevant = 0;
  pp_batch room;
  for (int64_t first = begin; first < end; first += PP_BATCH) {
    int64_t count = pp_min(PP_BATCH, end - first);
    const double *labels = pp_read_reals(job->labels, job->begin + first, count, &room);
    for (int64_t at = 0; at < count; at++)
      relevant += pp_is_relevant(labels[at]);
  }
  job->relevant += relevant;
}

static double count_relevant(const pp_ranking *ranking, const pp_rank_group *group) {
  relevance_count job = {ranking->labels, group->begin, 0};
  pp_for_ranges(group->threads, group->rows, PP_CHUNK, count_rows, &job);
  return (double)job.relevant;
}

static pp_metric_fraction precision_fraction(const measuring *job, const pp_rank_group *group) {
  const pp_ranking *ranking = job->ranking;
  bool is_average = job->metric == PP_AVERAGE_PRECISION;
  if (!is_average && ranking->k >= group->rows)
    return (pp_metric_fraction){count_relevant(ranking, group), (double)group->rows};
  double possible = is_average ? count_relevant(ranking, group) : (double)group->rows;
  if (possible == 0)
    return (pp_metric_fraction){0, 0};
  const ranked_group ranked = rank_group(job, group);
  return (pp_metric_fraction){precisions_of(&ranked, ranking->k, is_average), possible};
}

static void measure_group(void *context, const pp_rank_group *group) {
  const measuring *job = context;
  pp_metric_fraction fraction = job->metric == PP_AUC ? pp_count_ordered_pairs(job->ranking, group)
                                : job->metric == PP_NDCG ? ndcg_fraction(job, group)
                                                         : precision_fraction(job, group);
  job->values[group->index] = pp_metric_value(job->metric, fraction, job->ranking->k, job->empty);
}

// A batch of short groups: each one's rows by score, and for NDCG its gains from the highest down.
typedef struct {
  int64_t scores[PP_SHORT_BATCH];
  double worths[PP_SHORT_BATCH], best_gains[PP_SHORT_BATCH];
} ranked_batch;

static void rank_batch(const measuring *job, const pp_short_segments *batch, ranked_batch *ranked) {
  const pp_array *scores = job->ranking->scores, *labels = job->ranking->labels;
  const int64_t count = batch->count;
  int64_t ordinals[PP_SHORT_BATCH], order[PP_SHORT_BATCH];
  pp_batch room;
  double *worths = room.reals;
  find_worths(job, pp_read_reals(labels, batch->begin, count, &room), count, worths);
  pp_ordering ordering = pp_plan_ordering(scores->dtype, true);
  pp_order_short_segments(batch, &ordering, scores->data, ordinals, order);
  for (int64_t place = 0; place < count; place++) {
    ranked->scores[place] = ordinals[order[place]];
    ranked->worths[place] = worths[order[place]];
  }
  if (job->metric != PP_NDCG)
    return;
  ordering = pp_plan_ordering(labels->dtype, true);
  pp_order_short_segments(batch, &ordering, labels->data, ordinals, order);
  for (int64_t place = 0; place < count; place++)
    ranked->best_gains[place] = worths[order[place]];
}

// As pp_find_best_order. Grades need no scale, but it changes no bit of their ratios.
PP_INLINE pp_best_order best_order_of(const double *gains, int64_t places,
                                      const double *discounts) {
  const double highest = places > 0 ? gains[0] : 0, scale = pp_safe_scale(highest);
  double dcg = 0;
  for (int64_t place = 0; place < places; place++)
    dcg += gains[place] * scale * discounts[place];
  return (pp_best_order){dcg, highest * scale, scale};
}

PP_INLINE void measure_batch_by(pp_metric metric, const measuring *job,
                                const pp_short_segments *batch, const ranked_batch *all) {
  const int64_t *offsets = job->ranking->offsets->data, k = job->ranking->k;
  const bool has_ties = job->ranking->ties == PP_TIES_TOGETHER;
  for (int64_t group = batch->first; group < batch->end; group++) {
    const int64_t first = offsets[group] - batch->begin, rows = offsets[group + 1] - offsets[group];
    const ranked_group ranked = {all->scores + first, all->worths + first, pp_min(k, rows),
                                 has_ties ? rows : 0};
    pp_metric_fraction fraction = {0, metric == PP_PRECISION ? (double)rows : 0};
    if (metric == PP_NDCG) {
      pp_best_order best = best_order_of(all->best_gains + first, ranked.places, job->discounts);
      fraction = (pp_metric_fraction){dcg_of(&ranked, best, job->discounts), best.dcg};
    } else {
      fraction.achieved = precisions_of(&ranked, k, metric == PP_AVERAGE_PRECISION);
      for (int64_t place = 0; metric == PP_AVERAGE_PRECISION && place < rows; place++)
        fraction.possible += ranked.worths[place];
    }
    job->values[group] = pp_metric_value(metric, fraction, k, job->empty);
  }
}

// Precision needs no order where `k` takes in every row.
static void count_batch(const measuring *job, const pp_short_segments *batch) {
  const int64_t *offsets = job->ranking->offsets->data;
  pp_batch room;
  const double *labels = pp_read_reals(job->ranking->labels, batch->begin, batch->count, &room);
  for (int64_t group = batch->first, row = 0; group < batch->end; group++) {
    int64_t relevant = 0, rows = offsets[group + 1] - offsets[group];
    for (int64_t end = row + rows; row < end; row++)
      relevant += pp_is_relevant(labels[row]);
    job->values[group] = pp_metric_value(
        PP_PRECISION, (pp_metric_fraction){(double)relevant, (double)rows}, rows, job->empty);
  }
}

static void measure_batch(void *context, const pp_short_segments *batch) {
  const measuring *job = context;
  if (job->metric == PP_AUC) {
    pp_measure_short_aucs(job->ranking, batch, job->empty, job->values);
    return;
  }
  if (job->metric == PP_PRECISION && job->ranking->k >= batch->longest) {
    count_batch(job, batch);
    return;
  }
  ranked_batch ranked;
  rank_batch(job, batch, &ranked);
  if (job->metric == PP_NDCG)
    measure_batch_by(PP_NDCG, job, batch, &ranked);
  else if (job->metric == PP_PRECISION)
    measure_batch_by(PP_PRECISION, job, batch, &ranked);
  else
    measure_batch_by(PP_AVERAGE_PRECISION, job, batch, &ranked);
}

pp_status pp_cpu_rank_measure(const pp_ranking *ranking, pp_metric metric, double empty,
                              const pp_array *values, pp_error *error) {
  measuring job = {ranking, metric, empty, NULL, values->data};
  if (metric == PP_NDCG)
    PP_TRY(
        pp_list_discounts(pp_longest_group(ranking->offsets, ranking->k), &job.discounts, error));
  int64_t longest_short = metric == PP_AUC ? PP_LONGEST_SHORT_AUC : pp_longest_short_segment();
  int words = metric == PP_AUC ? PP_AUC_WORDS : 2;
  pp_status status = pp_for_groups(&(pp_group_walk){ranking->offsets, 0, words, measure_group, &job,
                                                    measure_batch, longest_short},
                                   error);
  pp_release(job.discounts);
  return status;
}
