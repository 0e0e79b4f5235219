// The rules that every operation shares. A result comes in blank, to be allocated, or as the
// caller's `out`, to be checked. After a failure the caller releases those that were blank.
#ifndef PP_DEVICE_OPERANDS_H
#define PP_DEVICE_OPERANDS_H

#include <inttypes.h>

#include "device/context.h"
#include "device/device.h"

typedef enum {
  PP_INPUT,
  PP_REPLACEABLE, // an input that the first result may be, exactly
  PP_RESULT,
} pp_role;

typedef struct {
  pp_role role;
  const char *name;
  const pp_array *array; // ignored if null or blank
} pp_operand;

// These word the errors of the checks below.
PP_COLD void pp_word_device_error(const char *name, const pp_array *array, const char *other_name,
                                  const pp_array *other, pp_context *context);
PP_COLD void pp_word_result_error(const pp_array *result, const char *name, pp_dtype dtype,
                                  int64_t length, int device, pp_context *context);

PP_ALWAYS_INLINE bool pp_is_present(const pp_array *array) {
  return array && array->ownership != PP_BLANK;
}

PP_ALWAYS_INLINE bool pp_overlap(const pp_array *a, const pp_array *b) {
  uintptr_t a_start = (uintptr_t)a->data, b_start = (uintptr_t)b->data;
  return a_start < b_start + pp_array_bytes(b) && b_start < a_start + pp_array_bytes(a) &&
         a->length > 0 && b->length > 0;
}

PP_ALWAYS_INLINE bool pp_are_same(const pp_array *a, const pp_array *b) {
  return a->data == b->data && a->length == b->length && a->dtype == b->dtype;
}

// Checks that all are on one device, and that results are writable and overlap nothing. Results
// come after inputs in the list. The loops unroll, so only the tests that the roles need are left.
PP_ALWAYS_INLINE pp_status pp_check_operands(const pp_operand *operands, size_t count,
                                             pp_context *context) {
#pragma GCC unroll 8
  for (size_t at = 0; at < count; at++) {
    const pp_operand later = operands[at];
    if (!pp_is_present(later.array))
      continue;
    bool is_result = later.role == PP_RESULT;
    if (is_result && later.array->read_only)
      return PP_REFUSE(&context->error, "%s is read-only", later.name);
    bool is_first_result = is_result && (at == 0 || operands[at - 1].role != PP_RESULT);
#pragma GCC unroll 8
    for (size_t before = 0; before < at; before++) {
      const pp_operand earlier = operands[before];
      if (!pp_is_present(earlier.array))
        continue;
      if (earlier.array->device != later.array->device) {
        pp_word_device_error(earlier.name, earlier.array, later.name, later.array, context);
        return PP_INVALID;
      }
      bool may_be_same = is_first_result && earlier.role == PP_REPLACEABLE;
      if (is_result && pp_overlap(earlier.array, later.array) &&
          !(may_be_same && pp_are_same(earlier.array, later.array)))
        return PP_REFUSE(&context->error, "%s and %s overlap", later.name, earlier.name);
    }
  }
  return PP_OK;
}

#define PP_CHECK_OPERANDS(context, ...)                                                            \
  pp_check_operands((const pp_operand[]){__VA_ARGS__},                                             \
                    sizeof((const pp_operand[]){__VA_ARGS__}) / sizeof(pp_operand), context)

// For a result after the first, which errors call "out[2]" or "out[3]".
static inline pp_status pp_prepare_named_result(pp_array *result, const char *name, pp_dtype dtype,
                                                int64_t length, int device, pp_context *context) {
  if (result->ownership == PP_BLANK)
    return pp_array_allocate(result, dtype, length, device, &context->error);
  if (result->device == device && result->dtype == dtype && result->length == length)
    return PP_OK;
  pp_word_result_error(result, name, dtype, length, device, context);
  return PP_INVALID;
}

static inline pp_status pp_prepare_result(pp_array *result, pp_dtype dtype, int64_t length,
                                          int device, pp_context *context) {
  return pp_prepare_named_result(result, "out", dtype, length, device, context);
}

// For a result whose length depends on the values, so that `out` may be longer. `filled` is the
// part to write.
pp_status pp_prepare_longer_result(pp_array *result, const char *name, pp_dtype dtype,
                                   int64_t length, int device, pp_array *filled,
                                   pp_context *context);

#endif
