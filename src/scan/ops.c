#include "scan/ops.h"

#include "array/ops.h"
#include "device/checks.h"
#include "device/segments.h"

static pp_status check_scan_dtype(const pp_scan_request *request, pp_dtype own,
                                  pp_context *context) {
  pp_dtype usual = pp_reduced_dtype(request->op, own);
  pp_dtype other = pp_is_float(usual) ? PP_FLOAT64 : pp_is_integer(own) ? own : usual;
  if (request->dtype == usual || request->dtype == other)
    return PP_OK;
  return PP_REFUSE(&context->error, "dtype must be %s%s%s for a running %s of %s, got %s",
                   pp_dtype_name(usual), other != usual ? " or " : "",
                   other != usual ? pp_dtype_name(other) : "", pp_fold_names[request->op],
                   pp_dtype_name(own), pp_dtype_name(request->dtype));
}

pp_status pp_scan(const pp_scan_request *request, const pp_array *a, pp_segments segments,
                  pp_array *out, pp_context *context) {
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_REPLACEABLE, "a", a},
                           {PP_INPUT, "offsets", segments.offsets}, {PP_RESULT, "out", out}));
  PP_TRY(check_scan_dtype(request, a->dtype, context));
  pp_scanning scanning = {.op = request->op, .is_exclusive = request->is_exclusive};
  PP_TRY(pp_starting_value(request->op, request->dtype, "init", request->init, &scanning.init,
                           context));
  // No sum is -0 once it starts from +0, in whatever order a backend adds.
  if (request->op == PP_FOLD_SUM && pp_is_float(request->dtype) && scanning.init.real == 0)
    scanning.init.real = 0;
  PP_TRY(pp_check_segments(&segments, a->length, context));
  PP_TRY(pp_as_foldable(request->op, &a, context));
  PP_TRY(pp_prepare_result(out, request->dtype, a->length, a->device, context));
  if (pp_fold_is_extreme(request->op) && a->dtype != out->dtype) { // backends compare in one dtype
    PP_TRY(pp_convert(a, "a", out->dtype, PP_EXACT, out, context));
    a = out;
  }
  return pp_backend_of(a->device)->scan(&scanning, a, segments, out, &context->error);
}

// The bits of all elements together: negative if any element is, and at least as large as each.
static pp_status merge_bits(const pp_array *integers, int64_t *merged, pp_context *context) {
  pp_scalar bits;
  bool found;
  PP_TRY(pp_reduce_whole(PP_FOLD_OR, NULL, integers, NULL, &bits, &found, context));
  *merged = bits.integer;
  return PP_OK;
}

static pp_status refuse_negative_length(const pp_array *lengths, pp_context *context) {
  int64_t at;
  pp_scalar length;
  PP_TRY(pp_argminmax_whole(PP_FOLD_MIN, NULL, lengths, NULL, &at, context));
  PP_TRY(pp_read_element(lengths, at, &length, context));
  return PP_REFUSE(&context->error,
                   "lengths must not be negative, but lengths[%" PRId64 "] is %" PRId64, at + 1,
                   length.integer);
}

// `lengths` has an integer dtype that int64 holds.
static pp_status add_up_lengths(const pp_array *lengths, pp_array *out, pp_context *context) {
  int64_t merged;
  PP_TRY(merge_bits(lengths, &merged, context));
  if (merged < 0)
    return refuse_negative_length(lengths, context);
  PP_TRY(pp_prepare_result(out, PP_INT64, lengths->length + 1, lengths->device, context));
  PP_TRY(pp_write_element(out, 0, pp_integer_scalar(0), context));
  pp_array ends = pp_array_view(out, 1, lengths->length);
  ends.dtype = pp_folded_dtype(PP_FOLD_SUM, lengths->dtype);
  pp_scanning scanning = {.op = PP_FOLD_SUM};
  PP_TRY(pp_backend_of(lengths->device)
             ->scan(&scanning, lengths, (pp_segments){0}, &ends, &context->error));
  if (merged <= INT64_MAX / out->length)
    return PP_OK;
  PP_TRY(merge_bits(out, &merged, context)); // the first total to overflow is negative
  return merged < 0 ? PP_REFUSE(&context->error, "the sum of lengths overflows int64") : PP_OK;
}

pp_status pp_offsets(const pp_array *lengths, pp_array *out, pp_context *context) {
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, "lengths", lengths}, {PP_RESULT, "out", out}));
  if (pp_is_integer(lengths->dtype) && lengths->dtype != PP_UINT64)
    return add_up_lengths(lengths, out, context);
  PP_TRY(pp_check_whole_numbers(lengths, "lengths", context));
  // The others are converted into the result, and added up there.
  PP_TRY(pp_prepare_result(out, PP_INT64, lengths->length + 1, lengths->device, context));
  pp_array integers = pp_array_view(out, 1, lengths->length);
  PP_TRY(pp_convert(lengths, "lengths", PP_INT64, PP_EXACT, &integers, context));
  return add_up_lengths(&integers, out, context);
}
