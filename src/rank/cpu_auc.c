// AUC in n log n. Labels become classes, from 0 for the highest, and rows are visited from the
// highest score down. A row is in order with the weight of the better classes seen so far. That is
// read before and after the rows that tie with it are added, and the mean counts those as half.
#include <stdatomic.h>
#include <string.h>

#include "array/cpu_convert.h"
#include "cpu/kernel.h"
#include "cpu/threading.h"
#include "rank/cpu.h"
#include "sort/cpu_ordering.h"
#include "sort/cpu_quicksort.h"

enum { GATHERED = 256 };

typedef struct {
  pp_ordering ordering;
  const void *scores;
  const pp_array *weights; // may be null
  int64_t begin, rows;
  double scale; // of the weights
  const int64_t *order;
} ranked_rows;

static double weight_of(const ranked_rows *all, int64_t row) {
  return all->weights ? pp_element_of(all->weights, all->begin + row) * all->scale : 1;
}

static int64_t score_at(const ranked_rows *all, int64_t place) {
  return pp_ordinal_at(&all->ordering, all->scores, all->order[place]);
}

static inline int64_t key_at(const void *keys, int width, int64_t at) {
  return width == 4 ? ((const int32_t *)keys)[at] : ((const int64_t *)keys)[at];
}

// The scores' ordinals as keys of 4 or 8 bytes: the positives' first, and then the others'.
typedef struct {
  const ranked_rows *all;
  const uint8_t *grades;
  char *keys;
  int width, threads;
  _Atomic int64_t positives, negatives; // that have a place so far
  _Atomic int64_t strict_pairs, lenient_pairs;
} split_keys;

// Gives the total before. Locked additions would be a tenth of a short group's time.
static inline int64_t add_to(_Atomic int64_t *total, int64_t amount, int threads) {
  if (threads > 1)
    return atomic_fetch_add(total, amount);
  const int64_t before = atomic_load_explicit(total, memory_order_relaxed);
  atomic_store_explicit(total, before + amount, memory_order_relaxed);
  return before;
}

// Places go to whichever thread comes first, as they are sorted next.
PP_INLINE void split_rows_as(split_keys *split, int64_t begin, int64_t end, int width) {
  const ranked_rows *all = split->all;
  const uint8_t *grades = split->grades;
  char *keys = split->keys;
  const int64_t positives = pp_active_rank_kernels()->count_grade(grades + begin, end - begin, 1);
  int64_t front = add_to(&split->positives, positives, split->threads), ordinals[GATHERED];
  int64_t back = all->rows - 1 - add_to(&split->negatives, end - begin - positives, split->threads);
  for (int64_t first = begin; first < end; first += GATHERED) {
    int64_t count = pp_min(GATHERED, end - first);
    const char *scores = (const char *)all->scores + first * pp_width(all->ordering.dtype);
    pp_ordering_kernels_for(&all->ordering)->ordinal(&all->ordering, scores, count, ordinals);
    for (int64_t at = 0; at < count; at++) {
      int64_t is_positive = grades[first + at];
      pp_store_bits(width, keys, back ^ ((front ^ back) & -is_positive), (uint64_t)ordinals[at]);
      front += is_positive;
      back -= 1 - is_positive;
    }
  }
}

static void split_rows(void *context, int64_t begin, int64_t end) {
  split_keys *split = context;
  if (split->width == 4)
    split_rows_as(split, begin, end, 4);
  else
    split_rows_as(split, begin, end, 8);
}

// A merge of the sorted positives and negatives, which counts the pairs whose positive comes first.
typedef struct {
  int64_t positive, negative, pairs;
} merge;

static inline bool advance(merge *at, const void *keys, int width, int64_t positives, int64_t rows,
                           bool positives_win_ties) {
  if (at->positive == positives || at->negative == rows)
    return false;
  int64_t positive = key_at(keys, width, at->positive),
          negative = key_at(keys, width, at->negative);
  int64_t is_first = positives_win_ties ? positive <= negative : positive < negative;
  at->pairs += (rows - at->negative) & -is_first;
  at->positive += is_first;
  at->negative += 1 - is_first;
  return true;
}

// For the positives from `begin` to `end`.
PP_INLINE void merge_keys_as(split_keys *split, int64_t begin, int64_t end, int width) {
  const char *keys = split->keys;
  const int64_t rows = split->all->rows;
  int64_t negative = split->positives;
  for (int64_t high = begin > 0 ? rows : negative; negative < high;) {
    const int64_t middle = negative + (high - negative) / 2;
    if (key_at(keys, width, middle) < key_at(keys, width, begin))
      negative = middle + 1;
    else
      high = middle;
  }
  merge strict = {begin, negative, 0}, lenient = strict;
  for (bool goes_on = true; goes_on;) {
    goes_on = advance(&strict, keys, width, end, rows, false);
    goes_on |= advance(&lenient, keys, width, end, rows, true);
  }
  add_to(&split->strict_pairs, strict.pairs, split->threads);
  add_to(&split->lenient_pairs, lenient.pairs, split->threads);
}

