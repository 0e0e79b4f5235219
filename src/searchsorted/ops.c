#include "searchsorted/ops.h"

#include "device/elements.h"
#include "device/positions.h"

pp_status pp_searchsorted(const pp_array *sorted, const pp_array *values, pp_insertion_rule rule,
                          pp_array *out, pp_context *context) {
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, "sorted", sorted}, {PP_INPUT, "values", values},
                           {PP_RESULT, "out", out}));
  if ((sorted->dtype == PP_BOOL) != (values->dtype == PP_BOOL))
    return PP_REFUSE(&context->error, "cannot look up %s: sorted and values must be of one kind",
                     values->dtype == PP_BOOL ? "booleans among numbers"
                                              : "numbers among booleans");
  const pp_backend *backend = pp_backend_of(sorted->device);
  pp_positions positions = {.result = out};
  PP_TRY(pp_prepare_positions(&positions, values->length, sorted->device, rule.first,
                              rule.first + sorted->length, context));
  PP_TRY(backend->searchsorted(sorted, values, rule, positions.target, &context->error));
  return pp_finish_positions(&positions, context);
}

pp_status pp_searchsorted_one(const pp_array *sorted, pp_scalar value, pp_insertion_rule rule,
                              int64_t *position, pp_context *context) {
  pp_array here = pp_borrow_scalar(&value);
  pp_array answer = pp_borrow(position, 1, PP_INT64, PP_CPU);
  if (sorted->device == PP_CPU)
    return pp_searchsorted(sorted, &here, rule, &answer, context);
  pp_array *there = pp_scratch(context), *answer_there = pp_scratch(context);
  PP_TRY(pp_duplicate(&here, here.dtype, sorted->device, there, context));
  PP_TRY(pp_searchsorted(sorted, there, rule, answer_there, context));
  return pp_transfer(answer_there, &answer, context);
}

static bool comes_before(pp_byte_string a, pp_byte_string b, bool or_equals) {
  int order = memcmp(a.bytes, b.bytes, a.length < b.length ? a.length : b.length);
  return order != 0 ? order < 0 : a.length < b.length + or_equals;
}

int64_t pp_first_descent_of_strings(const pp_byte_string *strings, int64_t count) {
  for (int64_t index = 1; index < count; index++)
    if (comes_before(strings[index], strings[index - 1], false))
      return index;
  return -1;
}

static int64_t count_before(const pp_byte_string *sorted, int64_t count, pp_byte_string value,
                            bool or_equal) {
  int64_t low = 0, high = count;
  while (low < high) {
    int64_t middle = low + (high - low) / 2;
    if (comes_before(sorted[middle], value, or_equal))
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

pp_status pp_searchsorted_strings(const pp_byte_string *sorted, int64_t sorted_count,
                                  const pp_byte_string *values, int64_t value_count,
                                  pp_insertion_rule rule, pp_array *out, pp_context *context) {
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_RESULT, "out", out}));
  pp_positions positions = {.result = out};
  PP_TRY(pp_prepare_positions(&positions, value_count,
                              out->ownership == PP_BLANK ? PP_CPU : out->device, rule.first,
                              rule.first + sorted_count, context));
  pp_array *found = pp_scratch(context);
  PP_TRY(pp_array_allocate(found, positions.target->dtype, value_count, PP_CPU, &context->error));
  for (int64_t i = 0; i < value_count; i++) {
    int64_t before = count_before(sorted, sorted_count, values[i], rule.after_equals);
    pp_store_bits(pp_width(found->dtype), found->data, i, (uint64_t)(rule.first + before));
  }
  PP_TRY(pp_transfer(found, positions.target, context));
  pp_array_release(found);
  return pp_finish_positions(&positions, context);
}
