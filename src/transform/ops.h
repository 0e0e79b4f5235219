// transform, diff and where.
#ifndef PP_TRANSFORM_OPS_H
#define PP_TRANSFORM_OPS_H

#include "device/operands.h"

// The operators' names, in the order of pp_operator and ending with null.
extern const char *const pp_operator_names[];

typedef struct {
  const pp_array *array; // null for one value
  pp_scalar value;
  bool is_list; // so it may have the operand dtype, and not the other array's
} pp_term;

// For an array of `dtype`: the dtype of the result, and the one that a list or a value takes.
pp_dtype pp_transformed_dtype(pp_operator op, pp_dtype dtype);
pp_dtype pp_term_dtype(pp_operator op, pp_dtype dtype);

// At least one term is an array.
pp_status pp_transform(pp_operator op, const pp_term *a, const pp_term *b, pp_array *out,
                       pp_context *context);

pp_status pp_diff(const pp_array *a, pp_array *out, pp_context *context);

// `dtype` is that of the terms that are arrays, and of the result.
pp_status pp_where(const pp_array *mask, const pp_term *a, const pp_term *b, pp_dtype dtype,
                   pp_array *out, pp_context *context);

// Points `a`, of floats, at a copy in scratch that has `value` in place of each NaN.
pp_status pp_replace_nans(const pp_array **a, int64_t value, pp_context *context);

typedef enum { PP_ALWAYS_FALSE, PP_ALWAYS_TRUE, PP_DEPENDS } pp_verdict;

// For `element op number`, or `number op element`, where the element is any of `dtype`: the answer,
// or else a value of that dtype to put in the number's place. The number is not a bool.
pp_verdict pp_plan_comparison(pp_operator op, bool number_is_first, pp_dtype dtype,
                              pp_scalar *number);

#endif
