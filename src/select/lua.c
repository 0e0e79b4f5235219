#include "lua/signature.h"
#include "select/ops.h"

static pp_status select_masked(pp_call *c) {
  pp_options_after(c, 2);
  pp_argument given = pp_positional(c, 1, "a");
  const pp_array *mask = pp_input(c, pp_positional(c, 2, "mask"), PP_BOOL);
  pp_out_option(c);
  int64_t length;
  const pp_array *a = pp_input_unless_items(c, given, pp_out_dtype(c, 1), pp_left_out(""), &length);
  if (a) {
    pp_array *kept = pp_result_like(c, a);
    return pp_select(a, mask, kept, pp_filled_length(c), pp_ready(c));
  }
  pp_array *indices = pp_call_scratch(c);
  PP_RUN(c, pp_check_selection_mask(mask, length, pp_ready(c)));
  PP_RUN(c, pp_nonzero(mask, 0, indices, &length, c->context));
  pp_push_rows(c, given.index, &(pp_call_operand){.array = indices}, 0, 1, 0);
  return pp_return(c);
}

static pp_status nonzero(pp_call *c) {
  pp_options_after(c, 1);
  const pp_array *a = pp_input(c, pp_positional(c, 1, "a"), PP_OWN_DTYPE);
  int base = pp_base_option(c);
  pp_out_option(c);
  pp_array *positions = pp_result(c);
  return pp_nonzero(a, base, positions, pp_filled_length(c), pp_ready(c));
}

static pp_status run_lengths(pp_call *c) {
  pp_options_after(c, 1);
  pp_out_option(c);
  pp_argument given = pp_positional(c, 1, "a");
  pp_string_keys keys;
  const pp_array *a = pp_is_string_list(c, given)
                          ? pp_list_input(c, pp_distinct_codes(c, given, &keys))
                          : pp_input(c, given, pp_out_dtype(c, 1));
  pp_array *values = pp_result_like(c, a), *lengths = pp_result(c);
  return pp_run_lengths(a, values, lengths, pp_filled_length(c), pp_ready(c));
}

const pp_function pp_select_functions[] = {{"select", select_masked, PP_FUNCTION_AND_METHOD},
                                           {"nonzero", nonzero, PP_FUNCTION_AND_METHOD},
                                           {"run_lengths", run_lengths, PP_FUNCTION_AND_METHOD},
                                           {0}};
