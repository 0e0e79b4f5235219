// Writing to arrays, on any device. device/elements.h reads, copies and converts them.
#ifndef PP_ARRAY_OPS_H
#define PP_ARRAY_OPS_H

#include "device/elements.h"

pp_status pp_write_element(const pp_array *array, int64_t index, pp_scalar value,
                           pp_context *context);

// Checks somebody else's memory, of which `size` bytes are known to exist.
pp_status pp_check_wrapped(pp_array *array, int64_t size, pp_context *context);

// As pp_duplicate, but `out` may overlap `from`.
pp_status pp_copy(const pp_array *from, pp_dtype dtype, int device, pp_array *out,
                  pp_context *context);

pp_status pp_fill(const pp_array *array, pp_scalar value, pp_context *context);

#endif
