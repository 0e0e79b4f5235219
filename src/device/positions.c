#include "device/positions.h"

#include "device/elements.h"

static const char *name_of(const pp_positions *positions) {
  return positions->name ? positions->name : "out";
}

pp_status pp_prepare_positions(pp_positions *positions, int64_t length, int device, int64_t lowest,
                               int64_t highest, pp_context *context) {
  pp_array *result = positions->result;
  const char *name = name_of(positions);
  pp_dtype dtype = result->ownership == PP_BLANK ? PP_INT64 : result->dtype;
  if (!pp_is_integer(dtype) || pp_width(dtype) < 4)
    return PP_REFUSE(&context->error,
                     "%s must have a 32- or 64-bit integer dtype for positions, got %s", name,
                     pp_dtype_name(dtype));
  pp_array filled;
  PP_TRY(positions->may_be_longer
             ? pp_prepare_longer_result(result, name, dtype, length, device, &filled, context)
             : pp_prepare_named_result(result, name, dtype, length, device, context));
  positions->target = pp_scratch(context);
  if (lowest < pp_lowest_integer(dtype) || (uint64_t)pp_max(0, highest) > pp_highest_integer(dtype))
    return pp_array_allocate(positions->target, PP_INT64, length, device, &context->error);
  *positions->target = pp_array_view(result, 0, length);
  return PP_OK;
}

pp_status pp_finish_positions(const pp_positions *positions, pp_context *context) {
  if (positions->target->ownership != PP_OWNED)
    return PP_OK;
  // By way of a copy, so that an `out` that is too narrow stays as it was.
  pp_array *narrow = pp_scratch(context);
  PP_TRY(pp_convert(positions->target, name_of(positions), positions->result->dtype, PP_EXACT,
                    narrow, context));
  PP_TRY(pp_transfer(narrow, positions->result, context));
  pp_array_release(narrow);
  pp_array_release(positions->target);
  return PP_OK;
}
