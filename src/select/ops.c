#include "select/ops.h"

#include "device/checks.h"

static const pp_select_backend *backend_of(const pp_array *array) {
  return pp_backend_of(array->device)->select;
}

static pp_status finish(pp_status status, pp_marks *marks, int64_t *length) {
  *length = marks->count;
  pp_array_release(&marks->notes);
  return status;
}

pp_status pp_check_selection_mask(const pp_array *mask, int64_t length, pp_error *error) {
  PP_TRY(pp_check_bools(mask, "mask", error));
  return pp_check_length(mask, "mask", length, "a", error);
}

static pp_status write_selection(pp_marks *marks, const pp_array *a, const pp_array *mask,
                                 pp_array *out, pp_error *error) {
  const pp_select_backend *backend = backend_of(a);
  pp_array filled;
  if (backend->select_uncounted && out->ownership != PP_BLANK && out->length >= a->length) {
    PP_TRY(pp_prepare_longer_result(out, "out", a->dtype, a->length, a->device, &filled, error));
    return backend->select_uncounted(a, mask, &filled, &marks->count, error);
  }
  PP_TRY(backend->mark(mask, PP_MARK_NONZERO, marks, error));
  PP_TRY(pp_prepare_longer_result(out, "out", a->dtype, marks->count, a->device, &filled, error));
  return backend->marked_values(marks, a, &filled, error);
}

pp_status pp_select(const pp_array *a, const pp_array *mask, pp_array *out, int64_t *length,
                    pp_error *error) {
  PP_TRY(PP_CHECK_OPERANDS(error, {PP_INPUT, "a", a}, {PP_INPUT, "mask", mask},
                           {PP_RESULT, "out", out}));
  PP_TRY(pp_check_selection_mask(mask, a->length, error));
  pp_marks marks = {0};
  return finish(write_selection(&marks, a, mask, out, error), &marks, length);
}

pp_status pp_nonzero(const pp_array *a, int base, pp_array *out, int64_t *length, pp_error *error) {
  PP_TRY(PP_CHECK_OPERANDS(error, {PP_INPUT, "a", a}, {PP_RESULT, "out", out}));
  pp_marks marks = {0};
  pp_positions positions = {.result = out, .may_be_longer = true};
  pp_status status = backend_of(a)->mark(a, PP_MARK_NONZERO, &marks, error);
  if (status == PP_OK)
    status =
        pp_prepare_positions(&positions, marks.count, a->device, base, a->length - 1 + base, error);
  if (status == PP_OK)
    status = backend_of(a)->marked_positions(&marks, base, &positions.target, error);
  return finish(pp_finish_positions(status, &positions, error), &marks, length);
}

static pp_status write_runs(pp_marks *marks, const pp_array *a, pp_array *values, pp_array *lengths,
                            pp_error *error) {
  pp_array filled_values, filled_lengths;
  PP_TRY(backend_of(a)->mark(a, PP_MARK_RUN_STARTS, marks, error));
  PP_TRY(pp_prepare_longer_result(values, "out", a->dtype, marks->count, a->device, &filled_values,
                                  error));
  PP_TRY(pp_prepare_longer_result(lengths, "out[2]", PP_INT64, marks->count, a->device,
                                  &filled_lengths, error));
  PP_TRY(backend_of(a)->marked_distances(marks, &filled_lengths, error));
  return backend_of(a)->marked_values(marks, a, &filled_values, error);
}

pp_status pp_run_lengths(const pp_array *a, pp_array *values, pp_array *lengths, int64_t *length,
                         pp_error *error) {
  PP_TRY(PP_CHECK_OPERANDS(error, {PP_INPUT, "a", a}, {PP_RESULT, "out", values},
                           {PP_RESULT, "out[2]", lengths}));
  pp_marks marks = {0};
  return finish(write_runs(&marks, a, values, lengths, error), &marks, length);
}
