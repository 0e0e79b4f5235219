// A group's trapezoid is cut into bands of upper rows, and each band into tiles. The tiles of a
// band share no lower row, so threads take them in any order; their sums for the upper rows are
// then added from left to right. The cuts depend on the group alone, and so the results do too.
#include "core/memory.h"
#include "cpu/backend.h"
#include "cpu/threading.h"
#include "rank/cpu.h"

// Scratch for a row: its index, six lists of pp_documents, and its part of a band's sums. A tile
// has fewer upper rows than the group has rows, and takes two words for each and one for its
// strength.
enum { WORDS_PER_ROW = 1 + 6 + 2, ROWS_PER_RANGE = 1024 };

typedef struct {
  const pp_ranking *ranking;
  const pp_lambda_rule *rule;
  double *discounts; // for NDCG
  float *gradients, *hessians;
} request;

typedef struct {
  const request *all;
  const pp_rank_group *group;
  int64_t padded_rows;
  int64_t *order;
  pp_documents rows;
  pp_best_order best; // for NDCG
  double factor;

  int64_t first_upper, uppers; // the band at hand
  double *strengths;           // one a tile
  pp_lambda *upper_sums;       // `uppers` a tile
} group_job;

static void lay_out(group_job *job) {
  int64_t padded = job->padded_rows;
  double *lists = (double *)(job->order + padded);
  job->rows = (pp_documents){.scores = lists,
                             .worths = lists + padded,
                             .as_upper = lists + 2 * padded,
                             .as_lower = lists + 3 * padded,
                             .gradients = lists + 4 * padded,
                             .hessians = lists + 5 * padded};
  job->strengths = lists + 6 * padded;
  job->upper_sums = (pp_lambda *)(job->strengths + pp_divide_up(padded, PP_TILE_LOWERS));
}

static void set_row(const pp_documents *rows, int64_t place, double score, double worth,
                    pp_leverage leverage) {
  rows->scores[place] = score;
  rows->worths[place] = worth;
  rows->as_upper[place] = leverage.as_upper;
  rows->as_lower[place] = leverage.as_lower;
  rows->gradients[place] = 0;
  rows->hessians[place] = 0;
}

static void gather_rows(void *context, int64_t begin, int64_t end) {
  const group_job *job = context;
  const pp_ranking *ranking = job->all->ranking;
  pp_objective objective = job->all->rule->objective;
  double unit = pp_leverage_unit(job->best.dcg);
  for (int64_t place = begin; place < end; place++) {
    int64_t row = job->group->begin + job->order[place];
    double worth = pp_element_of(ranking->labels, row);
    pp_leverage leverage = {0, 0};
    if (objective == PP_NDCG_OBJECTIVE) {
      worth = pp_gain_of(ranking->gain, worth) * job->best.scale;
      leverage = pp_ndcg_leverage(job->all->discounts[place], unit);
    } else if (objective == PP_MAP_OBJECTIVE) {
      worth = pp_is_relevant(worth);
    }
    set_row(&job->rows, place, pp_element_of(ranking->scores, row), worth, leverage);
  }
}

static void set_map_leverages(const pp_documents *rows, int64_t count) {
  double relevant = 0, hits = 0, harmonic_hits = 0;
  for (int64_t place = 0; place < count; place++)
    relevant += rows->worths[place];
  for (int64_t place = 0; place < count; place++) {
    double worth = rows->worths[place];
    hits += worth;
    harmonic_hits += pp_precision_at(worth, place);
    pp_leverage leverage =
        pp_map_leverage(worth, place, hits, harmonic_hits, pp_leverage_unit(relevant));
    rows->as_upper[place] = leverage.as_upper;
    rows->as_lower[place] = leverage.as_lower;
  }
}

static void rank_rows(group_job *job) {
  const request *all = job->all;
  const pp_rank_group *group = job->group;
  if (all->rule->objective == PP_NDCG_OBJECTIVE)
    job->best = pp_find_best_order(all->ranking, group, all->discounts, group->scratch);
  pp_order_group(all->ranking->scores, group, group->rows, job->order);
  pp_for_ranges(group->threads, group->rows, ROWS_PER_RANGE, gather_rows, job);
  if (all->rule->objective == PP_MAP_OBJECTIVE)
    set_map_leverages(&job->rows, group->rows);
  double bottom_score = job->rows.scores[group->rows - 1];
  for (int64_t place = group->rows; place < job->padded_rows; place++)
    set_row(&job->rows, place, bottom_score, NAN, (pp_leverage){0, 0});
  job->rows.rule = pp_plan_pairs(all->rule, job->rows.scores[0], bottom_score);
}

