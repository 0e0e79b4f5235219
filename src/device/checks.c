#include "device/checks.h"

#include <inttypes.h>

static pp_status refuse_bools(const pp_array *array, const char *name, const char *wanted,
                              pp_context *context) {
  if (array && array->dtype == PP_BOOL)
    return PP_REFUSE(&context->error, "%s must hold %s, got bool", name, wanted);
  return PP_OK;
}

pp_status pp_check_numbers(const pp_array *array, const char *name, pp_context *context) {
  return refuse_bools(array, name, "numbers", context);
}

pp_status pp_check_whole_numbers(const pp_array *array, const char *name, pp_context *context) {
  return refuse_bools(array, name, "whole numbers", context);
}

pp_status pp_check_bools(const pp_array *array, const char *name, pp_context *context) {
  if (array && array->dtype != PP_BOOL)
    return PP_REFUSE(&context->error, "%s must be bool, got %s", name, pp_dtype_name(array->dtype));
  return PP_OK;
}

pp_status pp_check_length(const pp_array *array, const char *name, int64_t length,
                          const char *other, pp_context *context) {
  if (array && array->length != length)
    return PP_REFUSE(&context->error, "%s must have the length of %s, %" PRId64 ", got %" PRId64,
                     name, other, length, array->length);
  return PP_OK;
}

pp_status pp_check_row_count(int64_t rows, int64_t width, pp_context *context) {
  if (rows > PP_MAX_LENGTH / width)
    return PP_REFUSE(&context->error,
                     "%" PRId64 " rows of width %" PRId64 " are above the limit of 2^40", rows,
                     width);
  return PP_OK;
}

pp_status pp_check_whole_rows(int64_t length, int64_t width, pp_context *context) {
  if (length % width != 0)
    return PP_REFUSE(&context->error,
                     "the length of a, %" PRId64 ", is not a multiple of the width, %" PRId64,
                     length, width);
  return PP_OK;
}
