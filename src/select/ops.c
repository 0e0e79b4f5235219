#include "select/ops.h"

#include "device/checks.h"
#include "device/positions.h"

pp_status pp_mark(const pp_array *source, pp_mark_rule rule, pp_marks *marks, pp_context *context) {
  *marks = (pp_marks){.rule = rule, .source = source, .notes = pp_scratch(context)};
  return pp_backend_of(source->device)->mark(source, marks, &context->error);
}

pp_status pp_check_selection_mask(const pp_array *mask, int64_t length, pp_context *context) {
  PP_TRY(pp_check_bools(mask, "mask", context));
  return pp_check_length(mask, "mask", length, "a", context);
}

pp_status pp_select(const pp_array *a, const pp_array *mask, pp_array *out, int64_t *length,
                    pp_context *context) {
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, "a", a}, {PP_INPUT, "mask", mask},
                           {PP_RESULT, "out", out}));
  PP_TRY(pp_check_selection_mask(mask, a->length, context));
  pp_array filled;
  if (out->ownership != PP_BLANK && out->length >= a->length) {
    PP_TRY(pp_prepare_longer_result(out, "out", a->dtype, a->length, a->device, &filled, context));
    return pp_backend_of(a->device)->select_uncounted(a, mask, &filled, length, &context->error);
  }
  pp_marks marks;
  PP_TRY(pp_mark(mask, PP_MARK_NONZERO, &marks, context));
  *length = marks.count;
  PP_TRY(pp_prepare_longer_result(out, "out", a->dtype, marks.count, a->device, &filled, context));
  return pp_backend_of(a->device)->marked_values(&marks, a, &filled, &context->error);
}

pp_status pp_nonzero(const pp_array *a, int base, pp_array *out, int64_t *length,
                     pp_context *context) {
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, "a", a}, {PP_RESULT, "out", out}));
  pp_marks marks;
  PP_TRY(pp_mark(a, PP_MARK_NONZERO, &marks, context));
  *length = marks.count;
  pp_positions positions = {.result = out, .may_be_longer = true};
  PP_TRY(pp_prepare_positions(&positions, marks.count, a->device, base, a->length - 1 + base,
                              context));
  PP_TRY(
      pp_backend_of(a->device)->marked_positions(&marks, base, positions.target, &context->error));
  return pp_finish_positions(&positions, context);
}

pp_status pp_run_lengths(const pp_array *a, pp_array *values, pp_array *lengths, int64_t *length,
                         pp_context *context) {
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, "a", a}, {PP_RESULT, "out", values},
                           {PP_RESULT, "out[2]", lengths}));
  pp_marks marks;
  PP_TRY(pp_mark(a, PP_MARK_RUN_STARTS, &marks, context));
  *length = marks.count;
  pp_array filled_values, filled_lengths;
  PP_TRY(pp_prepare_longer_result(values, "out", a->dtype, marks.count, a->device, &filled_values,
                                  context));
  PP_TRY(pp_prepare_longer_result(lengths, "out[2]", PP_INT64, marks.count, a->device,
                                  &filled_lengths, context));
  PP_TRY(pp_backend_of(a->device)->marked_distances(&marks, &filled_lengths, &context->error));
  return pp_backend_of(a->device)->marked_values(&marks, a, &filled_values, &context->error);
}
