#include "lua/signature.h"
#include "reduce/lua_lists.h"
#include "reduce/lua_options.h"

static pp_status fold(pp_call *c, pp_fold op, bool takes_empty, bool takes_ddof) {
  pp_segments segments = pp_segments_option(c);
  pp_argument given = pp_positional(c, 1, "a");
  pp_argument given_empty = takes_empty ? pp_option(c, "empty") : pp_left_out("empty");
  pp_argument ddof = takes_ddof ? pp_option(c, "ddof") : pp_left_out("ddof");
  pp_out_option(c);
  bool is_whole = pp_is_whole_array(segments);
  const pp_lazy *lazy = pp_needs_integers(op, PP_FLOAT64) ? pp_to_lazy(c, given) : NULL;
  if (lazy && pp_is_float(lazy->shape.dtype)) { // a bit operation checks that they are whole
    PP_TRY(pp_push_lazy_over(c, "a | 0", given));
    given = pp_argument_at(c, lua_gettop(c->L), given.name);
  }
  const pp_expression *source;
  const pp_array *a = pp_input_uncomputed(c, given, &source);
  if (!a)
    a = pp_list_to_fold(c, given, op, PP_OWN_DTYPE, given_empty);
  pp_dtype dtype = pp_reduced_dtype(op, a->dtype);
  const pp_reduce_options options = pp_read_reduce_options(c, op, a->dtype, given_empty, ddof);
  if (!is_whole) {
    bool is_arithmetic = pp_fold_is_arithmetic(op) || pp_fold_is_moment(op);
    pp_array *values = pp_result_computed_from(c, a, dtype, is_arithmetic);
    return pp_reduce_segments(op, &options, a, source, segments, values, pp_ready(c));
  }
  pp_scalar value;
  bool is_found;
  PP_RUN(c, pp_reduce_whole(op, &options, a, source, &value, &is_found, pp_ready(c)));
  if (c->has_list && pp_fold_is_extreme(op) && pp_wholes_are_integers(pp_operand_of(c, a)->kinds))
    value = pp_integer_if_whole(value);
  if (is_found)
    pp_push_element(c, value, dtype);
  else
    lua_pushnil(c->L);
  return pp_return(c);
}

static pp_status reduce(pp_call *c) {
  pp_options_after(c, 2);
  return fold(c, (pp_fold)pp_choice(c, pp_positional(c, 2, "op"), pp_reduce_names), true, true);
}

static pp_status sum(pp_call *c) {
  pp_options_after(c, 1);
  return fold(c, PP_FOLD_SUM, true, false);
}

static pp_status min(pp_call *c) {
  pp_options_after(c, 1);
  return fold(c, PP_FOLD_MIN, true, false);
}

static pp_status max(pp_call *c) {
  pp_options_after(c, 1);
  return fold(c, PP_FOLD_MAX, true, false);
}

static pp_status mean(pp_call *c) {
  pp_options_after(c, 1);
  return fold(c, PP_FOLD_MEAN, false, false);
}

static pp_status variance(pp_call *c) {
  pp_options_after(c, 1);
  return fold(c, PP_FOLD_VARIANCE, false, true);
}

static pp_status arg_extreme(pp_call *c, pp_fold op) {
  pp_options_after(c, 1);
  pp_argument given = pp_positional(c, 1, "a");
  const pp_expression *source;
  const pp_array *a = pp_sequence_input(c, given, &source);
  pp_segments segments = pp_segments_option(c);
  int base = pp_base_option(c);
  pp_out_option(c);
  if (!pp_is_whole_array(segments)) {
    pp_array *positions = pp_result(c);
    return pp_argminmax_segments(op, a, source, segments, base, positions, pp_ready(c));
  }
  int64_t index;
  PP_RUN(c, pp_argminmax_whole(op, a, source, &index, pp_ready(c)));
  return pp_return_position(c, index, base);
}

static pp_status argmin(pp_call *c) {
  return arg_extreme(c, PP_FOLD_MIN);
}

static pp_status argmax(pp_call *c) {
  return arg_extreme(c, PP_FOLD_MAX);
}

const pp_function pp_reduce_functions[] = {{"reduce", reduce, PP_FUNCTION_AND_METHOD},
                                           {"sum", sum, PP_FUNCTION_AND_METHOD},
                                           {"min", min, PP_FUNCTION_AND_METHOD},
                                           {"max", max, PP_FUNCTION_AND_METHOD},
                                           {"mean", mean, PP_FUNCTION_AND_METHOD},
                                           {"variance", variance, PP_FUNCTION_AND_METHOD},
                                           {"argmin", argmin, PP_FUNCTION_AND_METHOD},
                                           {"argmax", argmax, PP_FUNCTION_AND_METHOD},
                                           {0}};
