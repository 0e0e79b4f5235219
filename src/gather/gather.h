// Positions as gather and scatter take them: in any numeric dtype, from either base, perhaps none.
#ifndef PP_GATHER_GATHER_H
#define PP_GATHER_GATHER_H

#include "core/array.h"
#include "core/scalar.h"

// Stands for a value that is no whole number within int64. It is outside every range.
#define PP_NOT_A_POSITION INT64_MIN

typedef struct {
  int64_t rows; // that there are to point at
  int base;
  bool allows_none;
} pp_addressing;

PP_SHARED int64_t pp_position_of(pp_scalar value) {
  bool is_whole = pp_scalar_make_integer(&value, PP_EXACT) && value.kind == PP_SCALAR_INT;
  return is_whole ? value.integer : PP_NOT_A_POSITION;
}

PP_SHARED int64_t pp_lowest_position(const pp_addressing *addressing) {
  return addressing->base - addressing->allows_none;
}

PP_SHARED int64_t pp_highest_position(const pp_addressing *addressing) {
  return addressing->base + addressing->rows - 1;
}

// What a backend does for this family, under the rules of device/backend.h.
// clang-format off
#define PP_BACKEND_gather(X)                                                                       \
  X(check_positions, const pp_array *positions, const pp_addressing *addressing, int64_t *invalid)  \
  /* Rows have `width` elements, and none gives a row of `fallback`. Checks the positions too. */  \
  X(gather, const pp_array *a, const pp_array *positions, const pp_addressing *addressing,         \
    int64_t width, pp_element fallback, const pp_array *out, int64_t *invalid)                      \
  X(column, const pp_array *a, int64_t column, int64_t width, const pp_array *out)                 \
  X(expand, const pp_array *values, const pp_array *offsets, const pp_array *out)
// clang-format on

#endif
