#include "device/operands.h"

static bool is_present(const pp_operand *operand) {
  return operand->array && operand->array->ownership != PP_BLANK;
}

static bool overlap(const pp_array *a, const pp_array *b) {
  uintptr_t a_start = (uintptr_t)a->data, b_start = (uintptr_t)b->data;
  return a->length > 0 && b->length > 0 && a_start < b_start + pp_array_bytes(b) &&
         b_start < a_start + pp_array_bytes(a);
}

static bool are_same(const pp_array *a, const pp_array *b) {
  return a->data == b->data && a->length == b->length && a->dtype == b->dtype;
}

// Results come after inputs in the list.
pp_status pp_check_operands(const pp_operand *operands, size_t count, pp_context *context) {
  for (const pp_operand *later = operands; later < operands + count; later++) {
    if (!is_present(later))
      continue;
    bool is_result = later->role == PP_RESULT;
    if (is_result && later->array->read_only)
      return PP_REFUSE(&context->error, "%s is read-only", later->name);
    bool is_first_result = is_result && (later == operands || later[-1].role != PP_RESULT);
    for (const pp_operand *earlier = operands; earlier < later; earlier++) {
      if (!is_present(earlier))
        continue;
      if (earlier->array->device != later->array->device)
        return PP_REFUSE(&context->error,
                         "arrays are on different devices: %s is on %s and %s is on %s",
                         earlier->name, pp_device_name(earlier->array->device).text, later->name,
                         pp_device_name(later->array->device).text);
      bool in_place = is_first_result && earlier->role == PP_REPLACEABLE &&
                      are_same(earlier->array, later->array);
      if (is_result && !in_place && overlap(earlier->array, later->array))
        return PP_REFUSE(&context->error, "%s and %s overlap", later->name, earlier->name);
    }
  }
  return PP_OK;
}

pp_status pp_prepare_named_result(pp_array *result, const char *name, pp_dtype dtype,
                                  int64_t length, int device, pp_context *context) {
  if (result->ownership == PP_BLANK)
    return pp_array_allocate(result, dtype, length, device, &context->error);
  if (result->device != device)
    return PP_REFUSE(&context->error,
                     "arrays are on different devices: %s is on %s and the result on %s", name,
                     pp_device_name(result->device).text, pp_device_name(device).text);
  if (result->dtype != dtype)
    return PP_REFUSE(&context->error, "%s must have the result's dtype, %s, got %s", name,
                     pp_dtype_name(dtype), pp_dtype_name(result->dtype));
  if (result->length != length)
    return PP_REFUSE(&context->error, "%s must have the result's length, %" PRId64 ", got %" PRId64,
                     name, length, result->length);
  return PP_OK;
}

pp_status pp_prepare_result(pp_array *result, pp_dtype dtype, int64_t length, int device,
                            pp_context *context) {
  return pp_prepare_named_result(result, "out", dtype, length, device, context);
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
