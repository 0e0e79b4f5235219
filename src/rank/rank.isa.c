#define PP_SIMD_BASICS_ONLY

#include "rank/cpu.h"

#include <string.h>

#include "array/cpu_convert.h"
#include "cpu/simd/simd.h"

typedef double reals PP_VECTOR;
enum { LANES = PP_LANES(double), VECTORS = PP_PAIR_LANES / LANES };
_Static_assert(VECTORS > 0, "the lanes of the sums must fill a vector");

static bool are_within(const double *values, int64_t count, double lowest, double highest) {
  uint64_t outside = 0;
  for (int64_t at = 0; at < count; at++)
    outside |= pp_bits_of_double(((values[at] >= lowest) & (values[at] <= highest)) ? 0.0 : 1.0);
  return !outside;
}

static int to_grades(const double *restrict labels, int64_t count, uint8_t *restrict grades) {
  int32_t wholes[PP_BATCH], top = 0;
  uint64_t differs = 0;
  for (int64_t at = 0; at < count; at++) {
    double label = labels[at] > 0 ? labels[at] : 0;
    wholes[at] = (int32_t)(label < PP_TOP_GRADE ? label : PP_TOP_GRADE);
    differs |= pp_bits_of_double(labels[at] - wholes[at]) << 1;
  }
  for (int64_t at = 0; at < count; at++) {
    grades[at] = (uint8_t)wholes[at];
    top = wholes[at] > top ? wholes[at] : top;
  }
  return differs ? -1 : top;
}

static int64_t count_grade(const uint8_t *grades, int64_t count, uint8_t grade) {
  enum { RUN = 224 }; // whole vectors, whose count fits a byte
  int64_t total = 0;
  for (int64_t first = 0; first < count; first += RUN) {
    uint8_t found = 0;
    for (int64_t at = first, end = pp_min(first + RUN, count); at < end; at++)
      found = (uint8_t)(found + (grades[at] == grade));
    total += found;
  }
  return total;
}

// A grade's bits, in a double whose last bit is worth 1, become the exponent of its power of two.
static void find_gains(pp_gain gain, const double *labels, int64_t count, double *gains) {
  const double units = 0x1p52;
  uint64_t not_grades = gain != PP_EXPONENTIAL_GAIN;
  for (int64_t at = 0; at < count; at++)
    not_grades |= pp_bits_of_double(labels[at] + units - units - labels[at]) << 1;
  if (not_grades) {
    for (int64_t at = 0; at < count; at++)
      gains[at] = pp_gain_of(gain, labels[at]);
    return;
  }
  for (int64_t at = 0; at < count; at++)
    gains[at] = pp_double_of_bits((pp_bits_of_double(labels[at] + units) + 1023) << 52) - 1;
}

static void find_relevant(const double *labels, int64_t count, double *marks) {
  for (int64_t at = 0; at < count; at++)
    marks[at] = pp_is_relevant(labels[at]) ? 1 : 0;
}

// A vector of rows meets the rows at each distance after them, wherever the groups end.
static void weigh_short_pairs(const pp_short_segments *batch, pp_short_pairs *pairs) {
  double *after = pairs->possible;
  for (int64_t at = 0, end = batch->count + LANES; at < end; at++)
    after[at] = batch->after[at];
  for (int64_t at = 0; at < batch->count; at += LANES) {
    const reals scores = *(reals *)(pairs->scores + at), labels = *(reals *)(pairs->labels + at);
    reals left = *(reals *)(after + at), in_order = {0}, not_reversed = {0}, differing = {0};
    for (int64_t other = at + 1; other < at + batch->longest; other++, left -= 1) {
      const reals other_scores = *(reals *)(pairs->scores + other);
      const reals other_labels = *(reals *)(pairs->labels + other);
      const pp_int32s weights = *(pp_int32s *)(pairs->weights + other) & (pp_int32s)(left > 0) &
                                (pp_int32s)(labels != other_labels);
      const pp_int32s is_tie = (pp_int32s)(scores == other_scores);
      const pp_int32s is_reversed =
          (pp_int32s)(scores > other_scores) ^ (pp_int32s)(labels > other_labels);
      differing += (reals)weights;
      in_order += (reals)(weights & ~(is_reversed | is_tie));
      not_reversed += (reals)(weights & (~is_reversed | is_tie));
    }
    const reals own = *(reals *)(pairs->weights + at);
    *(reals *)(pairs->achieved + at) = own * ((in_order + not_reversed) / 2);
    *(reals *)(pairs->possible + at) = own * differing;
  }
}

