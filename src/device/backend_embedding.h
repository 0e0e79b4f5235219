// A backend's embedding tables, under the rules of device/backend.h. Results are float32. Indices,
// offsets and weights are read in the dtypes that they have, and the index at fault is one that is
// outside its table.
#ifndef PP_DEVICE_BACKEND_EMBEDDING_H
#define PP_DEVICE_BACKEND_EMBEDDING_H

#include "embedding/embedding.h"

typedef struct {
  // The value at fault is one that is not finite as a float32. In a row that has none, and whose
  // scale or bias is too large, it is the first.
  pp_status (*quantise)(const pp_array *values, const pp_table *table, int64_t *misfit,
                        pp_error *error);
  // Between two layouts of one format. The misfit is a row whose scale or bias is too large.
  pp_status (*repack)(const pp_table *from, const pp_row_shape *to, const pp_array *out,
                      int64_t *misfit, pp_error *error);

  // Whether there is at least one offset, and they are whole and rise from 0 to `end`.
  pp_status (*check_bags)(const pp_array *offsets, int64_t end, bool *are_right, pp_error *error);
  // The offsets have been checked.
  pp_status (*lookup)(const pp_table_batch *batch, const pp_bags *bags, const pp_array *out,
                      int64_t *misfit, pp_error *error);
  pp_status (*gather)(const pp_table *table, const pp_row_picks *picks, const pp_array *out,
                      int64_t *misfit, pp_error *error);
  // `query` is float32. Null indices stand for every row.
  pp_status (*dot)(const pp_table *table, const pp_row_picks *picks, const pp_array *query,
                   const pp_array *out, int64_t *misfit, pp_error *error);
} pp_embedding_backend;

#endif
