#include "binding/families.h"
#include "binding/lists.h"
#include "trapezoid/ops.h"

static int64_t group_size_argument(pp_call *call, int index) {
  return pp_integer_argument(call, index, "n", 0, PP_MAX_GROUP);
}

static int64_t optional_height(pp_call *call, int index) {
  return pp_optional_integer(call, index, "the height h", 0, INT64_MAX, INT64_MAX);
}

static int64_t position_argument(pp_call *call, int index, const char *name) {
  pp_scalar position = pp_whole_argument(call, index, name);
  if (position.kind != PP_SCALAR_INT)
    pp_raise(call, "%s is %s, which is out of range", name, pp_decimal(position).text);
  return position.integer;
}

// (function, n, h?)
static pp_status area(pp_call *call) {
  int64_t n = group_size_argument(call, 2);
  pp_push_integer(call, pp_trapezoid_area(n, optional_height(call, 3)));
  return PP_OK;
}

// (function, offsets, h?, out?) -> totals, total
static pp_status segmented_threads(pp_call *call) {
  int64_t height = optional_height(call, 3), total;
  pp_push_result(call, 4);
  PP_TRY(pp_segmented_threads(pp_array_argument(call, 2, "offsets"), height, pp_result(call, 1),
                              &total, &call->context));
  pp_push_integer(call, total);
  return PP_OK;
}

// Before any work goes into them, refuses more pairs than a list can hold.
static pp_status check_pairs_fit_list(pp_call *call, int64_t height, int64_t skipped,
                                      int64_t count) {
  if (count <= PP_LONGEST_LIST)
    return PP_OK;
  pp_array totals = {0};
  int64_t total;
  pp_status status = pp_segmented_threads(pp_array_argument(call, 2, "offsets"), height, &totals,
                                          &total, &call->context);
  pp_array_release(&totals);
  if (status == PP_OK)
    pp_check_list_length(call, pp_min(count, total - skipped));
  return status;
}

// (function, offsets, h?, first?, count?, base?, out_i?, out_j?, for_lists) -> i, j
static pp_status pairs(pp_call *call) {
  int64_t height = optional_height(call, 3);
  int base = pp_optional_base(call, 6);
  int64_t first = pp_optional_integer(call, 4, "first", base, INT64_MAX, base);
  int64_t count = pp_optional_integer(call, 5, "count", 0, INT64_MAX, INT64_MAX);
  if (lua_toboolean(call->L, 9))
    PP_TRY(check_pairs_fit_list(call, height, first - base, count));
  pp_push_result(call, 7);
  pp_push_result(call, 8);
  return pp_trapezoid_pairs(pp_array_argument(call, 2, "offsets"), height, first, count, base,
                            pp_result(call, 1), pp_result(call, 2), &call->context);
}

// (function, k, n, base?) -> i, j
static pp_status unravel_one(pp_call *call) {
  int64_t k = position_argument(call, 2, "k");
  int64_t n = group_size_argument(call, 3);
  pp_pair pair;
  PP_TRY(pp_unravel_one(k, n, pp_optional_base(call, 4), &pair, &call->context));
  pp_push_integer(call, pair.i);
  pp_push_integer(call, pair.j);
  return PP_OK;
}

// (function, k, n, base?, out_i?, out_j?) -> i, j
static pp_status unravel(pp_call *call) {
  int64_t n = group_size_argument(call, 3);
  int base = pp_optional_base(call, 4);
  pp_push_result(call, 5);
  pp_push_result(call, 6);
  return pp_unravel_all(pp_array_argument(call, 2, "k"), n, base, pp_result(call, 1),
                        pp_result(call, 2), &call->context);
}

// (function, i, j, n, base?) -> k
static pp_status ravel_one(pp_call *call) {
  pp_pair pair;
  pair.i = position_argument(call, 2, "i");
  pair.j = position_argument(call, 3, "j");
  int64_t n = group_size_argument(call, 4), k;
  PP_TRY(pp_ravel_one(pair, n, pp_optional_base(call, 5), &k, &call->context));
  pp_push_integer(call, k);
  return PP_OK;
}

// (function, i, j, i_is_single, j_is_single, n, base?, out?) -> k
static pp_status ravel(pp_call *call) {
  int64_t n = group_size_argument(call, 6);
  int base = pp_optional_base(call, 7);
  pp_push_result(call, 8);
  return pp_ravel_all(pp_array_argument(call, 2, "i"), pp_array_argument(call, 3, "j"),
                      lua_toboolean(call->L, 4), lua_toboolean(call->L, 5), n, base,
                      pp_result(call, 1), &call->context);
}

const pp_binding pp_trapezoid_bindings[] = {
    {"area", area},       {"segmented_threads", segmented_threads},
    {"pairs", pairs},     {"unravel_one", unravel_one},
    {"unravel", unravel}, {"ravel_one", ravel_one},
    {"ravel", ravel},     {0}};
