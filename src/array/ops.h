// Reading, writing, copying and converting arrays, on any device.
#ifndef PP_ARRAY_OPS_H
#define PP_ARRAY_OPS_H

#include "device/operands.h"

// How an error points at an element: "[index + 1]", or nothing if `index` is negative.
pp_text pp_subscript(int64_t index);

// Says that a dtype cannot hold this element of `name`.
pp_status pp_refuse_value(const char *name, int64_t index, pp_scalar value, pp_dtype dtype,
                          pp_error *error);

// One value in `dtype`, checked as a store is. The element's other bytes are 0.
pp_status pp_as_element(pp_scalar value, const char *name, pp_dtype dtype, pp_element *element,
                        pp_error *error);

// A value as an array of one element on the CPU, in the widest dtype of its kind.
pp_array pp_borrow_scalar(pp_scalar *value);

// Raw bytes, between arrays of one size on any devices.
pp_status pp_transfer(const pp_array *from, const pp_array *to, pp_error *error);

pp_status pp_read_element(const pp_array *array, int64_t index, pp_scalar *value, pp_error *error);

pp_status pp_write_element(const pp_array *array, int64_t index, pp_scalar value, pp_error *error);

// Checks somebody else's memory, of which `size` bytes are known to exist.
pp_status pp_check_wrapped(pp_array *array, int64_t size, pp_error *error);

pp_status pp_fill(const pp_array *array, pp_scalar value, pp_error *error);

// `name` stands for `from` in errors.
pp_status pp_convert(const pp_array *from, const char *name, pp_dtype dtype, pp_rounding rounding,
                     pp_array *result, pp_error *error);

// A copy in any dtype on any device, each value checked as a store is.
pp_status pp_duplicate(const pp_array *from, pp_dtype dtype, int device, pp_array *result,
                       pp_error *error);

#endif
