// Look-ups in embedding tables.
#ifndef PP_EMBEDDING_OPS_H
#define PP_EMBEDDING_OPS_H

#include "device/operands.h"

// Sets the tables side by side, and gives the width of them all.
pp_status pp_batch_tables(pp_table *tables, int64_t count, int64_t *width, pp_context *context);

pp_status pp_embedding_lookup(const pp_table_batch *batch, const pp_bags *bags, pp_array *out,
                              pp_context *context);

pp_status pp_embedding_gather(const pp_table *table, const pp_row_picks *picks, pp_array *out,
                              pp_context *context);

// Null indices stand for every row.
pp_status pp_embedding_dot(const pp_table *table, const pp_row_picks *picks, const pp_array *query,
                           pp_array *out, pp_context *context);

#endif
