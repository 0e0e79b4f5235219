// What the CPU's ranking metrics and gradients share.
#ifndef PP_RANK_CPU_H
#define PP_RANK_CPU_H

#include "rank/cpu_groups.h"
#include "rank/rank.h"

static inline double pp_element_of(const pp_array *array, int64_t index) {
  return pp_real_at(array->dtype, array->data, index);
}

static inline double pp_label_of(const pp_ranking *ranking, const pp_rank_group *group,
                                 int64_t row) {
  return pp_element_of(ranking->labels, group->begin + row);
}

static inline double pp_gain_of_row(const pp_ranking *ranking, const pp_rank_group *group,
                                    int64_t row) {
  return pp_gain_of(ranking->gain, pp_label_of(ranking, group, row));
}

// Leaves in `words` the indices, within the group, of its `k` highest values, ties in input order.
// It needs two words a row, or one if `k` is the group's length.
void pp_order_group(const pp_array *values, const pp_rank_group *group, int64_t k, int64_t *words);

// Writes each label as a byte and gives the highest, or gives -1 unless all are grades.
int pp_read_grades(const pp_array *labels, const pp_rank_group *group, uint8_t *grades);

// The discounts of the first places. Release them afterwards.
pp_status pp_list_discounts(int64_t places, double **discounts, pp_error *error);

typedef struct {
  double dcg, highest_gain;
  double scale; // of the gains in those
} pp_best_order;

// Adds place by place, as NDCG does, so that a perfect ranking gives exactly 1. Needs two words a
// row.
pp_best_order pp_find_best_order(const pp_ranking *ranking, const pp_rank_group *group,
                                 const double *discounts, int64_t *words);

// Weights add up in another order in a short group, so its limit is one for all instruction sets.
enum { PP_AUC_WORDS = 3, PP_LONGEST_SHORT_AUC = 16 };
pp_metric_fraction pp_count_ordered_pairs(const pp_ranking *ranking, const pp_rank_group *group);
// The same for each group of a batch, into its AUC.
void pp_measure_short_aucs(const pp_ranking *ranking, const pp_short_segments *batch, double empty,
                           double *values);

// A group's rows by place. Each list is padded to a multiple of PP_PAIR_LANES.
typedef struct {
  pp_pair_rule rule;
  double *scores, *worths, *as_upper, *as_lower;
  double *gradients, *hessians;
} pp_documents;

enum { PP_PAIR_LANES = 4, PP_TILE_UPPERS = 128, PP_TILE_LOWERS = 256 };

// Part of a group's trapezoid. The lower places start and end at multiples of PP_PAIR_LANES.
typedef struct {
  int64_t first_upper, uppers;
  int64_t first_lower, lowers;
} pp_pair_tile;

// The rows of a batch of short groups, and what AUC adds up for each one's pairs with later rows.
typedef struct {
  double scores[PP_SHORT_ROOM], labels[PP_SHORT_ROOM], weights[PP_SHORT_ROOM];
  double achieved[PP_SHORT_ROOM], possible[PP_SHORT_ROOM];
} pp_short_pairs;

typedef struct {
  bool (*are_within)(const double *values, int64_t count, double lowest, double highest);
  // As pp_read_grades, for a batch.
  int (*to_grades)(const double *labels, int64_t count, uint8_t *grades);
  int64_t (*count_grade)(const uint8_t *grades, int64_t count, uint8_t grade);
  // Both may work in place. A relevant label gives 1, and any other 0.
  void (*find_gains)(pp_gain gain, const double *labels, int64_t count, double *gains);
  void (*find_relevant)(const double *labels, int64_t count, double *marks);
  void (*weigh_short_pairs)(const pp_short_segments *batch, pp_short_pairs *pairs);
  // Adds each pair's lambda to its lower row, writes each upper row's sum to `upper_sums`, and
  // gives the tile's strength.
  double (*add_tile_lambdas)(const pp_documents *rows, pp_pair_tile tile, pp_lambda *upper_sums);
} pp_rank_kernels;

const pp_rank_kernels *pp_active_rank_kernels(void);

#endif
