// scan and offsets.
#ifndef PP_SCAN_OPS_H
#define PP_SCAN_OPS_H

#include "reduce/ops.h"

typedef struct {
  pp_fold op;
  bool is_exclusive, is_reversed, is_across;
  pp_dtype dtype;             // of the result
  const pp_scalar *init;      // null for the identity
  const pp_scan_decay *decay; // may be null
} pp_scan_request;

// Whether elements of `own` may be folded in `dtype`. The error puts `adjective` before the op.
pp_status pp_check_running_dtype(pp_fold op, pp_dtype own, pp_dtype dtype, const char *adjective,
                                 pp_context *context);

pp_status pp_scan(const pp_scan_request *request, const pp_array *a, pp_segments segments,
                  pp_array *out, pp_context *context);

pp_status pp_offsets(const pp_array *lengths, pp_array *out, pp_context *context);

#endif
