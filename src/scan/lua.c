#include "lua/signature.h"
#include "reduce/lua_lists.h"
#include "reduce/ops.h"
#include "scan/ops.h"

static pp_scan_decay read_decay(pp_call *c, pp_argument given) {
  if (pp_is_data(c, given))
    return (pp_scan_decay){.each = pp_input(c, given, PP_FLOAT64)};
  pp_scalar number;
  if (!pp_to_number(c, given.index, &number))
    pp_refuse_argument(c, given, "a number, a list or an array");
  return (pp_scan_decay){.constant = pp_scalar_to_double(number)};
}

static pp_status scan(pp_call *c) {
  pp_options_after(c, 1);
  pp_out_option(c);
  pp_argument given = pp_positional(c, 1, "a");
  pp_dtype dtype = pp_dtype_or(c, pp_option(c, "dtype"), PP_OWN_DTYPE);
  pp_argument given_init = pp_option(c, "init"), given_decay = pp_option(c, "decay");
  const bool has_decay = pp_is_given(given_decay);
  pp_scan_request request = {.init = NULL};
  request.op = (pp_fold)pp_choice_or(c, pp_option(c, "op"), pp_fold_names, PP_FOLD_SUM);
  const pp_array *a = pp_input_if_array(c, given);
  if (!a)
    a = pp_list_to_fold(c, given, request.op,
                        has_decay && dtype == PP_OWN_DTYPE ? PP_FLOAT64 : dtype, given_init);
  pp_segments segments = pp_segments_option(c);
  request.is_exclusive = pp_flag(c, pp_option(c, "exclusive"));
  request.is_reversed = pp_flag(c, pp_option(c, "reverse"));
  request.is_across = pp_across_option(c, segments);
  pp_scan_decay decay;
  if (has_decay) {
    decay = read_decay(c, given_decay);
    request.decay = &decay;
  }
  request.dtype = dtype == PP_OWN_DTYPE ? pp_reduced_dtype(request.op, a->dtype) : dtype;
  pp_scalar init;
  if (pp_is_given(given_init)) {
    init = pp_operand_value(c, given_init, request.dtype, pp_fold_is_extreme(request.op));
    request.init = &init;
  }
  pp_array *result =
      pp_result_computed_from(c, a, request.dtype, pp_fold_is_arithmetic(request.op));
  return pp_scan(&request, a, segments, result, pp_ready(c));
}

static pp_status offsets(pp_call *c) {
  pp_options_after(c, 1);
  const pp_array *lengths = pp_input(c, pp_positional(c, 1, "lengths"), PP_INT64);
  pp_out_option(c);
  pp_array *result = pp_result(c);
  return pp_offsets(lengths, result, pp_ready(c));
}

const pp_function pp_scan_functions[] = {
    {"scan", scan, PP_FUNCTION_AND_METHOD}, {"offsets", offsets, PP_FUNCTION_AND_METHOD}, {0}};
