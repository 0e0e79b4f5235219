#include "sort/ops_group.h"

#include "array/ops.h"
#include "gather/ops.h"
#include "select/ops.h"
#include "sort/ops.h"

pp_status pp_unique(const pp_array *a, pp_array *values, pp_array *counts, int64_t *length,
                    pp_context *context) {
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, "a", a}, {PP_RESULT, "out", values},
                           {PP_RESULT, "out[2]", counts}));
  pp_array *sorted = pp_scratch(context);
  PP_TRY(pp_sort(&(pp_sort_request){.a = a}, sorted, context));
  return pp_run_lengths(sorted, values, counts, length, context);
}

// `order` is blank.
static pp_status find_groups(const pp_sort_request *request, pp_array *order, pp_array *offsets,
                             pp_array *distinct, pp_context *context) {
  int kept = context->scratch_count;
  PP_TRY(pp_argsort(request, order, context));
  pp_array *sorted = pp_scratch(context);
  PP_TRY(pp_gather(request->a, order, &(pp_gather_request){.base = request->base, .width = 1},
                   sorted, context));
  pp_marks starts;
  PP_TRY(pp_mark(sorted, PP_MARK_RUN_STARTS, &starts, context));
  PP_TRY(pp_prepare_named_result(offsets, "out[2]", PP_INT64, starts.count + 1, sorted->device,
                                 context));
  PP_TRY(pp_prepare_named_result(distinct, "out[3]", sorted->dtype, starts.count, sorted->device,
                                 context));
  const pp_backend *backend = pp_backend_of(sorted->device);
  pp_array all_but_last = pp_array_view(offsets, 0, starts.count);
  PP_TRY(backend->marked_positions(&starts, 0, &all_but_last, &context->error));
  PP_TRY(pp_write_element(offsets, starts.count, pp_integer_scalar(sorted->length), context));
  PP_TRY(backend->marked_values(&starts, sorted, distinct, &context->error));
  pp_release_scratch(context, kept);
  return PP_OK;
}

pp_status pp_group(const pp_array *keys, int base, pp_array *order, pp_array *offsets,
                   pp_array *distinct, pp_context *context) {
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, "keys", keys}, {PP_RESULT, "out", order},
                           {PP_RESULT, "out[2]", offsets}, {PP_RESULT, "out[3]", distinct}));
  pp_sort_request request = {.a = keys, .base = base};
  if (order->ownership == PP_BLANK)
    return find_groups(&request, order, offsets, distinct, context);
  // An `out` is written last, as only the groups tell whether the other two have the right length.
  pp_array *found = pp_scratch(context);
  pp_positions positions = {.result = order};
  PP_TRY(pp_prepare_order(&request, keys->length, &positions, context));
  PP_TRY(find_groups(&request, found, offsets, distinct, context));
  PP_TRY(pp_convert(found, "out", positions.target->dtype, PP_EXACT, positions.target, context));
  pp_array_release(found);
  return pp_finish_positions(&positions, context);
}
