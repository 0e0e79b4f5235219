// NumPy's .npy files. A fault of the file is PP_FILE_FAULT, with a message that begins with the
// path.
#ifndef PP_IO_NPY_H
#define PP_IO_NPY_H

#include "device/context.h"
#include "io/npy_header.h"

// `result` comes in blank, and ends up row-major and little-endian.
pp_status pp_npy_load(const char *path, bool mapped, pp_array *result, pp_shape *shape,
                      pp_context *context);

// Replaces the file whole or not at all.
pp_status pp_npy_save(const char *path, const pp_array *array, const pp_shape *shape,
                      pp_context *context);

#endif
