#include "merge/ops.h"

#include "device/checks.h"
#include "device/positions.h"
#include "sort/ops.h"

pp_status pp_merge(const pp_array *a, const pp_array *b, int base, pp_array *out,
                   pp_array *positions, pp_context *context) {
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, "a", a}, {PP_INPUT, "b", b}, {PP_RESULT, "out", out},
                           {PP_RESULT, "out[2]", positions}));
  PP_TRY(pp_check_same_dtype(a, b, context));
  int64_t length = a->length + b->length;
  PP_TRY(pp_prepare_result(out, a->dtype, length, a->device, context));
  pp_positions places = {.result = positions, .name = "out[2]"};
  if (positions)
    PP_TRY(pp_prepare_positions(&places, length, a->device, base, length - 1 + base, context));
  PP_TRY(pp_check_ascending(a, "a", context));
  PP_TRY(pp_check_ascending(b, "b", context));
  PP_TRY(pp_backend_of(a->device)->merge(&(pp_merging){a, b, base}, out, places.target,
                                         &context->error));
  return positions ? pp_finish_positions(&places, context) : PP_OK;
}