static void merge_keys(void *context, int64_t begin, int64_t end) {
  split_keys *split = context;
  if (split->width == 4)
    merge_keys_as(split, begin, end, 4);
  else
    merge_keys_as(split, begin, end, 8);
}

// The usual case, two grades and no weights, sorts only scores: no row has to be fetched by index.
static pp_metric_fraction count_by_merging(const ranked_rows *all, const uint8_t *grades,
                                           char *keys, int threads) {
  const int width = pp_width(all->ordering.dtype) <= 4 ? 4 : 8;
  split_keys split = {
      .all = all, .grades = grades, .keys = keys, .width = width, .threads = threads};
  pp_for_ranges(threads, all->rows, PP_CHUNK, split_rows, &split);
  const int64_t positives = split.positives, negatives = split.negatives;
  if (negatives == 0)
    return (pp_metric_fraction){0, 0};
  pp_quicksort(keys, width, positives, threads);
  pp_quicksort(keys + positives * width, width, negatives, threads);
  pp_for_ranges(threads, positives, GATHERED, merge_keys, &split);
  return (pp_metric_fraction){((double)split.strict_pairs + (double)split.lenient_pairs) / 2,
                              (double)(positives * negatives)};
}

// With no branch on a label. Rows are fetched ahead of the sums that wait for them.
static pp_metric_fraction count_two_grades(const ranked_rows *all, const uint8_t *grades) {
  double positive = 0, negative = 0, tied_positive = 0, tied_negative = 0, in_order = 0;
  int64_t tied_score = 0;
  for (int64_t first = 0; first < all->rows; first += GATHERED) {
    int64_t count = pp_min(GATHERED, all->rows - first), scores[GATHERED];
    double weights[GATHERED], labels[GATHERED];
    for (int64_t at = 0; at < count; at++) {
      scores[at] = score_at(all, first + at);
      weights[at] = weight_of(all, all->order[first + at]);
      labels[at] = grades[all->order[first + at]];
    }
    for (int64_t at = 0; at < count; at++) {
      if (scores[at] != tied_score)
        tied_score = scores[at], tied_positive = 0, tied_negative = 0;
      double as_positive = weights[at] * labels[at], as_negative = weights[at] - as_positive;
      in_order +=
          pp_pairs_in_order(as_positive, as_negative, positive, tied_positive, tied_negative);
      positive += as_positive, tied_positive += as_positive;
      negative += as_negative, tied_negative += as_negative;
    }
  }
  return (pp_metric_fraction){in_order, positive * negative};
}

// A Fenwick tree of each class's weight.
typedef struct {
  double *nodes; // from 1
  int64_t classes;
} class_weights;

static void add_weight(const class_weights *tree, int64_t class_id, double weight) {
  for (int64_t node = class_id + 1; node <= tree->classes; node += node & -node)
    tree->nodes[node] += weight;
}

static double weight_before(const class_weights *tree, int64_t class_id) {
  double weight = 0;
  for (int64_t node = class_id; node > 0; node &= node - 1)
    weight += tree->nodes[node];
  return weight;
}

// The pairs that the rows at these places form with the better ones in the tree.
static double pairs_with(const class_weights *tree, const ranked_rows *all, const uint32_t *classes,
                         int64_t first, int64_t end) {
  double pairs = 0;
  for (const int64_t *row = all->order + first; row < all->order + end; row++)
    pairs += weight_of(all, *row) * weight_before(tree, classes[*row]);
  return pairs;
}

static pp_metric_fraction count_classes(const ranked_rows *all, const uint32_t *classes,
                                        const class_weights *tree) {
  memset(tree->nodes, 0, (size_t)(tree->classes + 1) * sizeof(double));
  double doubled = 0;
  for (int64_t first = 0, end = 0; first < all->rows; first = end) {
    int64_t score = score_at(all, first);
    for (end++; end < all->rows && score_at(all, end) == score;)
      end++;
    double before = pairs_with(tree, all, classes, first, end);
    for (const int64_t *row = all->order + first; row < all->order + end; row++)
      add_weight(tree, classes[*row], weight_of(all, *row));
    doubled += before + (end - first > 1 ? pairs_with(tree, all, classes, first, end) : before);
  }
  return (pp_metric_fraction){doubled / 2, pairs_with(tree, all, classes, 0, all->rows)};
}

// Gives the number of classes.
static int64_t classify_by_sorting(const pp_array *labels, const pp_rank_group *group,
                                   int64_t *order, uint32_t *classes) {
  pp_order_group(labels, group, group->rows, order);
  pp_ordering ordering = pp_plan_ordering(labels->dtype, true);
  int64_t class_id = 0, previous = pp_ordinal_at(&ordering, labels->data, group->begin + order[0]);
  for (const int64_t *row = order; row < order + group->rows; row++) {
    int64_t label = pp_ordinal_at(&ordering, labels->data, group->begin + *row);
    class_id += label != previous;
    classes[*row] = (uint32_t)class_id;
    previous = label;
  }
  return class_id + 1;
}

