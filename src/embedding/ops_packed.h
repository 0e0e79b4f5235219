// Checks packed rows against the shape that they are said to have.
#ifndef PP_EMBEDDING_OPS_PACKED_H
#define PP_EMBEDDING_OPS_PACKED_H

#include "device/operands.h"

// It reads only the first rows, and refuses none that a quantiser can write.
pp_status pp_check_packed(const pp_array *bytes, pp_row_shape shape, pp_context *context);

#endif
