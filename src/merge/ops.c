#include "merge/ops.h"

#include "device/checks.h"
#include "device/positions.h"
#include "select/ops.h"
#include "sort/ops.h"

pp_status pp_merge(const pp_array *a, const pp_array *b, int base, pp_array *out,
                   pp_array *positions, pp_context *context) {
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, "a", a}, {PP_INPUT, "b", b}, {PP_RESULT, "out", out},
                           {PP_RESULT, "out[2]", positions}));
  PP_TRY(pp_check_same_dtype(a, b, context));
  int64_t length = a->length + b->length;
  PP_TRY(pp_prepare_result(out, a->dtype, length, a->device, context));
  pp_positions places = {.result = positions, .name = "out[2]"};
  if (positions)
    PP_TRY(pp_prepare_positions(&places, length, a->device, base, length - 1 + base, context));
  PP_TRY(pp_check_ascending(a, "a", context));
  PP_TRY(pp_check_ascending(b, "b", context));
  PP_TRY(pp_backend_of(a->device)->merge(&(pp_merging){a, b, base}, out, places.target,
                                         &context->error));
  return positions ? pp_finish_positions(&places, context) : PP_OK;
}

// The elements of `a` that have a partner in `b`, or else those that have none.
static pp_status select_paired(const pp_array *a, const pp_array *b, bool keeps_paired,
                               pp_array *out, int64_t *length, pp_context *context) {
  const pp_backend *backend = pp_backend_of(a->device);
  pp_array *mask = pp_scratch(context), filled;
  PP_TRY(pp_array_allocate(mask, PP_BOOL, a->length, a->device, &context->error));
  PP_TRY(backend->mark_paired(a, b, keeps_paired, mask, &context->error));
  pp_marks marks;
  PP_TRY(pp_mark(mask, PP_MARK_NONZERO, &marks, context));
  *length = marks.count;
  PP_TRY(pp_prepare_longer_result(out, "out", a->dtype, marks.count, a->device, &filled, context));
  return backend->marked_values(&marks, a, &filled, &context->error);
}

pp_status pp_combine_sets(pp_set_operation operation, const pp_array *a, const pp_array *b,
                          pp_array *out, int64_t *length, pp_context *context) {
  PP_TRY(
      PP_CHECK_OPERANDS(context, {PP_INPUT, "a", a}, {PP_INPUT, "b", b}, {PP_RESULT, "out", out}));
  PP_TRY(pp_check_same_dtype(a, b, context));
  PP_TRY(pp_check_ascending(a, "a", context));
  PP_TRY(pp_check_ascending(b, "b", context));
  if (operation == PP_INTERSECTION || operation == PP_DIFFERENCE)
    return select_paired(a, b, operation == PP_INTERSECTION, out, length, context);
  // The others merge the difference of `b` and `a` into `a`, or into the opposite difference.
  pp_array *only_a = pp_scratch(context), *only_b = pp_scratch(context), filled;
  int64_t from_a = a->length, from_b;
  PP_TRY(select_paired(b, a, false, only_b, &from_b, context));
  if (operation == PP_SYMMETRIC_DIFFERENCE)
    PP_TRY(select_paired(a, b, false, only_a, &from_a, context));
  const pp_merging merging = {operation == PP_UNION ? a : only_a, only_b, 0};
  *length = from_a + from_b;
  PP_TRY(pp_prepare_longer_result(out, "out", a->dtype, *length, a->device, &filled, context));
  return pp_backend_of(a->device)->merge(&merging, &filled, NULL, &context->error);
}
