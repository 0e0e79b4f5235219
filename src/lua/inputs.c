#include "lua/inputs.h"

#include "lua/wide.h"

pp_array *pp_list_input(pp_call *c, pp_call_operand list) {
  c->operands[c->operand_count++] = list;
  c->has_list = true;
  return list.array;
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
    pp_make_room_for(c, extra, array);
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
