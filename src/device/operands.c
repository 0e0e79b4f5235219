#include "device/operands.h"

#include "array/ops.h"
#include "device/checks.h"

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
pp_status pp_check_operands(const pp_operand *operands, size_t count, pp_error *error) {
  for (const pp_operand *later = operands; later < operands + count; later++) {
    if (!is_present(later))
      continue;
    bool is_result = later->role == PP_RESULT;
    if (is_result && later->array->read_only)
      return PP_REFUSE(error, "%s is read-only", later->name);
    bool is_first_result = is_result && (later == operands || later[-1].role != PP_RESULT);
    for (const pp_operand *earlier = operands; earlier < later; earlier++) {
      if (!is_present(earlier))
        continue;
      if (earlier->array->device != later->array->device)
        return PP_REFUSE(error, "arrays are on different devices: %s is on %s and %s is on %s",
                         earlier->name, pp_device_name(earlier->array->device).text, later->name,
                         pp_device_name(later->array->device).text);
      bool in_place = is_first_result && earlier->role == PP_REPLACEABLE &&
                      are_same(earlier->array, later->array);
      if (is_result && !in_place && overlap(earlier->array, later->array))
        return PP_REFUSE(error, "%s and %s overlap", later->name, earlier->name);
    }
  }
  return PP_OK;
}

pp_status pp_prepare_named_result(pp_array *result, const char *name, pp_dtype dtype,
                                  int64_t length, int device, pp_error *error) {
  if (result->ownership == PP_BLANK)
    return pp_array_allocate(result, dtype, length, device, error);
  if (result->device != device)
    return PP_REFUSE(error, "arrays are on different devices: %s is on %s and the result on %s",
                     name, pp_device_name(result->device).text, pp_device_name(device).text);
  if (result->dtype != dtype)
    return PP_REFUSE(error, "%s must have the result's dtype, %s, got %s", name,
                     pp_dtype_name(dtype), pp_dtype_name(result->dtype));
  if (result->length != length)
    return PP_REFUSE(error, "%s must have the result's length, %" PRId64 ", got %" PRId64, name,
                     length, result->length);
  return PP_OK;
}

pp_status pp_prepare_result(pp_array *result, pp_dtype dtype, int64_t length, int device,
                            pp_error *error) {
  return pp_prepare_named_result(result, "out", dtype, length, device, error);
}

pp_status pp_prepare_longer_result(pp_array *result, const char *name, pp_dtype dtype,
                                   int64_t length, int device, pp_array *filled, pp_error *error) {
  bool is_out = result->ownership != PP_BLANK;
  PP_TRY(pp_prepare_named_result(result, name, dtype, is_out ? result->length : length, device,
                                 error));
  if (result->length < length)
    return PP_REFUSE(error, "%s must have at least the result's length, %" PRId64 ", got %" PRId64,
                     name, length, result->length);
  *filled = pp_array_view(result, 0, length);
  return PP_OK;
}

static const char *name_of(const pp_positions *positions) {
  return positions->name ? positions->name : "out";
}

pp_status pp_prepare_positions(pp_positions *positions, int64_t length, int device, int64_t lowest,
                               int64_t highest, pp_error *error) {
  pp_array *result = positions->result;
  const char *name = name_of(positions);
  pp_dtype dtype = result->ownership == PP_BLANK ? PP_INT64 : result->dtype;
  if (!pp_is_integer(dtype) || pp_width(dtype) < 4)
    return PP_REFUSE(error, "%s must have a 32- or 64-bit integer dtype for positions, got %s",
                     name, pp_dtype_name(dtype));
  pp_array filled;
  PP_TRY(positions->may_be_longer
             ? pp_prepare_longer_result(result, name, dtype, length, device, &filled, error)
             : pp_prepare_named_result(result, name, dtype, length, device, error));
  if (lowest < pp_lowest_integer(dtype) || (uint64_t)pp_max(0, highest) > pp_highest_integer(dtype))
    return pp_array_allocate(&positions->target, PP_INT64, length, device, error);
  positions->target = pp_array_view(result, 0, length);
  return PP_OK;
}

pp_status pp_finish_positions(pp_status status, pp_positions *positions, pp_error *error) {
  if (status == PP_OK && positions->target.ownership == PP_OWNED) {
    // By way of a copy, so that an `out` that is too narrow stays as it was.
    pp_array narrow = {0};
    status = pp_convert(&positions->target, name_of(positions), positions->result->dtype, PP_EXACT,
                        &narrow, error);
    if (status == PP_OK)
      status = pp_transfer(&narrow, positions->result, error);
    pp_array_release(&narrow);
  }
  pp_array_release(&positions->target);
  return status;
}

pp_status pp_as_integers(const pp_array *array, const char *name, pp_array *integers,
                         pp_error *error) {
  *integers = (pp_array){0};
  PP_TRY(pp_check_whole_numbers(array, name, error));
  if (array->dtype != PP_INT64)
    return pp_convert(array, name, PP_INT64, PP_EXACT, integers, error);
  *integers = pp_array_view(array, 0, array->length);
  return PP_OK;
}
