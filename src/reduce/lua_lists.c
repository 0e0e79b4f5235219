#include "reduce/lua_lists.h"

#include "lua/wide.h"

static bool sum_cannot_wrap(pp_call *c, const pp_array *list, pp_argument start) {
  return list->dtype == PP_INT64 && pp_cannot_wrap(pp_measure_wholes(c, list, start).total +
                                                   pp_measure_wholes(c, NULL, start).total);
}

pp_array *pp_list_to_fold(pp_call *c, pp_argument list, pp_fold op, pp_dtype dtype,
                          pp_argument start) {
  if (pp_fold_is_moment(op))
    return pp_input(c, list, PP_OWN_DTYPE);
  bool has_float_out = pp_has_float_out(c);
  if (dtype == PP_OWN_DTYPE && !has_float_out)
    dtype = pp_out_dtype(c, 1);
  if (dtype != PP_OWN_DTYPE && pp_first_item_type(c, list) != LUA_TBOOLEAN) {
    pp_rounding rounding = pp_fold_is_arithmetic(op) ? PP_NEAREST : PP_EXACT;
    return pp_list_input(c, pp_read_list_as(c, list, (pp_reading){dtype, dtype, rounding, false}));
  }
  pp_array *array = pp_list_input(c, pp_read_list(c, list, PP_OWN_DTYPE));
  pp_make_room_for(c, start, array);
  if (!pp_fold_is_arithmetic(op) || array->dtype == PP_BOOL)
    return array;
  pp_survey survey = {.kinds = pp_operand_of(c, array)->kinds};
  if (pp_is_given(start))
    pp_survey_item(c, start.index, &survey);
  if (has_float_out || survey.kinds & ~PP_LUA_INTEGERS) {
    if (op == PP_FOLD_PRODUCT || !sum_cannot_wrap(c, array, start))
      pp_retype_list(array, PP_FLOAT64);
  } else if (survey.kinds == PP_LUA_INTEGERS) {
    pp_retype_list(array, PP_INT64); // as Lua computes
  }
  return array;
}
