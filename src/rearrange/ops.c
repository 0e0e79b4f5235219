#include "rearrange/ops.h"

#include "device/checks.h"
#include "device/elements.h"
#include "device/positions.h"

pp_text pp_part_name(int64_t index) {
  pp_text name;
  snprintf(name.text, sizeof name.text, "parts[%" PRId64 "]", index + 1);
  return name;
}

static PP_COLD pp_status refuse_part(const pp_concatenation *all, const pp_array *part,
                                     pp_context *context) {
  const pp_text name = pp_part_name(all->parts.count), model_name = pp_part_name(all->model);
  if (part->device != all->device) {
    const pp_array model = pp_borrow(NULL, 0, all->dtype, all->device);
    pp_word_device_error(model_name.text, &model, name.text, part, context);
    return PP_INVALID;
  }
  if (part->dtype != all->dtype)
    return PP_REFUSE(
        &context->error, "%s and %s must have the same dtype, got %s and %s; astype converts one",
        model_name.text, name.text, pp_dtype_name(all->dtype), pp_dtype_name(part->dtype));
  return PP_REFUSE(&context->error, "out and %s overlap", name.text);
}

pp_status pp_add_part(pp_concatenation *all, const pp_array *part, const pp_array *out,
                      pp_context *context) {
  if (part->device != all->device || part->dtype != all->dtype ||
      (pp_is_present(out) && out->device == part->device && pp_overlap(part, out)))
    return refuse_part(all, part, context);
  pp_parts *parts = &all->parts;
  const int64_t end = parts->offsets[parts->count] + part->length;
  if (end > PP_MAX_LENGTH)
    return PP_REFUSE(&context->error, "the parts' total length is above the limit of 2^40");
  parts->data[parts->count++] = part->data;
  parts->offsets[parts->count] = end;
  return PP_OK;
}

pp_status pp_concat(const pp_concatenation *all, pp_array *out, pp_context *context) {
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_RESULT, "out", out}));
  PP_TRY(pp_prepare_result(out, all->dtype, all->parts.offsets[all->parts.count], all->device,
                           context));
  return pp_backend_of(all->device)->concat(&all->parts, out, &context->error);
}

pp_status pp_reverse(const pp_array *a, pp_array *out, pp_context *context) {
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, "a", a}, {PP_RESULT, "out", out}));
  PP_TRY(pp_prepare_result(out, a->dtype, a->length, a->device, context));
  return pp_backend_of(a->device)->reverse(a, out, &context->error);
}

pp_status pp_transpose_rows(const pp_array *a, int64_t width, pp_array *out, pp_context *context) {
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, "a", a}, {PP_RESULT, "out", out}));
  PP_TRY(pp_check_whole_rows(a->length, width, context));
  PP_TRY(pp_prepare_result(out, a->dtype, a->length, a->device, context));
  if (width == 1 || a->length <= width)
    return pp_transfer(a, out, context);
  return pp_backend_of(a->device)->transpose(a, width, out, &context->error);
}

pp_status pp_permutation(int64_t length, uint64_t seed, int base, int device, pp_array *out,
                         pp_context *context) {
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_RESULT, "out", out}));
  pp_positions positions = {.result = out};
  PP_TRY(pp_prepare_positions(&positions, length, device, base, length - 1 + base, context));
  if (length > 0)
    PP_TRY(pp_backend_of(device)->permutation(seed, base, positions.target, &context->error));
  return pp_finish_positions(&positions, context);
}
