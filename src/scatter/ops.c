#include "scatter/ops.h"

#include "device/checks.h"
#include "device/elements.h"
#include "gather/ops.h"
#include "set/ops.h"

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

static pp_status refuse_total(pp_dtype dtype, int64_t at, int base, pp_context *context) {
  return PP_REFUSE(&context->error,
                   "the total for position %" PRId64 " does not fit in target%s: %s holds %" PRId64
                   " to %" PRIu64,
                   at + base, pp_subscript(at).text, pp_dtype_name(dtype), pp_lowest_integer(dtype),
                   pp_highest_integer(dtype));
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
  PP_TRY(pp_check_whole_numbers(positions, "positions", context));
  pp_updates updates = {.op = request->op, .value = {.u64 = 0}, .seed = pp_hash_seed()};
  PP_TRY(read_values(request, target->dtype, &updates, context));
  pp_scatter_faults faults = {PP_ALL_VALID, PP_ALL_VALID};
  PP_TRY(pp_backend_of(target->device)
             ->scatter(target, positions, &addressing, &updates, &faults, &context->error));
  PP_TRY(pp_refuse_invalid_position(positions, &addressing, faults.position, "skip_none", context));
  return faults.total == PP_ALL_VALID
             ? PP_OK
             : refuse_total(target->dtype, faults.total, request->base, context);
}
