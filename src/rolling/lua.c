#include "lua/signature.h"
#include "reduce/lua_lists.h"
#include "rolling/ops.h"

static pp_status rolling(pp_call *c) {
  static const char *const names[] = {"sum", "mean", "variance", "min", "max", NULL};
  static const pp_fold ops[] = {PP_FOLD_SUM, PP_FOLD_MEAN, PP_FOLD_VARIANCE, PP_FOLD_MIN,
                                PP_FOLD_MAX};
  pp_options_after(c, 3);
  pp_out_option(c);
  pp_rolling_request request = {.op = ops[pp_choice(c, pp_positional(c, 3, "op"), names)]};
  pp_dtype dtype = pp_dtype_or(c, pp_option(c, "dtype"), PP_OWN_DTYPE);
  pp_argument given = pp_positional(c, 1, "a"), w = pp_positional(c, 2, "w");
  const pp_array *a = pp_input_if_array(c, given);
  if (!a)
    a = pp_list_to_fold(c, given, request.op, dtype, pp_left_out("init"));
  if (pp_is_data(c, w))
    request.firsts = pp_input(c, w, PP_INT64);
  else
    request.length = pp_integer(c, w, 1, INT64_MAX);
  pp_segments segments = pp_segments_option(c);
  request.is_across = pp_across_option(c, segments);
  request.is_centered = pp_flag(c, pp_option(c, "center"));
  request.skips_nans = pp_flag(c, pp_option(c, "skip_nan"));
  request.base = pp_base_option(c);
  pp_argument ddof = pp_option(c, "ddof");
  request.has_ddof = pp_is_given(ddof);
  request.ddof = pp_integer_or(c, ddof, 0, INT64_MAX, 0);
  request.dtype = dtype == PP_OWN_DTYPE ? pp_folded_dtype(request.op, a->dtype) : dtype;
  pp_array *result = pp_result_computed_from(c, a, request.dtype, !pp_fold_is_extreme(request.op));
  return pp_rolling(&request, a, segments, result, pp_ready(c));
}

const pp_function pp_rolling_functions[] = {{"rolling", rolling, PP_FUNCTION_AND_METHOD}, {0}};
