#include "scatter/ops.h"

#include "device/checks.h"
#include "device/elements.h"
#include "gather/ops.h"

static pp_status read_values(const pp_scatter_request *request, pp_dtype dtype, pp_updates *updates,
                             pp_context *context) {
  const pp_array *values = request->values;
  if (!values)
    return pp_as_element(request->value, "values", dtype, &updates->value, context);
  if (values->dtype != dtype) {
    pp_array *converted = pp_scratch(context);
    PP_TRY(pp_convert(values, "values", dtype, PP_EXACT, converted, context));
    values = converted;
  }
  updates->values = values->data;
  return PP_OK;
}

pp_status pp_scatter(const pp_array *target, const pp_array *positions,
                     const pp_scatter_request *request, pp_context *context) {
  const pp_array *values = request->values;
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, "positions", positions},
                           {PP_INPUT, "values", values}, {PP_RESULT, "target", target}));
  PP_TRY(pp_check_length(values, "values", positions->length, "positions", context));
  if (request->op == PP_SCATTER_SUM && target->dtype == PP_BOOL)
    return PP_REFUSE(&context->error,
                     "a bool target cannot hold a sum; op \"max\" tells whether any is true");
  pp_addressing addressing = {target->length, request->base, request->skips_none};
  PP_TRY(pp_check_addressing(positions, &addressing, "skip_none", context));
  pp_updates updates = {.op = request->op, .value = {.u64 = 0}};
  PP_TRY(read_values(request, target->dtype, &updates, context));
  return pp_backend_of(target->device)
      ->scatter(target, positions, &addressing, &updates, &context->error);
}
