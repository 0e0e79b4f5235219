#include "sort/ops_group.h"

#include "array/ops.h"
#include "gather/ops.h"
#include "select/ops.h"
#include "sort/ops.h"

pp_status pp_unique(const pp_array *a, pp_array *values, pp_array *counts, int64_t *length,
                    pp_error *error) {
  PP_TRY(PP_CHECK_OPERANDS(error, {PP_INPUT, "a", a}, {PP_RESULT, "out", values},
                           {PP_RESULT, "out[2]", counts}));
  pp_array sorted = {0};
  pp_status status = pp_sort(&(pp_sort_request){.a = a}, &sorted, error);
  if (status == PP_OK)
    status = pp_run_lengths(&sorted, values, counts, length, error);
  pp_array_release(&sorted);
  return status;
}

static pp_status write_groups(const pp_marks *starts, pp_array *offsets, pp_array *distinct,
                              pp_error *error) {
  const pp_array *sorted = starts->source;
  const pp_select_backend *backend = pp_backend_of(sorted->device)->select;
  PP_TRY(pp_prepare_named_result(offsets, "out[2]", PP_INT64, starts->count + 1, sorted->device,
                                 error));
  PP_TRY(pp_prepare_named_result(distinct, "out[3]", sorted->dtype, starts->count, sorted->device,
                                 error));
  pp_array all_but_last = pp_array_view(offsets, 0, starts->count);
  PP_TRY(backend->marked_positions(starts, 0, &all_but_last, error));
  PP_TRY(pp_write_element(offsets, starts->count, pp_integer_scalar(sorted->length), error));
  return backend->marked_values(starts, sorted, distinct, error);
}

// `order` is blank.
static pp_status find_groups(const pp_sort_request *request, pp_array *order, pp_array *offsets,
                             pp_array *distinct, pp_error *error) {
  PP_TRY(pp_argsort(request, order, error));
  pp_array sorted = {0};
  pp_marks starts = {0};
  pp_gather_request by_order = {.base = request->base, .width = 1};
  pp_status status = pp_gather(request->a, order, &by_order, &sorted, error);
  if (status == PP_OK)
    status =
        pp_backend_of(sorted.device)->select->mark(&sorted, PP_MARK_RUN_STARTS, &starts, error);
  if (status == PP_OK)
    status = write_groups(&starts, offsets, distinct, error);
  pp_array_release(&starts.notes);
  pp_array_release(&sorted);
  return status;
}

pp_status pp_group(const pp_array *keys, int base, pp_array *order, pp_array *offsets,
                   pp_array *distinct, pp_error *error) {
  PP_TRY(PP_CHECK_OPERANDS(error, {PP_INPUT, "keys", keys}, {PP_RESULT, "out", order},
                           {PP_RESULT, "out[2]", offsets}, {PP_RESULT, "out[3]", distinct}));
  pp_sort_request request = {.a = keys, .base = base};
  if (order->ownership == PP_BLANK)
    return find_groups(&request, order, offsets, distinct, error);
  // An `out` is written last, as only the groups tell whether the other two have the right length.
  pp_array found = {0};
  pp_positions positions = {.result = order};
  pp_status status = pp_prepare_order(&request, keys->length, &positions, error);
  if (status == PP_OK)
    status = find_groups(&request, &found, offsets, distinct, error);
  if (status == PP_OK)
    status = pp_convert(&found, "out", positions.target.dtype, PP_EXACT, &positions.target, error);
  pp_array_release(&found);
  return pp_finish_positions(status, &positions, error);
}
