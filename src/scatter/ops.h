#ifndef PP_SCATTER_OPS_H
#define PP_SCATTER_OPS_H

#include "device/operands.h"

typedef struct {
  pp_scatter_op op;
  int base;
  bool skips_none;
  const pp_array *values; // null for `value`
  pp_scalar value;
} pp_scatter_request;

// After an error `target` is as it was.
pp_status pp_scatter(const pp_array *target, const pp_array *positions,
                     const pp_scatter_request *request, pp_context *context);

#endif
