// The rows of an embedding table that are nearest to each query.
#ifndef PP_EMBEDDING_OPS_SEARCH_H
#define PP_EMBEDDING_OPS_SEARCH_H

#include "device/operands.h"

typedef struct {
  const pp_array *queries;
  const pp_array *mask; // or null
  int64_t k;
  pp_search_metric metric;
  int base;
} pp_search_request;

// `length` gets that of the results, as with a mask an `out` may be longer.
pp_status pp_embedding_search(const pp_table *table, const pp_search_request *request,
                              pp_array *scores, pp_array *positions, int64_t *length,
                              pp_context *context);

#endif
