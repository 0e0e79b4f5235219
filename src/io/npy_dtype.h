// Dtypes as a .npy header's descr spells them.
#ifndef PP_IO_NPY_DTYPE_H
#define PP_IO_NPY_DTYPE_H

#include "core/dtype.h"
#include "core/status.h"

// The kind and the width, as in "f4".
const char *pp_npy_type_code(pp_dtype dtype);

// Reads a code or a letter, perhaps after a byte order, or a name. A fault gives only the cause.
pp_status pp_npy_parse_dtype(pp_byte_string descr, pp_dtype *dtype, bool *is_big_endian,
                             pp_error *error);

#endif
