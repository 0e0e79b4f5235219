// The arithmetic of ranking metrics. A place counts from 0 at a group's highest score.
#ifndef PP_RANK_METRICS_H
#define PP_RANK_METRICS_H

#include "core/scalar.h"

typedef enum { PP_AUC, PP_NDCG, PP_AVERAGE_PRECISION, PP_PRECISION } pp_metric;
typedef enum { PP_EXPONENTIAL_GAIN, PP_LINEAR_GAIN } pp_gain;

// The highest label that exponential gain takes. Whole labels up to it are called grades: they are
// the usual kind, and are counted where others have to be sorted.
#define PP_TOP_GRADE 31

PP_SHARED double pp_real_at(pp_dtype dtype, const void *data, int64_t index) {
  return pp_scalar_to_double(pp_scalar_load(dtype, data, index));
}

PP_SHARED bool pp_is_grade(double label) {
  return label >= 0 && label <= PP_TOP_GRADE && label == (int)label;
}

PP_SHARED bool pp_is_relevant(double label) {
  return label > 0;
}

// A power of two for numbers up to `largest`. It makes them as large as it can while a product of
// two groups' worth of them cannot overflow, so that the least among them do not vanish. Every
// result is a ratio, in which it cancels.
PP_SHARED double pp_safe_scale(double largest) {
  const int64_t bias = 1023, highest_scaled = 478;
  int64_t exponent = (int64_t)(pp_bits_of_double(largest) >> 52 & 0x7ff) - bias;
  return pp_double_of_bits((uint64_t)(bias + pp_min(highest_scaled - exponent, bias)) << 52);
}

PP_SHARED double pp_gain_of(pp_gain gain, double label) {
  if (gain == PP_LINEAR_GAIN)
    return label;
  if (pp_is_grade(label))
    return (double)((INT64_C(1) << (int)label) - 1);
  return expm1(label * 0.69314718055994531);
}

PP_SHARED double pp_discount(int64_t place) {
  return 1 / log2((double)(place + 2));
}

// The precision at a relevant row's place, where `hits` includes that row.
PP_SHARED double pp_precision_at(double hits, int64_t place) {
  return hits / (double)(place + 1);
}

// AUC for two labels, visiting rows from the highest score down: the weight of the rightly ordered
// pairs that a row ends. Its own weight is `positive` or `negative`, and the other is 0. The rest
// are weights seen so far: of all positives, and of the rows that tie with this one.
PP_SHARED double pp_pairs_in_order(double positive, double negative, double positives,
                                   double tied_positives, double tied_negatives) {
  return negative * (positives - tied_positives / 2) + positive * (tied_negatives / 2);
}

// What a metric adds up in a group:
//
//                      achieved                        possible
//   AUC                pairs in order, ties as half    pairs with different labels
//   NDCG               DCG                             DCG of the best order
//   average precision  precisions at relevant places   relevant rows
//   precision          relevant places                 rows
typedef struct {
  double achieved, possible;
} pp_metric_fraction;

// `empty` is the value where nothing is possible. Rounding never takes a value above 1.
PP_SHARED double pp_metric_value(pp_metric metric, pp_metric_fraction fraction, int64_t k,
                                 double empty) {
  bool counts_rows = metric == PP_AVERAGE_PRECISION || metric == PP_PRECISION;
  double possible = counts_rows && fraction.possible > (double)k ? (double)k : fraction.possible;
  // On the bits, which are in the numbers' order: among short groups no branch could be foreseen.
  uint64_t share = pp_bits_of_double(fraction.achieved / possible), one = pp_bits_of_double(1);
  uint64_t is_empty = 0 - (uint64_t)(possible == 0);
  return pp_double_of_bits((pp_bits_of_double(empty) & is_empty) |
                           ((share < one ? share : one) & ~is_empty));
}

// Sums over the groups that are not skipped, with each weight multiplied by `scale`.
typedef struct {
  double scale, weight, weighted_value;
} pp_weighing;

#endif