// The same lanes, added in the same order, on every instruction set.
typedef union {
  reals vectors[VECTORS];
  double lanes[PP_PAIR_LANES];
} lane_sums;

static double total(lane_sums sums) {
  return (sums.lanes[0] + sums.lanes[1]) + (sums.lanes[2] + sums.lanes[3]);
}

PP_INLINE reals magnitudes(reals values) {
  typedef int64_t bits PP_VECTOR;
  return (reals)((bits)values & INT64_MAX);
}

static void list_odds(double upper_score, const double *restrict scores, int64_t count,
                      double *restrict odds) {
  for (int64_t at = 0; at < count; at++)
    odds[at] = pp_odds_of_swap(upper_score, scores[at]);
}

PP_INLINE double add_tile_lambdas_by(pp_pair_rule rule, const pp_documents *rows, pp_pair_tile tile,
                                     pp_lambda *upper_sums) {
  const double *scores = rows->scores + tile.first_lower;
  const double *leverages = rows->as_lower + tile.first_lower;
  double *lower_gradients = rows->gradients + tile.first_lower;
  double *lower_hessians = rows->hessians + tile.first_lower;
  double worths[PP_TILE_LOWERS], odds[PP_TILE_LOWERS] = {0};
  double gradients[PP_TILE_LOWERS], hessians[PP_TILE_LOWERS];
  memcpy(worths, rows->worths + tile.first_lower, (size_t)tile.lowers * sizeof *worths);
  // Where the scores lie close enough, a pair's odds are the quotient of its rows' odds against the
  // top row, which takes an exponential for each row instead of each pair.
  double top = rows->scores[tile.first_upper], upper_odds[PP_TILE_UPPERS];
  bool is_narrow = top - scores[tile.lowers - 1] < PP_WIDEST_GAP;
  list_odds(top, scores, tile.lowers, odds);
  list_odds(top, rows->scores + tile.first_upper, tile.uppers, upper_odds);
  lane_sums strength = {0};
  for (int64_t nth = 0; nth < tile.uppers; nth++) {
    int64_t place = tile.first_upper + nth, own = place - tile.first_lower;
    pp_document upper = {rows->scores[place], rows->worths[place], rows->as_upper[place]};
    // On the diagonal a row leaves the pairs once it has been an upper one, so that loops can start
    // at a whole vector.
    if (own >= 0)
      worths[own] = NAN;
    int64_t first = pp_max(0, own + 1) & -PP_PAIR_LANES, end = tile.lowers & -PP_PAIR_LANES;
    double factor = is_narrow ? 1 / upper_odds[nth] : 1;
    if (!is_narrow)
      list_odds(upper.score, scores + first, end - first, odds + first);
    for (int64_t at = first; at < end; at++) {
      pp_document lower = {scores[at], worths[at], leverages[at]};
      pp_lambda lambda = pp_lambda_at_odds(rule, upper, lower, odds[at] * factor);
      gradients[at] = lambda.gradient;
      hessians[at] = lambda.hessian;
    }
    lane_sums gradient = {0}, hessian = {0};
    for (int64_t step = first; step < end; step += PP_PAIR_LANES) {
      for (int64_t vector = 0, at = step; vector < VECTORS; vector++, at += LANES) {
        reals lambdas = *(reals *)(gradients + at), curvatures = *(reals *)(hessians + at);
        *(reals *)(lower_gradients + at) -= lambdas;
        *(reals *)(lower_hessians + at) += curvatures;
        gradient.vectors[vector] += lambdas;
        hessian.vectors[vector] += curvatures;
        strength.vectors[vector] += magnitudes(lambdas);
      }
    }
    upper_sums[nth] = (pp_lambda){total(gradient), total(hessian)};
  }
  return total(strength);
}

static double add_tile_lambdas(const pp_documents *rows, pp_pair_tile tile, pp_lambda *upper_sums) {
  if (rows->rule.is_pairwise)
    return rows->rule.divides_by_gap
               ? add_tile_lambdas_by((pp_pair_rule){true, true}, rows, tile, upper_sums)
               : add_tile_lambdas_by((pp_pair_rule){true, false}, rows, tile, upper_sums);
  return rows->rule.divides_by_gap
             ? add_tile_lambdas_by((pp_pair_rule){false, true}, rows, tile, upper_sums)
             : add_tile_lambdas_by((pp_pair_rule){false, false}, rows, tile, upper_sums);
}

const pp_rank_kernels PP_KERNEL(rank) = {are_within,      to_grades,     count_grade,
                                         find_gains,      find_relevant, weigh_short_pairs,
                                         add_tile_lambdas};
