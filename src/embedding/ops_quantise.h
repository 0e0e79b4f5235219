// Making embedding tables: over an array as it is, by converting or quantising, or by repacking.
#ifndef PP_EMBEDDING_OPS_QUANTISE_H
#define PP_EMBEDDING_OPS_QUANTISE_H

#include "device/operands.h"

// In the order of their enumerations, and ending with null.
extern const char *const pp_row_format_names[];
extern const char *const pp_row_layout_names[];

pp_status pp_check_dim(pp_row_shape shape, pp_context *context);

// Leaves `stored` blank where `values` holds rows of this shape already.
pp_status pp_encode_rows(const pp_array *values, pp_row_shape shape, pp_array *stored,
                         pp_context *context);

// A quantised table's rows in the layout that it does not have.
pp_status pp_repack_rows(const pp_table *table, pp_row_layout layout, pp_array *packed,
                         pp_context *context);

#endif
