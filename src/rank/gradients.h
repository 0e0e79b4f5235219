// The arithmetic of LambdaMART gradients. A pair's upper row is the one ranked first.
#ifndef PP_RANK_GRADIENTS_H
#define PP_RANK_GRADIENTS_H

#include "rank/metrics.h"
#include "trapezoid/trapezoid.h"

typedef enum { PP_NDCG_OBJECTIVE, PP_PAIRWISE_OBJECTIVE, PP_MAP_OBJECTIVE } pp_objective;

typedef struct {
  pp_objective objective;
  bool normalize, normalize_scores;
  pp_weighing groups;
} pp_lambda_rule;

// A pair weighs the difference of its rows' worths times that of their leverages. The pairwise
// objective asks only whether the worths differ.
typedef struct {
  double score;
  double worth; // ascends with the label; NaN for a row that is in no pair
  double leverage;
} pp_document;

// A row's leverage on either side of a pair.
typedef struct {
  double as_upper, as_lower;
} pp_leverage;

// What a group's leverages are multiplied by, given its best DCG or its relevant rows.
PP_SHARED double pp_leverage_unit(double possible) {
  return possible > 0 ? 1 / possible : 0;
}

PP_SHARED pp_leverage pp_ndcg_leverage(double discount, double unit) {
  pp_leverage leverage = {discount * unit, discount * unit};
  return leverage;
}

// `worth` is 0 or 1. `hits` sums the worths up to and with this row, and `harmonic_hits` sums each
// over its place + 1.
PP_SHARED pp_leverage pp_map_leverage(double worth, int64_t place, double hits,
                                      double harmonic_hits, double unit) {
  pp_leverage leverage = {(pp_precision_at(hits + 1 - worth, place) - harmonic_hits) * unit,
                          (pp_precision_at(hits + worth, place) - harmonic_hits) * unit};
  return leverage;
}

#define PP_WIDEST_GAP 200

// e^-x for x >= 0, to 1e-13 of its value. Unlike libm's it has no branch, so loops over it become
// vector code. It levels off at the widest gap: far below what a float32 can hold, and far above
// slow subnormals.
PP_SHARED double pp_decay(double x) {
  const double rounder = 0x1.8p52; // adding it leaves a whole number in the low bits
  x = x < PP_WIDEST_GAP ? x : PP_WIDEST_GAP;
  double shifted = rounder - x * 1.4426950408889634;
  double r = (rounder - shifted) * 0.69314718055994531 - x, square = r * r;
  double low = (1 + r) + square * (1. / 2 + r * (1. / 6));
  double middle = (1. / 24 + r * (1. / 120)) + square * (1. / 720 + r * (1. / 5040));
  double high = (1. / 40320 + r * (1. / 362880)) + square * (1. / 3628800 + r * (1. / 39916800));
  double fourth = square * square;
  return (low + fourth * (middle + fourth * high)) *
         pp_double_of_bits((pp_bits_of_double(shifted) + 1023) << 52);
}

// What a pair adds to its upper row. The lower row gets the opposite gradient and the same hessian.
typedef struct {
  double gradient, hessian;
} pp_lambda;

typedef struct {
  bool is_pairwise;
  bool divides_by_gap;
} pp_pair_rule;

PP_SHARED pp_pair_rule pp_plan_pairs(const pp_lambda_rule *rule, double top_score,
                                     double bottom_score) {
  pp_pair_rule pairs = {rule->objective == PP_PAIRWISE_OBJECTIVE,
                        rule->normalize_scores && top_score != bottom_score};
  return pairs;
}

// `odds` is from pp_odds_of_swap.
PP_SHARED pp_lambda pp_lambda_at_odds(pp_pair_rule rule, pp_document upper, pp_document lower,
                                      double odds) {
  double gap = fabs(upper.score - lower.score), step = upper.worth - lower.worth;
  double weight = rule.is_pairwise ? 1 : fabs(step) * fabs(upper.leverage - lower.leverage);
  weight = fabs(step) > 0 ? weight : 0;
  if (rule.divides_by_gap)
    weight /= gap + 0.01;
  // The chances that the scores give to the pair's order and to the opposite one.
  double kept = 1 / (1 + odds), swapped = odds * kept;
  double variance = kept * swapped;
  pp_lambda lambda = {(step > 0 ? -swapped : kept) * weight,
                      2 * (variance > 1e-16 ? variance : 1e-16) * weight};
  return lambda;
}

PP_SHARED double pp_odds_of_swap(double upper_score, double lower_score) {
  return pp_decay(fabs(upper_score - lower_score));
}

PP_SHARED pp_lambda pp_lambda_of(pp_pair_rule rule, pp_document upper, pp_document lower) {
  return pp_lambda_at_odds(rule, upper, lower, pp_odds_of_swap(upper.score, lower.score));
}

// What a group's sums are multiplied by. `strength` sums the magnitudes of its pairs' gradients.
PP_SHARED double pp_group_factor(const pp_lambda_rule *rule, double strength, double weight,
                                 int64_t groups) {
  if (weight == 0)
    return 0;
  double share = weight * rule->groups.scale * (double)groups / rule->groups.weight;
  if (!rule->normalize || strength == 0)
    return share;
  // Not log2(1 + x), which is 0 for the tiny strength of a group that is well in order.
  return share * (log1p(2 * strength) / (2 * strength) * 1.4426950408889634);
}

// Adding 0 turns the -0 of a group without weight into 0.
PP_SHARED float pp_scaled_sum(double sum, double factor) {
  return (float)(sum * factor + 0.0);
}

#endif
