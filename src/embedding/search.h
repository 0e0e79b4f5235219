// The arithmetic of a search, which every backend shares. A search has two steps:
//
// - A *filter* estimates each product of a query and a row in float32, in whatever order is
//   fastest. It passes a row unless even the worst rounding could not make it one of the k best.
// - The rows that pass are *scored* in float64, in one fixed order, and rounded once.
//
// Only the scores decide the results. So those have the same bits everywhere, and neither a long
// row nor a length near an end of float32's range costs any accuracy.
#ifndef PP_EMBEDDING_SEARCH_H
#define PP_EMBEDDING_SEARCH_H

#include "embedding/embedding.h"
#include "sort/sort.h"

// A score's columns go 16 at a time, each to its own lane. Then lane l takes in lane l + 8, then
// l + 4, l + 2 and l + 1. The columns that are left over are added to that, one by one.
enum { PP_SCORE_LANES = 16 };

PP_SHARED double pp_score_term(bool is_distance, double a, double b) {
  return is_distance ? (a - b) * (a - b) : a * b;
}

// `sum` is that of the products, or for l2 of the squared differences. Only a cosine needs the
// squared lengths.
PP_SHARED float pp_finish_score(pp_search_metric metric, double sum, double query_square,
                                double row_square) {
  if (metric != PP_METRIC_COSINE)
    return (float)sum;
  return query_square == 0 || row_square == 0 ? 0 : (float)(sum / sqrt(query_square * row_square));
}

// A *match* is a score's ordinal above a row's place among those searched, so that matches ascend
// in the order of the results.
#define PP_PLACE_BITS 32
#define PP_PLACES (INT64_C(1) << PP_PLACE_BITS)

PP_SHARED int64_t pp_match_of(pp_search_metric metric, float score, int64_t place) {
  const pp_ordering ordering = pp_plan_ordering(PP_FLOAT32, metric != PP_METRIC_L2);
  int32_t bits;
  memcpy(&bits, &score, sizeof bits);
  return pp_ordinal_of(&ordering, bits) * PP_PLACES + place;
}

PP_SHARED float pp_score_of(pp_search_metric metric, int64_t match) {
  const int32_t ordinal = (int32_t)(match >> PP_PLACE_BITS),
                magnitude = ordinal < 0 ? -ordinal : ordinal;
  float size;
  memcpy(&size, &magnitude, sizeof size);
  return metric != PP_METRIC_L2 && ordinal > 0 && size == size ? -size : size;
}

PP_SHARED int64_t pp_place_of(int64_t match) {
  return match & (PP_PLACES - 1);
}

// The index of the row at a place.
PP_SHARED int64_t pp_searched_row(const int64_t *allowed, int64_t place) {
  return allowed ? allowed[place] : place;
}

// The filter passes a row unless `estimate * factor + addend < limit`, so any NaN passes it.
typedef struct {
  float factor, addend;
} pp_row_terms;

// A sum of `dim` products is off by at most about dim / 2^24 of the two lengths multiplied. Twice
// that covers the error of a row's length too, and the few other roundings.
PP_SHARED float pp_filter_slack(int64_t dim) {
  return dim <= 1 << 20 ? (float)(dim + 8) * 0x1p-23F : NAN;
}

// What a query is multiplied by before the filter takes it: to a length of 1, except for l2.
PP_SHARED double pp_filter_scale(pp_search_metric metric, double query_square) {
  return metric == PP_METRIC_L2 || query_square == 0 ? 1 : 1 / sqrt(query_square);
}

// Squared lengths between these lose nothing that counts to underflow, and nothing overflows.
#define PP_LEAST_SAFE_SQUARE 0x1p-100F
#define PP_MOST_SAFE_SQUARE 0x1p126F

// From an estimate of the row's squared length.
PP_SHARED pp_row_terms pp_terms_of_row(pp_search_metric metric, float slack, float square) {
  pp_row_terms terms = {1, slack};
  if (metric == PP_METRIC_DOT) {
    terms.addend = slack * sqrtf(square + PP_LEAST_SAFE_SQUARE);
  } else if (metric == PP_METRIC_COSINE) {
    terms.factor = 1 / sqrtf(square);
    terms.addend = square >= PP_LEAST_SAFE_SQUARE ? slack : INFINITY;
  } else {
    terms.addend = PP_LEAST_SAFE_SQUARE - square * (0.5F - slack);
  }
  terms.addend = square <= PP_MOST_SAFE_SQUARE ? terms.addend : INFINITY;
  return terms;
}

// For the rows that come after those of the k best matches so far, whose worst has that score.
PP_SHARED float pp_filter_limit(pp_search_metric metric, float slack, double query_square,
                                double score) {
  if (metric == PP_METRIC_L2)
    return (float)(query_square * (0.5 - slack) - score / 2);
  if (query_square == 0) // no later row can do better than 0
    return score == 0 ? INFINITY : NAN;
  return (float)(metric == PP_METRIC_DOT ? score / sqrt(query_square) : score);
}

#endif
