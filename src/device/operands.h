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

// Checks that all are on one device, and that results are writable and overlap nothing.
pp_status pp_check_operands(const pp_operand *operands, size_t count, pp_context *context);

#define PP_CHECK_OPERANDS(context, ...)                                                            \
  pp_check_operands((const pp_operand[]){__VA_ARGS__},                                             \
                    sizeof((const pp_operand[]){__VA_ARGS__}) / sizeof(pp_operand), context)

pp_status pp_prepare_result(pp_array *result, pp_dtype dtype, int64_t length, int device,
                            pp_context *context);

// For a result after the first, which errors call "out[2]" or "out[3]".
pp_status pp_prepare_named_result(pp_array *result, const char *name, pp_dtype dtype,
                                  int64_t length, int device, pp_context *context);

// For a result whose length depends on the values, so that `out` may be longer. `filled` is the
// part to write.
pp_status pp_prepare_longer_result(pp_array *result, const char *name, pp_dtype dtype,
                                   int64_t length, int device, pp_array *filled,
                                   pp_context *context);

#endif
