#include "quantile/ops.h"

#include "core/decimal.h"
#include "device/elements.h"
#include "device/segments.h"

static pp_status check_q(const pp_quantile_request *request, pp_context *context) {
  for (int nth = 0; nth < request->count; nth++) {
    const double q = request->q[nth];
    if (!(q >= 0 && q <= 1))
      return PP_REFUSE(&context->error, "q%s must be from 0 to 1, got %s",
                       pp_subscript(request->count > 1 ? nth : -1).text,
                       pp_decimal(pp_float_scalar(q)).text);
  }
  return PP_OK;
}

// The nth q's results go to the nth of `outs`, or without those to the nth of `values`.
static pp_status find_quantiles(const pp_quantile_request *request, pp_segments segments,
                                pp_array *const *outs, double *values, pp_context *context) {
  enum { FEW = 8 };
  if (request->count == 0)
    return PP_OK;
  pp_quantile_target few[FEW], *targets = few;
  if (request->count > FEW) {
    pp_array *room = pp_scratch(context);
    PP_TRY(pp_array_allocate(room, PP_UINT8, request->count * (int64_t)sizeof *targets, PP_CPU,
                             &context->error));
    targets = room->data;
  }
  for (int nth = 0; nth < request->count; nth++) { // an insertion sort, as they mostly ascend
    int at = nth;
    for (; at > 0 && targets[at - 1].q > request->q[nth]; at--)
      targets[at] = targets[at - 1];
    targets[at] = (pp_quantile_target){request->q[nth], outs ? outs[nth]->data : values + nth};
  }
  const pp_quantiles wanted = {segments, targets, request->count, request->may_overwrite,
                               request->skips_nans && pp_is_float(request->a->dtype)};
  return pp_backend_of(request->a->device)->quantile(request->a, &wanted, &context->error);
}

pp_status pp_quantile_whole(const pp_quantile_request *request, double *values,
                            pp_context *context) {
  PP_TRY(check_q(request, context));
  if (request->a->device == PP_CPU)
    return find_quantiles(request, (pp_segments){0}, NULL, values, context);
  pp_array *found = pp_scratch(context);
  PP_TRY(pp_array_allocate(found, PP_FLOAT64, request->count, request->a->device, &context->error));
  PP_TRY(find_quantiles(request, (pp_segments){0}, NULL, found->data, context));
  const pp_array to = pp_borrow(values, request->count, PP_FLOAT64, PP_CPU);
  return pp_transfer(found, &to, context);
}

pp_status pp_quantile_segments(const pp_quantile_request *request, pp_array *const *outs,
                               pp_context *context) {
  static const char *const names[] = {"out", "out[2]", "out[3]"};
  const pp_array *a = request->a;
  pp_segments segments = request->segments;
  const int count = request->count;
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, "a", a}, {PP_INPUT, "offsets", segments.offsets},
                           {PP_RESULT, names[0], count > 0 ? outs[0] : NULL},
                           {PP_RESULT, names[1], count > 1 ? outs[1] : NULL},
                           {PP_RESULT, names[2], count > 2 ? outs[2] : NULL}));
  PP_TRY(check_q(request, context));
  PP_TRY(pp_check_segments(&segments, a->length, context));
  for (int nth = 0; nth < count; nth++)
    PP_TRY(pp_prepare_named_result(outs[nth], names[pp_min(nth, 2)], PP_FLOAT64,
                                   pp_bounds_of(segments, a->length).count, a->device, context));
  return find_quantiles(request, segments, outs, NULL, context);
}
