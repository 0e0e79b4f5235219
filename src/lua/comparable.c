#include "lua/comparable.h"

#include "device/elements.h"
#include "set/set.h"

pp_scalar pp_number_item(pp_call *c, pp_argument list, int index, pp_dtype beside,
                         bool is_ordered) {
  lua_rawgeti(c->L, list.index, index + 1);
  pp_scalar value;
  if (!pp_to_operand(c, -1, beside, is_ordered, &value) || value.kind == PP_SCALAR_BOOL ||
      lua_type(c->L, -1) == LUA_TSTRING)
    pp_refuse_item(c, list, index, "not a number");
  lua_pop(c->L, 1);
  return value;
}

// Whether float16 or float32 would round any of them to 0 or to infinity.
static bool any_is_out_of_range(const pp_array *reals, pp_dtype dtype) {
  const double vanishing = dtype == PP_FLOAT16 ? 0x1p-25 : 0x1p-150, *values = reals->data;
  bool any = false;
  for (int64_t index = 0; index < reals->length; index++)
    any |= pp_overflows(dtype, values[index]) |
           ((fabs(values[index]) <= vanishing) & (values[index] != 0));
  return any;
}

static double compared(pp_dtype dtype, pp_scalar value) {
  return pp_scalar_to_double(pp_compared_beside(dtype, value));
}

pp_call_operand pp_read_rounded(pp_call *c, pp_argument list, pp_dtype dtype) {
  pp_array *reals = pp_read_compiled(c, list, PP_FLOAT64);
  if (!reals) {
    reals = pp_allocate_scratch(c, PP_FLOAT64, pp_survey_list(c, list).length, PP_CPU);
    for (int index = 0; index < reals->length; index++)
      ((double *)reals->data)[index] =
          compared(dtype, pp_number_item(c, list, index, dtype, false));
  }
  if (dtype == PP_FLOAT64)
    return (pp_call_operand){.array = reals, .name = list.name};
  if (any_is_out_of_range(reals, dtype)) {
    double *values = reals->data;
    for (int64_t index = 0; index < reals->length; index++)
      values[index] = compared(dtype, pp_float_scalar(values[index]));
    return (pp_call_operand){.array = reals, .name = list.name};
  }
  pp_array *rounded = pp_allocate_scratch(c, dtype, reals->length, PP_CPU);
  pp_check(c, pp_convert(reals, list.name, dtype, PP_TRUNCATE, rounded, c->context));
  pp_array_release(reals);
  return (pp_call_operand){.array = rounded, .name = list.name};
}

pp_call_operand pp_read_comparable(pp_call *c, pp_argument list, pp_dtype dtype, bool is_ordered,
                                   pp_outliers *outliers) {
  *outliers = (pp_outliers){0};
  bool has_booleans = pp_first_item_type(c, list) == LUA_TBOOLEAN;
  pp_array *array = has_booleans ? NULL : pp_read_compiled(c, list, PP_OWN_DTYPE);
  if (array && (array->dtype == PP_FLOAT64 || array->dtype == pp_key_domain(dtype)))
    return (pp_call_operand){.array = array, .name = list.name};
  if (array) // it may have outliers
    pp_array_release(array);
  pp_survey survey = pp_survey_list(c, list);
  bool needs_integers =
      survey.has_wide_integer || (dtype == PP_UINT64 && survey.kinds & PP_LUA_INTEGERS);
  pp_dtype domain = needs_integers ? pp_key_domain(dtype) : PP_FLOAT64;
  array = pp_allocate_scratch(c, domain, survey.length, PP_CPU);
  uint64_t *words = array->data;
  for (int index = 0; index < survey.length; index++) {
    pp_scalar value = pp_number_item(c, list, index, dtype, is_ordered);
    if (pp_key_word(value, domain, words + index))
      continue;
    words[index] = 0;
    if (!outliers->items)
      outliers->items = PP_SCRATCH_STRUCTS(c, pp_outlier, survey.length - index);
    outliers->items[outliers->count++] = (pp_outlier){index, value};
  }
  return (pp_call_operand){.array = array, .name = list.name};
}