static double weight_scale(const pp_array *weights, const pp_rank_group *group) {
  double heaviest = 0;
  for (int64_t row = 0; weights && row < group->rows; row++) {
    double weight = pp_element_of(weights, group->begin + row);
    heaviest = weight > heaviest ? weight : heaviest;
  }
  return pp_safe_scale(heaviest);
}

pp_metric_fraction pp_count_ordered_pairs(const pp_ranking *ranking, const pp_rank_group *group) {
  int64_t rows = group->rows, *order = group->scratch;
  uint8_t *grades = (uint8_t *)(order + rows);
  uint32_t *classes = (uint32_t *)(order + rows) + pp_divide_up(rows, 4);
  int top = pp_read_grades(ranking->labels, group, grades);
  if (top == 0)
    return (pp_metric_fraction){0, 0};
  ranked_rows all = {.ordering = pp_plan_ordering(ranking->scores->dtype, true),
                     .scores = pp_array_at(ranking->scores, group->begin),
                     .weights = ranking->weights,
                     .begin = group->begin,
                     .rows = rows,
                     .scale = weight_scale(ranking->weights, group),
                     .order = order};
  if (top == 1 && !ranking->weights)
    return count_by_merging(&all, grades, group->scratch, group->threads);
  // Scratch ends with a word a row, and with spare ones that are enough for every grade.
  class_weights tree = {(double *)(order + 2 * rows), top + 1};
  if (top < 0)
    tree.classes = classify_by_sorting(ranking->labels, group, order, classes);
  for (int64_t row = 0; top > 1 && row < rows; row++)
    classes[row] = (uint32_t)(top - grades[row]);
  pp_order_group(ranking->scores, group, rows, order);
  return top == 1 ? count_two_grades(&all, grades) : count_classes(&all, classes, &tree);
}

// Writes reals that compare as the batch's elements do, and then zeros.
static void read_comparably(const pp_array *array, const pp_short_segments *batch, double *reals) {
  memset(reals + batch->count, 0, PP_SHORT_MARGIN * sizeof *reals);
  if (pp_is_float(array->dtype) || pp_width(array->dtype) < 8) {
    pp_caster(array->dtype, PP_FLOAT64)(pp_array_at(array, batch->begin), batch->count, reals);
    return;
  }
  const pp_ordering ordering = pp_plan_ordering(array->dtype, false);
  int64_t ordinals[PP_SHORT_BATCH], order[PP_SHORT_BATCH], rank = 0;
  pp_order_short_segments(batch, &ordering, array->data, ordinals, order);
  for (int64_t place = 0; place < batch->count; place++) {
    rank += place > 0 && ordinals[order[place]] != ordinals[order[place - 1]];
    reals[order[place]] = (double)rank;
  }
}

// Each group's weights get its own scale.
static void read_weights(const pp_ranking *ranking, const pp_short_segments *batch,
                         double *weights) {
  for (int64_t row = 0; row < batch->count + PP_SHORT_MARGIN; row++)
    weights[row] = 1;
  if (!ranking->weights)
    return;
  pp_caster(ranking->weights->dtype, PP_FLOAT64)(pp_array_at(ranking->weights, batch->begin),
                                                 batch->count, weights);
  for (int64_t first = 0, end; first < batch->count; first = end) {
    end = first + 1 + batch->after[first];
    double heaviest = 0;
    for (int64_t row = first; row < end; row++)
      heaviest = weights[row] > heaviest ? weights[row] : heaviest;
    for (int64_t row = first; row < end; row++)
      weights[row] *= pp_safe_scale(heaviest);
  }
}

void pp_measure_short_aucs(const pp_ranking *ranking, const pp_short_segments *batch, double empty,
                           double *values) {
  if (batch->longest < 2) {
    for (int64_t group = batch->first; group < batch->end; group++)
      values[group] = empty;
    return;
  }
  pp_short_pairs pairs;
  read_comparably(ranking->scores, batch, pairs.scores);
  read_comparably(ranking->labels, batch, pairs.labels);
  read_weights(ranking, batch, pairs.weights);
  pp_active_rank_kernels()->weigh_short_pairs(batch, &pairs);
  const int64_t *offsets = ranking->offsets->data;
  for (int64_t group = batch->first, row = 0; group < batch->end; group++) {
    pp_metric_fraction fraction = {0, 0};
    for (; row < offsets[group + 1] - batch->begin; row++) {
      fraction.achieved += pairs.achieved[row];
      fraction.possible += pairs.possible[row];
    }
    values[group] = pp_metric_value(PP_AUC, fraction, ranking->k, empty);
  }
}
