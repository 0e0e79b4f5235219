// reduce, argmin and argmax. A whole array gives one value, and segments an array.
#ifndef PP_REDUCE_OPS_H
#define PP_REDUCE_OPS_H

#include "core/segments.h"
#include "device/elements.h"

// The operators' names, in the order of pp_fold and ending with null: of scans, and of reductions.
extern const char *const pp_fold_names[], *const pp_reduce_names[];

typedef struct {
  bool has_empty, has_ddof;
  pp_scalar empty; // the min or max of nothing
  int64_t ddof;
  bool skips_nans;
  bool is_across; // only beside a width: each column gets a result
} pp_reduce_options;

static inline bool pp_needs_integers(pp_fold op, pp_dtype dtype) {
  return pp_fold_is_bitwise(op) && pp_is_float(dtype);
}

// The dtype of a reduction, and by default of a scan. Bit operations take floats as int64.
static inline pp_dtype pp_reduced_dtype(pp_fold op, pp_dtype dtype) {
  return pp_needs_integers(op, dtype) ? PP_INT64 : pp_folded_dtype(op, dtype);
}

// For windows too.
static inline pp_status pp_check_ddof(pp_fold op, bool has_ddof, pp_context *context) {
  if (has_ddof && op != PP_FOLD_VARIANCE)
    return PP_REFUSE(&context->error, "ddof is only for variance, not for %s", pp_reduce_names[op]);
  return PP_OK;
}

// `source` is null, or a lazy array's expression, of which `array` is then only the shape. The
// caller sees to it that no `out` overlaps what that reads.

// `options` may be null. A bit operation skips no NaNs: the caller replaces them.

// Without `empty`, the min or max of nothing has no value: `found` is false.
pp_status pp_reduce_whole(pp_fold op, const pp_reduce_options *options, const pp_array *array,
                          const pp_expression *source, pp_scalar *value, bool *found,
                          pp_context *context);

// Here and below, the segments have offsets or a width.
pp_status pp_reduce_segments(pp_fold op, const pp_reduce_options *options, const pp_array *array,
                             const pp_expression *source, pp_segments segments, pp_array *out,
                             pp_context *context);

// Here and in pp_argminmax_segments, `op` is PP_FOLD_MIN or PP_FOLD_MAX.
// The index, from 0, of the first minimum or maximum; -1 if there are no elements.
pp_status pp_argminmax_whole(pp_fold op, const pp_reduce_options *options, const pp_array *array,
                             const pp_expression *source, int64_t *index, pp_context *context);

pp_status pp_argminmax_segments(pp_fold op, const pp_reduce_options *options, const pp_array *array,
                                const pp_expression *source, pp_segments segments, int base,
                                pp_array *out, pp_context *context);

// For scans too. Replaces floats by int64 in scratch, if the operator is bitwise.
static inline pp_status pp_as_foldable(pp_fold op, const pp_array **a, pp_context *context) {
  const pp_array *given = *a;
  if (!pp_needs_integers(op, given->dtype))
    return PP_OK;
  pp_array *integers = pp_scratch(context);
  *a = integers;
  return pp_as_integers(given, "a", integers, context);
}

// A given value, checked as a store is, or else the identity.
static inline pp_status pp_starting_value(pp_fold op, pp_dtype dtype, const char *name,
                                          const pp_scalar *given, pp_partial *start,
                                          pp_context *context) {
  pp_element element;
  if (given)
    PP_TRY(pp_as_element(*given, name, dtype, &element, context));
  *start = given ? pp_load_partial(dtype, &element, 0) : pp_identity(op, dtype);
  return PP_OK;
}

#endif
