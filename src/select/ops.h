// Results as long as the values make them. `length` gets that length, as an `out` may be longer.
#ifndef PP_SELECT_OPS_H
#define PP_SELECT_OPS_H

#include "device/operands.h"

// The first step of a selection. The marks last as long as the scratch.
pp_status pp_mark(const pp_array *source, pp_mark_rule rule, pp_marks *marks, pp_context *context);

// Here and below, the mask has one element for each row of `width` elements.
pp_status pp_check_selection_mask(const pp_array *mask, int64_t length, int64_t width,
                                  pp_context *context);

pp_status pp_select(const pp_array *a, const pp_array *mask, int64_t width, pp_array *out,
                    int64_t *length, pp_context *context);

// `count` gets the number of rows that come first.
pp_status pp_partition(const pp_array *a, const pp_array *mask, int64_t width, pp_array *out,
                       int64_t *count, pp_context *context);

// The indices of the mask's trues, from 0, and then those of the others. `out` comes blank.
pp_status pp_partition_indices(const pp_array *mask, pp_array *out, int64_t *count,
                               pp_context *context);

// The index from 0, or -1 for none. `source` is null, or a lazy array's expression, of which
// `array` is then only the shape.
pp_status pp_first_nonzero(const pp_array *array, const pp_expression *source, int64_t *index,
                           pp_context *context);

pp_status pp_nonzero(const pp_array *a, int base, pp_array *out, int64_t *length,
                     pp_context *context);

pp_status pp_run_lengths(const pp_array *a, pp_array *values, pp_array *lengths, int64_t *length,
                         pp_context *context);

#endif
