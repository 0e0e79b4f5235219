// The rules that every operation shares. A result comes in blank, to be allocated, or as the
// caller's `out`, to be checked. After a failure the caller releases those that were blank.
#ifndef PP_DEVICE_OPERANDS_H
#define PP_DEVICE_OPERANDS_H

#include <inttypes.h>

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
pp_status pp_check_operands(const pp_operand *operands, size_t count, pp_error *error);

#define PP_CHECK_OPERANDS(error, ...)                                                              \
  pp_check_operands((const pp_operand[]){__VA_ARGS__},                                             \
                    sizeof((const pp_operand[]){__VA_ARGS__}) / sizeof(pp_operand), error)

pp_status pp_prepare_result(pp_array *result, pp_dtype dtype, int64_t length, int device,
                            pp_error *error);

// For a result after the first, which errors call "out[2]" or "out[3]".
pp_status pp_prepare_named_result(pp_array *result, const char *name, pp_dtype dtype,
                                  int64_t length, int device, pp_error *error);

// For a result whose length depends on the values, so that `out` may be longer. `filled` is the
// part to write. The binding returns its length too, for operands.filled in Lua.
pp_status pp_prepare_longer_result(pp_array *result, const char *name, pp_dtype dtype,
                                   int64_t length, int device, pp_array *filled, pp_error *error);

// A result that holds positions, which `out` may take in any 32- or 64-bit integer dtype.
// Kernels write to `target`: the result itself, or int64 scratch where a position might not fit.
typedef struct {
  pp_array *result;
  const char *name; // "out" if null
  pp_array target;
  bool may_be_longer; // as in pp_prepare_longer_result
} pp_positions;

// `lowest` and `highest` bound the positions.
pp_status pp_prepare_positions(pp_positions *positions, int64_t length, int device, int64_t lowest,
                               int64_t highest, pp_error *error);

// Always call this. It frees the scratch, and first moves it to the result if `status` is PP_OK.
pp_status pp_finish_positions(pp_status status, pp_positions *positions, pp_error *error);

// Whole numbers of any numeric dtype as int64. Release `integers` afterwards, even on failure.
pp_status pp_as_integers(const pp_array *array, const char *name, pp_array *integers,
                         pp_error *error);

#endif
