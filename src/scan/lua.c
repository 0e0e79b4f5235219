#include "lua/signature.h"
#include "reduce/ops.h"
#include "scan/ops.h"

static pp_status scan(pp_call *c) {
  pp_options_after(c, 1);
  pp_out_option(c);
  pp_argument given = pp_positional(c, 1, "a");
  pp_dtype dtype = pp_dtype_or(c, pp_option(c, "dtype"), PP_OWN_DTYPE);
  pp_dtype list_dtype = dtype == PP_OWN_DTYPE ? pp_out_dtype(c, 1) : dtype;
  const pp_array *a = pp_input(c, given, pp_unless_booleans(c, given, list_dtype));
  pp_segments segments = pp_segments_option(c);
  pp_scan_request request;
  pp_scalar init;
  request.op = (pp_fold)pp_choice_or(c, pp_option(c, "op"), pp_fold_names, PP_FOLD_SUM);
  request.is_exclusive = pp_flag(c, pp_option(c, "exclusive"));
  request.dtype = dtype == PP_OWN_DTYPE ? pp_reduced_dtype(request.op, a->dtype) : dtype;
  request.init = pp_optional_value(c, pp_option(c, "init"), request.dtype, &init);
  pp_array *result = pp_result_like(c, a);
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
