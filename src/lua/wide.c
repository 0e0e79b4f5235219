#include "lua/wide.h"

static double whole_magnitude(pp_scalar value) {
  return pp_scalar_make_integer(&value, PP_EXACT) ? fabs(pp_scalar_to_double(value)) : INFINITY;
}

pp_magnitudes pp_measure_wholes(pp_call *c, const pp_array *list, pp_argument value) {
  pp_magnitudes all = {0, 0};
  pp_scalar number;
  if (!list && pp_is_given(value))
    all.largest = all.total =
        pp_to_number(c, value.index, &number) ? whole_magnitude(number) : INFINITY;
  for (int64_t index = 0; list && index < list->length; index++) {
    double magnitude = whole_magnitude(pp_scalar_load(list->dtype, list->data, index));
    all.largest = magnitude > all.largest ? magnitude : all.largest;
    all.total += magnitude;
  }
  return all;
}

static bool retype_item(const pp_array *list, int64_t index, pp_dtype dtype, pp_element *element) {
  return pp_scalar_store(dtype, element, 0, pp_scalar_load(list->dtype, list->data, index),
                         PP_NEAREST);
}

bool pp_retype_list(pp_array *list, pp_dtype dtype) {
  if (list->dtype == dtype)
    return true;
  pp_element element = {.u64 = 0};
  for (int64_t index = 0; index < list->length; index++)
    if (!retype_item(list, index, dtype, &element))
      return false;
  for (int64_t index = 0; index < list->length; index++) {
    retype_item(list, index, dtype, &element);
    memcpy(pp_array_at(list, index), &element, sizeof element);
  }
  list->dtype = dtype;
  return true;
}

void pp_make_room_for(pp_call *c, pp_argument value, pp_array *list) {
  pp_scalar number;
  if (list->dtype != PP_BOOL && list->dtype != PP_UINT64 && value.index &&
      pp_to_number(c, value.index, &number) && pp_is_wide_integer(number))
    pp_retype_list(list, number.kind == PP_SCALAR_UINT ? PP_UINT64 : PP_INT64);
}
