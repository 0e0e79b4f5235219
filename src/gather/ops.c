#include "gather/ops.h"

#include "device/checks.h"
#include "device/elements.h"
#include "device/segments.h"

pp_status pp_refuse_position(const pp_array *positions, int64_t at, const pp_addressing *addressing,
                             const pp_position_words *words, pp_context *context) {
  pp_scalar value;
  PP_TRY(pp_read_element(positions, at, &value, context));
  char cause[128], hint[64] = "";
  if (value.kind == PP_SCALAR_FLOAT && value.real != floor(value.real)) {
    snprintf(cause, sizeof cause, "not a whole number");
  } else if (pp_position_of(value) == addressing->base - 1) {
    snprintf(cause, sizeof cause, "none, and out of range%s%s",
             words->option ? " without the option " : "", words->option ? words->option : "");
    if (addressing->base == 1)
      snprintf(hint, sizeof hint, "; if %s start at 0, pass base = 0", words->name);
  } else if (addressing->rows > 0) {
    snprintf(cause, sizeof cause, "out of range: %s go from %d to %" PRId64, words->targets,
             addressing->base, pp_highest_position(addressing));
  } else {
    snprintf(cause, sizeof cause, "out of range: %s", words->no_target);
  }
  return PP_REFUSE(&context->error, "%s%s%s is %s, which is %s%s", words->name,
                   pp_subscript(at).text, words->place, pp_decimal(value).text, cause, hint);
}

pp_status pp_refuse_invalid_position(const pp_array *positions, const pp_addressing *addressing,
                                     int64_t invalid, const char *option, pp_context *context) {
  if (invalid == PP_ALL_VALID)
    return PP_OK;
  pp_position_words words = {"positions", "", option, "positions", "there is nothing to point at"};
  return pp_refuse_position(positions, invalid, addressing, &words, context);
}

static pp_status plan_gather(int64_t length, const pp_array *positions,
                             const pp_gather_request *request, pp_addressing *addressing,
                             pp_context *context) {
  PP_TRY(pp_check_whole_numbers(positions, "positions", context));
  PP_TRY(pp_check_whole_rows(length, request->width, context));
  PP_TRY(pp_check_row_count(positions->length, request->width, context));
  *addressing = (pp_addressing){length / request->width, request->base, request->has_default};
  return PP_OK;
}

pp_status pp_check_gather(int64_t length, const pp_array *positions,
                          const pp_gather_request *request, pp_context *context) {
  pp_addressing addressing;
  PP_TRY(plan_gather(length, positions, request, &addressing, context));
  int64_t invalid;
  PP_TRY(pp_backend_of(positions->device)
             ->check_positions(positions, &addressing, &invalid, &context->error));
  return pp_refuse_invalid_position(positions, &addressing, invalid, "default", context);
}

pp_status pp_gather(const pp_array *a, const pp_array *positions, const pp_gather_request *request,
                    pp_array *out, pp_context *context) {
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, "a", a}, {PP_INPUT, "positions", positions},
                           {PP_RESULT, "out", out}));
  pp_addressing addressing;
  PP_TRY(plan_gather(a->length, positions, request, &addressing, context));
  pp_element fallback = {.u64 = 0};
  if (request->has_default)
    PP_TRY(pp_as_element(request->default_value, "default", a->dtype, &fallback, context));
  PP_TRY(pp_prepare_result(out, a->dtype, positions->length * request->width, a->device, context));
  const pp_backend *backend = pp_backend_of(a->device);
  int64_t invalid;
  PP_TRY(backend->gather(a, positions, &addressing, request->width, fallback, out, &invalid,
                         &context->error));
  return pp_refuse_invalid_position(positions, &addressing, invalid, "default", context);
}

pp_status pp_column(const pp_array *a, int64_t column, int64_t width, pp_array *out,
                    pp_context *context) {
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, "a", a}, {PP_RESULT, "out", out}));
  PP_TRY(pp_check_whole_rows(a->length, width, context));
  PP_TRY(pp_prepare_result(out, a->dtype, a->length / width, a->device, context));
  return pp_backend_of(a->device)->column(a, column, width, out, &context->error);
}

pp_status pp_expand(const pp_array *values, const pp_array *offsets, pp_array *out,
                    pp_context *context) {
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, "values", values}, {PP_INPUT, "offsets", offsets},
                           {PP_RESULT, "out", out}));
  if (offsets->length != values->length + 1)
    return PP_REFUSE(&context->error,
                     "offsets must have a length of %" PRId64
                     ", one more than values, got %" PRId64,
                     values->length + 1, offsets->length);
  pp_array *bounds = pp_scratch(context);
  int64_t length;
  PP_TRY(pp_as_offsets(offsets, INT64_MAX, bounds, &length, context));
  PP_TRY(pp_prepare_result(out, values->dtype, length, values->device, context));
  return pp_backend_of(values->device)->expand(values, bounds, out, &context->error);
}
