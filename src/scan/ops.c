#include "scan/ops.h"

#include "array/ops.h"
#include "device/checks.h"
#include "device/segments.h"

pp_status pp_check_running_dtype(pp_fold op, pp_dtype own, pp_dtype dtype, const char *adjective,
                                 pp_context *context) {
  const pp_dtype usual = pp_reduced_dtype(op, own);
  if (dtype == usual || (pp_is_float(usual) && dtype == PP_FLOAT64))
    return PP_OK;
  const bool is_counted = own == PP_BOOL && usual != PP_BOOL;
  const bool is_wide_enough = dtype == own || pp_width(dtype) > pp_width(own);
  if (pp_is_integer(dtype) && (is_counted || (pp_is_integer(own) && is_wide_enough)))
    return PP_OK;
  const char *first = pp_dtype_name(pp_is_integer(own) ? own : usual), *others = "";
  if (is_counted)
    first = "an integer dtype";
  else if (pp_is_integer(own) && pp_width(own) < 8)
    others = " or a wider integer dtype";
  else if (pp_is_narrow_float(usual))
    others = " or float64";
  return PP_REFUSE(&context->error, "dtype must be %s%s for a %s %s of %s, got %s", first, others,
                   adjective, pp_fold_names[op], pp_dtype_name(own), pp_dtype_name(dtype));
}

// Also replaces decays that are not float32 or float64 by a copy in scratch.
static pp_status check_decay(pp_scan_decay *decay, pp_fold op, const pp_array *a,
                             pp_context *context) {
  if (op != PP_FOLD_SUM)
    return PP_REFUSE(&context->error, "decay is only for op \"sum\", got \"%s\"",
                     pp_fold_names[op]);
  if (!pp_is_float(a->dtype))
    return PP_REFUSE(&context->error, "decay needs a to be floats, got %s; astype converts it",
                     pp_dtype_name(a->dtype));
  const pp_array *given = decay->each;
  PP_TRY(pp_check_numbers(given, "decay", context));
  PP_TRY(pp_check_length(given, "decay", a->length, "a", context));
  if (!given || given->dtype == PP_FLOAT32 || given->dtype == PP_FLOAT64)
    return PP_OK;
  pp_array *reals = pp_scratch(context);
  decay->each = reals;
  return pp_convert(given, "decay", PP_FLOAT64, PP_NEAREST, reals, context);
}

pp_status pp_scan(const pp_scan_request *request, const pp_array *a, pp_segments segments,
                  pp_array *out, pp_context *context) {
  PP_TRY(PP_CHECK_OPERANDS(
      context, {PP_REPLACEABLE, "a", a}, {PP_INPUT, "offsets", segments.offsets},
      {PP_INPUT, "decay", request->decay ? request->decay->each : NULL}, {PP_RESULT, "out", out}));
  pp_scanning scanning = {.op = request->op,
                          .is_exclusive = request->is_exclusive,
                          .is_reversed = request->is_reversed,
                          .is_across = request->is_across};
  pp_scan_decay decay;
  if (request->decay) {
    decay = *request->decay;
    PP_TRY(check_decay(&decay, request->op, a, context));
    scanning.decay = &decay;
  }
  PP_TRY(pp_check_running_dtype(request->op, a->dtype, request->dtype, "running", context));
  PP_TRY(pp_starting_value(request->op, request->dtype, "init", request->init, &scanning.init,
                           context));
  // No sum is -0 once it starts from +0, in whatever order a backend adds.
  if (request->op == PP_FOLD_SUM && pp_is_float(request->dtype) && scanning.init.real == 0)
    scanning.init.real = 0;
  PP_TRY(pp_check_segments(&segments, a->length, context));
  PP_TRY(pp_as_foldable(request->op, &a, context));
  PP_TRY(pp_prepare_result(out, request->dtype, a->length, a->device, context));
  if ((pp_fold_is_extreme(request->op) || request->decay) && a->dtype != out->dtype) {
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