static void add_tiles_lambdas(void *context, int64_t begin, int64_t end) {
  const group_job *job = context;
  for (int64_t index = begin; index < end; index++) {
    int64_t first_lower = job->first_upper + index * PP_TILE_LOWERS;
    pp_pair_tile tile = {job->first_upper, job->uppers, first_lower,
                         pp_min(PP_TILE_LOWERS, job->padded_rows - first_lower)};
    job->strengths[index] = pp_active_rank_kernels()->add_tile_lambdas(
        &job->rows, tile, job->upper_sums + index * job->uppers);
  }
}

// Gives the band's strength.
static double add_band_lambdas(group_job *job) {
  int64_t tiles = pp_divide_up(job->padded_rows - job->first_upper, PP_TILE_LOWERS);
  int64_t pairs = pp_trapezoid_area(job->group->rows - job->first_upper, job->uppers);
  int threads = job->group->threads > 1 ? pp_threads_for(pairs, PP_PAIR_GRAIN) : 1;
  pp_for_ranges(threads, tiles, 1, add_tiles_lambdas, job);
  double strength = 0;
  for (int64_t tile = 0; tile < tiles; tile++) {
    const pp_lambda *sums = job->upper_sums + tile * job->uppers;
    strength += job->strengths[tile];
    for (int64_t upper = 0; upper < job->uppers; upper++) {
      job->rows.gradients[job->first_upper + upper] += sums[upper].gradient;
      job->rows.hessians[job->first_upper + upper] += sums[upper].hessian;
    }
  }
  return strength;
}

static void write_results(void *context, int64_t begin, int64_t end) {
  const group_job *job = context;
  for (int64_t place = begin; place < end; place++) {
    int64_t row = job->group->begin + job->order[place];
    job->all->gradients[row] = pp_scaled_sum(job->rows.gradients[place], job->factor);
    job->all->hessians[row] = pp_scaled_sum(job->rows.hessians[place], job->factor);
  }
}

static void differentiate_group(void *context, const pp_rank_group *group) {
  if (group->rows == 0)
    return;
  const request *all = context;
  const pp_ranking *ranking = all->ranking;
  group_job job = {.all = all,
                   .group = group,
                   .padded_rows = pp_divide_up(group->rows, PP_PAIR_LANES) * PP_PAIR_LANES,
                   .order = group->scratch};
  lay_out(&job);
  rank_rows(&job);
  double strength = 0;
  int64_t height = pp_trapezoid_rows(group->rows, ranking->k);
  for (; job.first_upper < height; job.first_upper += PP_TILE_UPPERS) {
    job.uppers = pp_min(PP_TILE_UPPERS, height - job.first_upper);
    strength += add_band_lambdas(&job);
  }
  double weight = ranking->group_weights ? pp_element_of(ranking->group_weights, group->index) : 1;
  job.factor = pp_group_factor(all->rule, strength, weight, ranking->offsets->length - 1);
  pp_for_ranges(group->threads, group->rows, ROWS_PER_RANGE, write_results, &job);
}

pp_status pp_cpu_rank_gradients(const pp_ranking *ranking, const pp_lambda_rule *rule,
                                const pp_array *gradients, const pp_array *hessians,
                                pp_error *error) {
  request all = {ranking, rule, NULL, gradients->data, hessians->data};
  if (rule->objective == PP_NDCG_OBJECTIVE)
    PP_TRY(pp_list_discounts(pp_longest_group(ranking->offsets, INT64_MAX), &all.discounts, error));
  pp_status status = pp_for_groups(&(pp_group_walk){ranking->offsets, ranking->k, WORDS_PER_ROW,
                                                    differentiate_group, &all, NULL, 0},
                                   error);
  pp_release(all.discounts);
  return status;
}
