// Results as long as the values make them. `length` gets that length, as an `out` may be longer.
#ifndef PP_SELECT_OPS_H
#define PP_SELECT_OPS_H

#include "device/operands.h"

// The first step of a selection. The marks last as long as the scratch.
pp_status pp_mark(const pp_array *source, pp_mark_rule rule, pp_marks *marks, pp_context *context);

pp_status pp_check_selection_mask(const pp_array *mask, int64_t length, pp_context *context);

pp_status pp_select(const pp_array *a, const pp_array *mask, pp_array *out, int64_t *length,
                    pp_context *context);

pp_status pp_nonzero(const pp_array *a, int base, pp_array *out, int64_t *length,
                     pp_context *context);

pp_status pp_run_lengths(const pp_array *a, pp_array *values, pp_array *lengths, int64_t *length,
                         pp_context *context);

#endif
