#include "device/operands.h"

void pp_word_device_error(const char *name, const pp_array *array, const char *other_name,
                          const pp_array *other, pp_context *context) {
  pp_set_message(&context->error, "arrays are on different devices: %s is on %s and %s is on %s",
                 name, pp_device_name(array->device).text, other_name,
                 pp_device_name(other->device).text);
}

void pp_word_result_error(const pp_array *result, const char *name, pp_dtype dtype, int64_t length,
                          int device, pp_context *context) {
  if (result->device != device)
    pp_set_message(&context->error,
                   "arrays are on different devices: %s is on %s and the result on %s", name,
                   pp_device_name(result->device).text, pp_device_name(device).text);
  else if (result->dtype != dtype)
    pp_set_message(&context->error, "%s must have the result's dtype, %s, got %s", name,
                   pp_dtype_name(dtype), pp_dtype_name(result->dtype));
  else
    pp_set_message(&context->error, "%s must have the result's length, %" PRId64 ", got %" PRId64,
                   name, length, result->length);
}

pp_status pp_prepare_longer_result(pp_array *result, const char *name, pp_dtype dtype,
                                   int64_t length, int device, pp_array *filled,
                                   pp_context *context) {
  bool is_out = result->ownership != PP_BLANK;
  PP_TRY(pp_prepare_named_result(result, name, dtype, is_out ? result->length : length, device,
                                 context));
  if (result->length < length)
    return PP_REFUSE(&context->error,
                     "%s must have at least the result's length, %" PRId64 ", got %" PRId64, name,
                     length, result->length);
  *filled = pp_array_view(result, 0, length);
  return PP_OK;
}
