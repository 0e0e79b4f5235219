#include "device/checks.h"
#include "gather/ops.h"
#include "lua/signature.h"

static pp_status gather(pp_call *c) {
  pp_options_after(c, 2);
  // Any value is a default for a list, even a null pointer.
  pp_argument given = pp_positional(c, 1, "a"), otherwise = pp_option(c, "default");
  const pp_array *positions = pp_input(c, pp_positional(c, 2, "positions"), PP_OWN_DTYPE);
  pp_gather_request request = {.base = pp_base_option(c), .has_default = otherwise.index != 0};
  request.width = pp_integer_or(c, pp_option(c, "width"), 1, PP_MAX_LENGTH, 1);
  pp_out_option(c);
  if (otherwise.type == LUA_TSTRING && pp_to_string_column(c, given)) {
    request.default_value = pp_unsigned_scalar(pp_push_column_with(c, given.index, otherwise));
    given = pp_argument_at(c, lua_gettop(c->L), given.name);
    otherwise = pp_left_out("");
  }
  int64_t length;
  const pp_array *a = pp_input_unless_items(c, given, pp_out_dtype(c, 1), otherwise, &length);
  if (!a) {
    PP_RUN(c, pp_check_gather(length, positions, &request, pp_ready(c)));
    pp_push_rows(c, given.index, pp_operand_of(c, positions), request.base, request.width,
                 otherwise.index);
    return pp_return(c);
  }
  if (otherwise.index)
    request.default_value = pp_value(c, otherwise, a->dtype);
  pp_array *result = pp_result_like(c, a);
  return pp_gather(a, positions, &request, result, pp_ready(c));
}

static pp_status column_of_pieces(pp_call *c, pp_argument whole, int64_t index, int64_t width) {
  const int64_t length = pp_item_count(c, whole.index);
  if (c->out_count > 0 || c->out_list)
    pp_refuse_out_for_items(c);
  PP_TRY(pp_check_whole_rows(length, width, c->context));
  pp_push_column_view(c, whole.index, index, length / width, width);
  return pp_return(c);
}

static pp_status column(pp_call *c) {
  pp_options_after(c, 3);
  int base = pp_base_option(c);
  pp_out_option(c);
  pp_end_options(c);
  int64_t width = pp_integer(c, pp_positional(c, 3, "width"), 1, PP_MAX_LENGTH);
  int64_t j = pp_integer(c, pp_positional(c, 2, "j"), base, width - 1 + base);
  const pp_argument given = pp_positional(c, 1, "a");
  if (pp_to_string_column(c, given))
    return column_of_pieces(c, given, j - base, width);
  const pp_array *a = pp_input(c, given, pp_out_dtype(c, 1));
  pp_array *result = pp_result_like(c, a);
  return pp_column(a, j - base, width, result, pp_ready(c));
}

static pp_status expand(pp_call *c) {
  pp_options_after(c, 2);
  pp_out_option(c);
  const pp_array *values = pp_input(c, pp_positional(c, 1, "values"), pp_out_dtype(c, 1));
  const pp_array *offsets = pp_input(c, pp_positional(c, 2, "offsets"), PP_INT64);
  if (!c->gives_arrays && offsets->length > 0)
    pp_check_list_length(c, ((const int64_t *)offsets->data)[offsets->length - 1]);
  pp_array *result = pp_result_like(c, values);
  return pp_expand(values, offsets, result, pp_ready(c));
}

const pp_function pp_gather_functions[] = {{"gather", gather, PP_FUNCTION_AND_METHOD},
                                           {"column", column, PP_FUNCTION_AND_METHOD},
                                           {"expand", expand, PP_FUNCTION_AND_METHOD},
                                           {0}};
