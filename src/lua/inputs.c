#include "lua/inputs.h"

pp_array *pp_list_input(pp_call *c, pp_call_operand list) {
  c->operands[c->operand_count++] = list;
  c->has_list = true;
  return list.array;
}

// Makes a list's own copy of whole numbers fit for a value beyond 2^53 that joins them.
static void make_room_for(pp_call *c, pp_argument extra, pp_array *list) {
  pp_scalar value;
  if (list->dtype != PP_BOOL && list->dtype != PP_UINT64 && extra.index &&
      pp_to_number(c, extra.index, &value) && pp_is_wide_integer(value))
    pp_retype_if_whole(list, value.kind == PP_SCALAR_UINT ? PP_UINT64 : PP_INT64);
}

pp_array *pp_list_to_fold(pp_call *c, pp_argument list, pp_dtype dtype, pp_argument start,
                          bool as_lua_would) {
  if (dtype != PP_OWN_DTYPE && pp_first_item_type(c, list) != LUA_TBOOLEAN)
    return pp_list_input(c,
                         pp_read_list_as(c, list, (pp_reading){dtype, dtype, PP_NEAREST, false}));
  pp_array *array = pp_list_input(c, pp_read_list(c, list, PP_OWN_DTYPE));
  pp_survey survey = {.kinds = pp_operand_of(c, array)->kinds};
  if (pp_is_given(start))
    pp_survey_item(c, start.index, &survey);
  if (as_lua_would && survey.kinds == PP_LUA_INTEGERS)
    pp_retype_if_whole(array, PP_INT64);
  make_room_for(c, start, array);
  return array;
}

void pp_refuse_out_for_items(pp_call *c) {
  pp_raise(c, "out is for array results, and items that no array can hold come back as a list");
}

pp_array *pp_input_unless_items(pp_call *c, pp_argument data, pp_dtype list_dtype,
                                pp_argument extra, int64_t *length) {
  if (data.type != LUA_TTABLE)
    return pp_input(c, data, list_dtype);
  pp_survey kinds = {0};
  if (extra.index)
    pp_survey_item(c, extra.index, &kinds);
  // An empty list has no kind but that of `extra`.
  pp_dtype dtype = list_dtype == PP_OWN_DTYPE && kinds.booleans ? PP_BOOL : list_dtype;
  bool extra_fits = pp_first_item_type(c, data) == LUA_TBOOLEAN ? kinds.booleans : kinds.numbers;
  pp_array *array =
      c->gives_arrays && (!extra.index || extra_fits) ? pp_read_compiled(c, data, dtype) : NULL;
  if (array) {
    pp_list_input(c, (pp_call_operand){.array = array, .name = data.name});
  } else {
    pp_survey survey = pp_survey_list(c, data);
    int64_t all = survey.length + kinds.length;
    *length = survey.length;
    bool is_one_kind =
        survey.numbers + kinds.numbers == all || survey.booleans + kinds.booleans == all;
    if ((c->gives_arrays || c->out_list) && is_one_kind)
      array = pp_input(c, data, dtype);
    else if (c->out_count > 0 || c->out_list)
      pp_refuse_out_for_items(c);
  }
  if (array && dtype == PP_OWN_DTYPE)
    make_room_for(c, extra, array);
  return array;
}

int pp_device_for_lists(const pp_call *c) {
  for (int nth = 0; !c->has_device && nth < c->operand_count; nth++)
    if (c->operands[nth].box)
      return c->operands[nth].array->device;
  return c->has_device ? c->device : PP_CPU;
}

const pp_call_operand *pp_operand_of(const pp_call *c, const pp_array *input) {
  const pp_call_operand *operand = c->operands;
  while (operand->array != input)
    operand++;
  return operand;
}
