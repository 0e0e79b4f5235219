// Each function starts with (function, scores, labels, offsets?, group_weights?, k?, gain?)
#include "binding/families.h"
#include "rank/ops.h"

enum { XGBOOST_HEIGHT = 32 };

// In the order of their enumerations.
static const char *const METRICS[] = {"auc", "ndcg", "average_precision", "precision", NULL};
static const char *const GAINS[] = {"exp", "linear", NULL};
static const char *const OBJECTIVES[] = {"ndcg", "pairwise", "map", NULL};

static pp_ranking read_settings(pp_call *call, int64_t default_k) {
  int64_t k = pp_optional_integer(call, 6, "k", 1, INT64_MAX, default_k);
  return (pp_ranking){.k = k, .gain = (pp_gain)pp_optional_choice(call, 7, "gain", GAINS)};
}

static void take_arrays(pp_call *call, pp_ranking *request) {
  request->scores = pp_array_argument(call, 2, "scores");
  request->labels = pp_array_argument(call, 3, "labels");
  request->offsets = pp_optional_array(call, 4, "offsets");
  request->group_weights = pp_optional_array(call, 5, "group_weights");
}

// (..., metric, empty?, weights?) -> values, mean
static pp_status measure(pp_call *call) {
  static const char *const empty_names[] = {"one", "zero", "skip", NULL};
  static const double empty_values[] = {1, 0, NAN};
  pp_ranking request = read_settings(call, INT64_MAX);
  pp_metric metric = (pp_metric)pp_choice_argument(call, 8, "metric", METRICS);
  double empty = empty_values[pp_optional_choice(call, 9, "empty", empty_names)], mean;
  pp_array *values = pp_new_array(call);
  take_arrays(call, &request);
  request.weights = pp_optional_array(call, 10, "weights");
  PP_TRY(pp_rank_measure(&request, metric, empty, &mean, values, &call->context));
  lua_pushnumber(call->L, mean);
  return PP_OK;
}

// (..., objective?, normalize, normalize_scores, out?, out_hessians?) -> gradients, hessians
static pp_status gradients(pp_call *call) {
  pp_ranking request = read_settings(call, XGBOOST_HEIGHT);
  pp_lambda_rule rule = {.objective =
                             (pp_objective)pp_optional_choice(call, 8, "objective", OBJECTIVES),
                         .normalize = lua_toboolean(call->L, 9),
                         .normalize_scores = lua_toboolean(call->L, 10)};
  pp_push_result(call, 11);
  pp_push_result(call, 12);
  take_arrays(call, &request);
  return pp_rank_gradients(&request, rule, pp_result(call, 1), pp_result(call, 2), &call->context);
}

const pp_binding pp_rank_bindings[] = {
    {"rank_measure", measure}, {"rank_gradients", gradients}, {0}};
