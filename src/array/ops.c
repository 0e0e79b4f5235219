#include "array/ops.h"

pp_text pp_subscript(int64_t index) {
  pp_text result = {""};
  if (index >= 0)
    snprintf(result.text, sizeof result.text, "[%" PRId64 "]", index + 1);
  return result;
}

pp_status pp_refuse_value(const char *name, int64_t index, pp_scalar value, pp_dtype dtype,
                          pp_error *error) {
  pp_element unused;
  const char *hint = "";
  if ((dtype == PP_BOOL) != (value.kind == PP_SCALAR_BOOL))
    hint = "; only astype turns booleans into numbers, or back";
  else if (pp_is_integer(dtype) && pp_scalar_store(dtype, &unused, 0, value, PP_TRUNCATE))
    hint = "; it is not a whole number";
  return PP_REFUSE(error, "%s%s is %s, which %s cannot hold%s", name, pp_subscript(index).text,
                   pp_decimal(value).text, pp_dtype_name(dtype), hint);
}

pp_status pp_as_element(pp_scalar value, const char *name, pp_dtype dtype, pp_element *element,
                        pp_error *error) {
  element->u64 = 0;
  if (!pp_scalar_store(dtype, element, 0, value, PP_EXACT))
    return pp_refuse_value(name, -1, value, dtype, error);
  return PP_OK;
}

pp_array pp_borrow_scalar(pp_scalar *value) {
  static const pp_dtype dtype_of[] = {[PP_SCALAR_BOOL] = PP_BOOL,
                                      [PP_SCALAR_INT] = PP_INT64,
                                      [PP_SCALAR_UINT] = PP_UINT64,
                                      [PP_SCALAR_FLOAT] = PP_FLOAT64};
  return pp_borrow(&value->bits, 1, dtype_of[value->kind], PP_CPU);
}

pp_status pp_transfer(const pp_array *from, const pp_array *to, pp_error *error) {
  return pp_backend_of(from->device == PP_CPU ? to->device : from->device)->copy(from, to, error);
}

pp_status pp_read_element(const pp_array *array, int64_t index, pp_scalar *value, pp_error *error) {
  pp_array there = pp_array_view(array, index, 1);
  pp_element element;
  if (array->device != PP_CPU) {
    pp_array here = pp_borrow(&element, 1, array->dtype, PP_CPU);
    PP_TRY(pp_transfer(&there, &here, error));
    there = here;
  }
  *value = pp_scalar_load(array->dtype, there.data, 0);
  return PP_OK;
}

static pp_status check_writable(const pp_array *array, pp_error *error) {
  return array->read_only ? PP_REFUSE(error, "the array is read-only") : PP_OK;
}

pp_status pp_write_element(const pp_array *array, int64_t index, pp_scalar value, pp_error *error) {
  PP_TRY(check_writable(array, error));
  pp_array there = pp_array_view(array, index, 1);
  pp_element element = {.u64 = 0};
  bool is_here = array->device == PP_CPU;
  if (!pp_scalar_store(array->dtype, is_here ? there.data : &element, 0, value, PP_EXACT))
    return pp_refuse_value("the value for a", index, value, array->dtype, error);
  return is_here ? PP_OK : pp_backend_of(array->device)->fill(element, &there, error);
}

pp_status pp_check_wrapped(pp_array *array, int64_t size, pp_error *error) {
  static pp_element nothing;
  if (!array->data && array->length > 0)
    return PP_REFUSE(error, "memory is a null pointer");
  if (!array->data)
    array->data = &nothing;
  if ((uintptr_t)array->data % (uintptr_t)pp_width(array->dtype) != 0)
    return PP_REFUSE(error, "memory is misaligned: %s needs an address that is a multiple of %d",
                     pp_dtype_name(array->dtype), pp_width(array->dtype));
  if (pp_array_bytes(array) > (size_t)size)
    return PP_REFUSE(
        error, "memory is too short: it has %" PRId64 " bytes, and %" PRId64 " of %s need %zu",
        size, array->length, pp_dtype_name(array->dtype), pp_array_bytes(array));
  return pp_check_whereabouts(array, error);
}

pp_status pp_fill(const pp_array *array, pp_scalar value, pp_error *error) {
  PP_TRY(check_writable(array, error));
  pp_element element;
  PP_TRY(pp_as_element(value, "value", array->dtype, &element, error));
  return pp_backend_of(array->device)->fill(element, array, error);
}

pp_status pp_convert(const pp_array *from, const char *name, pp_dtype dtype, pp_rounding rounding,
                     pp_array *result, pp_error *error) {
  PP_TRY(PP_CHECK_OPERANDS(error, {PP_INPUT, name, from}, {PP_RESULT, "out", result}));
  PP_TRY(pp_prepare_result(result, dtype, from->length, from->device, error));
  // Wrapped bools may be any nonzero byte, and converting makes them 1.
  if (dtype == from->dtype && dtype != PP_BOOL)
    return pp_transfer(from, result, error);
  int64_t misfit = 0;
  bool mixes_kinds = (dtype == PP_BOOL) != (from->dtype == PP_BOOL);
  if (rounding == PP_TRUNCATE || !mixes_kinds || from->length == 0)
    PP_TRY(pp_backend_of(from->device)->convert(from, result, rounding, &misfit, error));
  if (misfit == PP_NO_MISFIT)
    return PP_OK;
  pp_scalar value;
  PP_TRY(pp_read_element(from, misfit, &value, error));
  return pp_refuse_value(name, misfit, value, dtype, error);
}

pp_status pp_duplicate(const pp_array *from, pp_dtype dtype, int device, pp_array *result,
                       pp_error *error) {
  if (device == from->device)
    return pp_convert(from, "values", dtype, PP_EXACT, result, error);
  PP_TRY(pp_array_allocate(result, dtype, from->length, device, error));
  if (dtype == from->dtype)
    return pp_transfer(from, result, error);
  pp_array converted = {0};
  pp_status status = pp_convert(from, "values", dtype, PP_EXACT, &converted, error);
  if (status == PP_OK)
    status = pp_transfer(&converted, result, error);
  pp_array_release(&converted);
  return status;
}
