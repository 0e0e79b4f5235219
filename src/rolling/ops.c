#include "rolling/ops.h"

#include "device/segments.h"
#include "scan/ops.h"

static pp_status check_options(const pp_rolling_request *request, pp_dtype own,
                               pp_context *context) {
  const char *op = pp_reduce_names[request->op];
  PP_TRY(pp_check_ddof(request->op, request->has_ddof, context));
  if (request->firsts && request->is_centered)
    return PP_REFUSE(&context->error, "center needs w to be a number, not first positions");
  if (request->op == PP_FOLD_SUM)
    return pp_check_running_dtype(PP_FOLD_SUM, own, request->dtype, "rolling", context);
  const pp_dtype usual = pp_folded_dtype(request->op, own);
  if (request->dtype != usual)
    return PP_REFUSE(&context->error, "dtype must be %s for a rolling %s of %s, got %s",
                     pp_dtype_name(usual), op, pp_dtype_name(own), pp_dtype_name(request->dtype));
  return PP_OK;
}

static pp_status refuse_first(const pp_array *firsts, int64_t at, int base, pp_context *context) {
  pp_scalar first, before;
  PP_TRY(pp_read_element(firsts, at, &first, context));
  if (first.integer < base || first.integer > at + base)
    return PP_REFUSE(&context->error,
                     "w[%" PRId64 "] must be a position from %d to its own, %" PRId64
                     ", got %" PRId64,
                     at + 1, base, at + base, first.integer);
  PP_TRY(pp_read_element(firsts, pp_max(at - 1, 0), &before, context));
  return PP_REFUSE(&context->error,
                   "w must never decrease, but w[%" PRId64 "] is %" PRId64 " after %" PRId64,
                   at + 1, first.integer, before.integer);
}

pp_status pp_rolling(const pp_rolling_request *request, const pp_array *a, pp_segments segments,
                     pp_array *out, pp_context *context) {
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, "a", a}, {PP_INPUT, "w", request->firsts},
                           {PP_INPUT, "offsets", segments.offsets}, {PP_RESULT, "out", out}));
  PP_TRY(check_options(request, a->dtype, context));
  PP_TRY(pp_check_segments(&segments, a->length, context));
  pp_windows windows = {.op = request->op,
                        .skips_nans = request->skips_nans && pp_is_float(a->dtype),
                        .ddof = request->ddof,
                        .columns = 1,
                        .base = request->base};
  int64_t rows = a->length;
  if (request->is_across) {
    windows.columns = segments.width;
    rows /= segments.width;
    segments.width = 0;
  }
  pp_array *firsts = request->firsts ? pp_scratch(context) : NULL;
  if (firsts) {
    if (request->firsts->length != rows)
      return PP_REFUSE(&context->error,
                       "w must have a position for each %s of a, %" PRId64 ", got %" PRId64,
                       request->is_across ? "row" : "element", rows, request->firsts->length);
    PP_TRY(pp_as_integers(request->firsts, "w", firsts, context));
    windows.firsts = firsts->data;
  } else {
    const int64_t after = request->is_centered ? (request->length - 1) / 2 : 0;
    const int64_t longest = segments.width ? segments.width : rows;
    windows.before = pp_min(request->length - 1 - after, longest - 1);
    windows.after = pp_min(after, longest - 1);
  }
  PP_TRY(pp_prepare_result(out, request->dtype, a->length, a->device, context));
  if (a->length == 0)
    return PP_OK;
  int64_t invalid;
  PP_TRY(pp_backend_of(a->device)->rolling(&windows, a, segments, out, &invalid, &context->error));
  return invalid == PP_ALL_VALID ? PP_OK : refuse_first(firsts, invalid, request->base, context);
}
