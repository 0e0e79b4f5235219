#include "lua/signature.h"
#include "rank/ops.h"

enum { XGBOOST_HEIGHT = 32 };

static pp_ranking read_ranking(pp_call *c) {
  pp_options_after(c, 2);
  pp_ranking ranking = {.k = INT64_MAX, .ties = PP_TIES_FIRST};
  ranking.scores = pp_input(c, pp_positional(c, 1, "scores"), PP_OWN_DTYPE);
  ranking.labels = pp_input(c, pp_positional(c, 2, "labels"), PP_OWN_DTYPE);
  ranking.offsets = pp_optional_input(c, pp_option(c, "offsets"), PP_OWN_DTYPE);
  ranking.group_weights = pp_optional_input(c, pp_option(c, "group_weights"), PP_OWN_DTYPE);
  return ranking;
}

static int64_t k_option(pp_call *c, int64_t otherwise) {
  return pp_integer_or(c, pp_option(c, "k"), 1, INT64_MAX, otherwise);
}

// For a metric that judges the first `k` places.
static pp_ranking read_first_places(pp_call *c) {
  static const char *const ties[] = {"together", "first", NULL};
  pp_ranking ranking = read_ranking(c);
  ranking.k = k_option(c, INT64_MAX);
  ranking.ties = (pp_ties)pp_choice_or(c, pp_option(c, "ties"), ties, 0);
  return ranking;
}

static pp_gain gain_option(pp_call *c) {
  static const char *const gains[] = {"exp", "linear", NULL};
  return (pp_gain)pp_choice_or(c, pp_option(c, "gain"), gains, 0);
}

// What a group with nothing relevant counts as; NaN skips it.
static double empty_option(pp_call *c) {
  static const char *const names[] = {"skip", "one", "zero", NULL};
  static const double values[] = {NAN, 1, 0};
  return values[pp_choice_or(c, pp_option(c, "empty"), names, 0)];
}

// Gives the mean over the groups, and then the value of each.
static pp_status measure(pp_call *c, const pp_ranking *ranking, pp_metric metric, double empty) {
  lua_pushnil(c->L); // holds the mean's place
  int mean_index = lua_gettop(c->L);
  pp_return(c);
  pp_array *values = pp_result(c);
  double mean;
  PP_RUN(c, pp_rank_measure(ranking, metric, empty, &mean, values, pp_ready(c)));
  lua_pushnumber(c->L, mean);
  lua_replace(c->L, mean_index);
  return PP_OK;
}

static pp_status auc(pp_call *c) {
  pp_ranking ranking = read_ranking(c);
  ranking.weights = pp_optional_input(c, pp_option(c, "weights"), PP_OWN_DTYPE);
  return measure(c, &ranking, PP_AUC, NAN);
}

static pp_status ndcg(pp_call *c) {
  pp_ranking ranking = read_first_places(c);
  ranking.gain = gain_option(c);
  return measure(c, &ranking, PP_NDCG, empty_option(c));
}

static pp_status average_precision(pp_call *c) {
  pp_ranking ranking = read_first_places(c);
  return measure(c, &ranking, PP_AVERAGE_PRECISION, empty_option(c));
}

static pp_status precision(pp_call *c) {
  pp_ranking ranking = read_first_places(c);
  return measure(c, &ranking, PP_PRECISION, NAN);
}

static pp_status gradients(pp_call *c) {
  static const char *const objectives[] = {"ndcg", "pairwise", "map", NULL};
  pp_ranking ranking = read_ranking(c);
  ranking.k = k_option(c, XGBOOST_HEIGHT);
  ranking.gain = gain_option(c);
  pp_lambda_rule rule = {0};
  rule.objective = (pp_objective)pp_choice_or(c, pp_option(c, "objective"), objectives, 0);
  rule.normalize = pp_flag_or(c, pp_option(c, "normalize"), true);
  rule.normalize_scores = pp_flag_or(c, pp_option(c, "normalize_scores"), true);
  pp_out_option(c);
  pp_array *first = pp_result(c), *second = pp_result(c);
  return pp_rank_gradients(&ranking, rule, first, second, pp_ready(c));
}

const pp_function pp_rank_functions[] = {{"rank.auc", auc, PP_FUNCTION},
                                         {"rank.ndcg", ndcg, PP_FUNCTION},
                                         {"rank.average_precision", average_precision, PP_FUNCTION},
                                         {"rank.precision", precision, PP_FUNCTION},
                                         {"rank.gradients", gradients, PP_FUNCTION},
                                         {0}};
