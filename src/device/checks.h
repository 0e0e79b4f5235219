// What many operations ask of an array. An array that is null passes.
#ifndef PP_DEVICE_CHECKS_H
#define PP_DEVICE_CHECKS_H

#include "device/context.h"

// Both refuse only bool: whether floats are whole shows when they are read.
pp_status pp_check_numbers(const pp_array *array, const char *name, pp_context *context);
pp_status pp_check_whole_numbers(const pp_array *array, const char *name, pp_context *context);

pp_status pp_check_bools(const pp_array *array, const char *name, pp_context *context);

// `length` is that of the argument called `other`.
pp_status pp_check_length(const pp_array *array, const char *name, int64_t length,
                          const char *other, pp_context *context);

// For the arguments `a` and `b`.
static inline pp_status pp_check_same_dtype(const pp_array *a, const pp_array *b,
                                            pp_context *context) {
  if (!a || !b || a->dtype == b->dtype)
    return PP_OK;
  return PP_REFUSE(&context->error,
                   "a and b must have the same dtype, got %s and %s; astype converts one",
                   pp_dtype_name(a->dtype), pp_dtype_name(b->dtype));
}

// That the argument `a`, of this length, is cut evenly.
pp_status pp_check_whole_rows(int64_t length, int64_t width, pp_context *context);

// That so many rows fit one array, before their product is taken.
pp_status pp_check_row_count(int64_t rows, int64_t width, pp_context *context);

#endif
