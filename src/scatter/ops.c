#include "scatter/ops.h"

#include "array/ops.h"
#include "device/checks.h"
#include "gather/ops.h"

// Values of another dtype are first stored in `converted`, which the caller releases.
static pp_status read_values(const pp_scatter_request *request, pp_dtype dtype, pp_array *converted,
                             pp_updates *updates, pp_error *error) {
  const pp_array *values = request->values;
  if (!values)
    return pp_as_element(request->value, "values", dtype, &updates->value, error);
  if (values->dtype != dtype) {
    PP_TRY(pp_convert(values, "values", dtype, PP_EXACT, converted, error));
    values = converted;
  }
  updates->values = values->data;
  return PP_OK;
}

pp_status pp_scatter(const pp_array *target, const pp_array *positions,
                     const pp_scatter_request *request, pp_error *error) {
  const pp_array *values = request->values;
  PP_TRY(PP_CHECK_OPERANDS(error, {PP_INPUT, "positions", positions}, {PP_INPUT, "values", values},
                           {PP_RESULT, "target", target}));
  PP_TRY(pp_check_length(values, "values", positions->length, "positions", error));
  if (request->op == PP_SCATTER_SUM && target->dtype == PP_BOOL)
    return PP_REFUSE(error,
                     "a bool target cannot hold a sum; op \"max\" tells whether any is true");
  pp_addressing addressing = {target->length, request->base, request->skips_none};
  PP_TRY(pp_check_addressing(positions, &addressing, "skip_none", error));
  pp_array converted = {0};
  pp_updates updates = {.op = request->op, .value = {.u64 = 0}};
  pp_status status = read_values(request, target->dtype, &converted, &updates, error);
  if (status == PP_OK)
    status = pp_backend_of(target->device)
                 ->select->scatter(target, positions, &addressing, &updates, error);
  pp_array_release(&converted);
  return status;
}
